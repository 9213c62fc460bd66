// Shows the part that the address names.
import { $ } from "./dom.js";
import "./focus.js";
import { Chat } from "./parts/chat.js";
import { Digits } from "./parts/digits.js";
import { Fluid } from "./parts/fluid.js";
import { Photos } from "./parts/photos.js";
import { Playground } from "./parts/playground.js";
import { SelfTest } from "./parts/selftest.js";
import { Sentences } from "./parts/sentences.js";
import { Speech } from "./parts/speech.js";
import { showSources } from "./sources.js";

const parts = new Map([
  ["#fluid", new Fluid()],
  ["#photos", new Photos()],
  ["#sentences", new Sentences()],
  ["#digits", new Digits()],
  ["#chat", new Chat()],
  ["#speech", new Speech()],
  ["#playground", new Playground()],
  ["#selftest", new SelfTest()],
]);
let shown = null;

function route() {
  const [named] = location.hash.split("/"); // the rest is for the part to read
  const hash = parts.has(named) ? named : "#fluid";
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
