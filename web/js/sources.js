// The panel beside a part: the Python that it runs, and the GLSL that this turns into.
import { $ } from "./dom.js";
import { arrivals, source } from "./downloads.js";
import { viewer } from "./editor.js";
import { Problem } from "./problems.js";
import { livePython } from "./runtime.js";
import { Shaders } from "./shaders.js";
import { tabs } from "./tabs.js";

const panel = $("#sources");
const showPython = viewer($("#python"), "python", "Python source");
const shaders = new Shaders($(".shaders", panel));
const problem = new Problem($(".problem", panel));
let lastChoice = 0;

async function show(part, name) {
  const choice = ++lastChoice;
  const isPython = name !== "GLSL";
  $("#python").hidden = !isPython;
  shaders.panel.hidden = isPython;
  problem.clear();
  let outcome;
  if (isPython) {
    showPython("");
    outcome = await source(name).then(
      (text) => () => showPython(text),
      (error) => () => {
        problem.show(error, () => show(part, name));
        arrivals.addEventListener(`python/${name}`, () => choice === lastChoice && show(part, name), { once: true });
      },
    );
  } else {
    shaders.say("Recording one call with pw.profile()…");
    const kernels = await record(part).catch(() => null);
    outcome = () => (kernels ? shaders.show(kernels) : shaders.say("Run this part, then choose GLSL again."));
  }
  if (choice === lastChoice) outcome();
}

const record = async (part) => part.profile(livePython());

export function showSources(part) {
  panel.hidden = part.ownsCode ?? false;
  if (panel.hidden) return;
  tabs($("[role=tablist]", panel), [...part.files, ...(part.profile ? ["GLSL"] : [])], (name) => show(part, name));
}
