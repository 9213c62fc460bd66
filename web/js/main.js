// Shows the part that the address names.
import { $ } from "./dom.js";
import "./focus.js";
import { Digits } from "./parts/digits.js";
import { Fluid } from "./parts/fluid.js";
import { Photos } from "./parts/photos.js";
import { Playground } from "./parts/playground.js";
import { SelfTest } from "./parts/selftest.js";
import { Sentences } from "./parts/sentences.js";
import { showSources } from "./sources.js";

const parts = new Map([
  ["#fluid", new Fluid()],
  ["#photos", new Photos()],
  ["#sentences", new Sentences()],
  ["#digits", new Digits()],
  ["#playground", new Playground()],
  ["#selftest", new SelfTest()],
]);
let shown = null;

function route() {
  const hash = parts.has(location.hash) ? location.hash : "#fluid";
  if (shown) {
    shown.section.hidden = true;
    shown.leave();
  }
  shown = parts.get(hash);
  shown.section.hidden = false;
  for (const link of $("nav").children) link.ariaCurrent = link.hash === hash ? "page" : null;
  document.title = `${$("h2", shown.section).textContent} · pywebgl`;
  showSources(shown);
  shown.enter();
}

addEventListener("hashchange", route);
route();
