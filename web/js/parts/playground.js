// The playground: runs the editor's code, and shows what comes of it.
import { element, paint } from "../dom.js";
import { source } from "../downloads.js";
import { editor } from "../editor.js";
import { count, duration } from "../format.js";
import { Part } from "../part.js";
import { Shaders } from "../shaders.js";
import { tabs } from "../tabs.js";

// The visitor's code survives a reload, unless the browser forbids storage.
function draft(...text) {
  try {
    return localStorage[text.length ? "setItem" : "getItem"]("pywebgl-playground", ...text);
  } catch {
    return null;
  }
}

export class Playground extends Part {
  ownsCode = true;
  #output = this.$(".output");
  #shaders = new Shaders(this.$(".shaders"));
  #editor = editor(this.$(".editor"), { onRun: () => this.#start(), onChange: draft });

  constructor() {
    super("playground", ["playground.py"]);
    this.$(".run").onclick = () => {
      this.#start();
      // On a narrow screen the results are below the editor.
      if (this.$(".tabbed").getBoundingClientRect().bottom > innerHeight) this.$(".tabbed").scrollIntoView();
    };
    this.$("[name=example]").onchange = () => this.#openExample();
    this.#shaders.say("Run some code to see the shaders that it draws with.");
    tabs(this.$("[role=tablist]"), ["Output", "GLSL"], (name) => {
      this.#output.hidden = name !== "Output";
      this.#shaders.panel.hidden = name !== "GLSL";
    });
  }

  enter() {
    if (this.#editor.text) return;
    this.#editor.text = draft() ?? "";
    if (this.#editor.text) this.$("[name=example]").value = "";
    else this.#openExample();
  }

  async #openExample() {
    const choice = this.$("[name=example]");
    const name = (choice.value ||= "mandelbrot");
    try {
      const text = await source(`snippets/${name}.py`);
      if (choice.value === name) this.#editor.text = text;
    } catch (error) {
      this.problem.show(error, () => this.#openExample());
    }
  }

  #start() {
    this.run(async (python) => {
      const [code, record] = [this.#editor.text.toWellFormed(), this.$("[name=record]").checked];
      this.#output.replaceChildren();
      this.#shaders.say("The shaders appear when a run has ended.");
      await this.prepare(python);
      if (code.includes("onnx")) await python.install("onnx-wheels.json");
      this.say("Running", true);
      const started = performance.now();
      const { traceback, kernels, draws } = await python.call("playground.run", [code, record], (event) => this.#add(event));
      if (traceback) this.#add({ kind: "traceback", content: traceback });
      if (kernels) this.#shaders.show(kernels);
      else this.#shaders.say("Nothing was recorded: “Record GLSL” is off, or the code has a profile of its own.");
      const time = duration((performance.now() - started) / 1000);
      this.say(traceback ? `Failed after ${time}` : `Finished in ${time}, with ${count(draws, "draw")}`);
      if (traceback) this.#output.scrollTop = this.#output.scrollHeight;
    });
  }

  #add({ kind, content }) {
    const last = this.#output.lastElementChild;
    if (kind === "picture") {
      const ariaLabel = `A picture of ${content.width} × ${content.height} pixels`;
      const className = Math.max(content.width, content.height) < 128 ? "tiny" : "";
      this.#output.append(paint(element("canvas", { role: "img", ariaLabel, className }), content));
    } else if (kind === "text" && last?.className === kind) last.append(content);
    else this.#output.append(element("pre", { className: kind }, content));
  }
}
