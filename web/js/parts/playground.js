// The playground: runs the editor's code, and shows what comes of it.
import { copyFrom } from "../clipboard.js";
import { element, paint } from "../dom.js";
import { source } from "../downloads.js";
import { Drafts } from "../drafts.js";
import { editor } from "../editor.js";
import { count, duration } from "../format.js";
import { carriesCode, codeIn, linkTo } from "../links.js";
import { Part } from "../part.js";
import { Problem } from "../problems.js";
import { Shaders } from "../shaders.js";
import { tabs } from "../tabs.js";

const WHEN = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };

// Programs start alike, so a draft is named by its first line that is no import.
function draftOption({ value: text, time }, at) {
  const [line] = text.match(/^(?!import |from ).*\S.*/m) ?? [text];
  const name = [...line.replace(/^[#\s]+/, "").slice(0, 60)].slice(0, 28).join("");
  return new Option(time ? `${name} · ${new Date(time).toLocaleString([], WHEN)}` : name, at);
}

export class Playground extends Part {
  ownsCode = true;
  #output = this.$(".output");
  #choice = this.$("[name=program]");
  #shaders = new Shaders(this.$(".shaders"));
  #refusal = new Problem(this.$(".refusal")); // of an example or a link
  #drafts = new Drafts();
  #listed = []; // the drafts in the menu
  #editor = editor(this.$(".editor"), { onRun: () => this.#start(), onChange: (...edit) => this.#edited(...edit) });
  #origin = null; // of the editor's code: "draft", "link" or an example's name
  #turn = 0; // counts choices and edits: what arrives late replaces neither

  constructor() {
    super("playground", ["playground.py"]);
    this.problem = new Problem(this.$(".tabbed + .problem"));
    this.$(".run").onclick = () => {
      this.#start();
      // On a narrow screen the results are below the editor.
      if (this.$(".tabbed").getBoundingClientRect().bottom > innerHeight) this.$(".tabbed").scrollIntoView();
    };
    this.$(".share").onclick = () => this.#share();
    this.$(".save").onclick = () => this.#download();
    this.$(".delete").onclick = () => this.#delete();
    this.#choice.onchange = () => this.#choose(this.#choice.value);
    addEventListener("storage", () => this.#showChoice());
    this.#shaders.say("Run some code to see the shaders that it draws with.");
    tabs(this.$("[role=tablist]"), ["Output", "GLSL"], (name) => {
      this.#output.hidden = name !== "Output";
      this.#shaders.panel.hidden = name !== "GLSL";
    });
  }

  async enter() {
    let refused = null;
    if (carriesCode(location.hash)) await this.#open("link", () => codeIn(location.hash)).catch((error) => (refused = error));
    if (!this.#origin) await this.#resume(this.#drafts.text);
    if (refused) this.#refusal.show(refused);
  }

  #resume(text) {
    return text ? this.#show("draft", this.#drafts.open(text)) : this.#choose("mandelbrot");
  }

  async #choose(value) {
    if (this.#listed[value]) return this.#resume(this.#listed[value].value);
    try {
      await this.#open(value, () => (value === "empty" ? "" : source(`snippets/${value}.py`)));
    } catch (error) {
      this.#showChoice();
      this.#refusal.show(error, () => this.#choose(value));
    }
  }

  // Code that is not the visitor's own. It becomes a new draft at the first edit.
  async #open(origin, fetchCode) {
    const turn = ++this.#turn;
    const text = await fetchCode();
    if (turn === this.#turn) this.#show(origin, text);
  }

  #show(origin, text) {
    this.#editor.open(text);
    this.#refusal.clear();
    this.$(".from-link").hidden = origin !== "link";
    this.#changed(origin);
  }

  #edited(text, replaces) {
    if (this.#origin !== "draft") this.#drafts.open("");
    this.#drafts.save(text, replaces);
    this.#changed("draft");
  }

  #changed(origin) {
    this.#turn++;
    this.#origin = origin;
    // A reload is to show the visitor's own code from now on.
    if (origin !== "link" && carriesCode(location.hash)) history.replaceState(null, "", "#playground");
    this.$(".shared").hidden = true;
    this.$(".delete").hidden = origin !== "draft";
    this.#showChoice();
  }

  #showChoice() {
    this.#listed = this.#drafts.list();
    this.$(".drafts").replaceChildren(...this.#listed.map(draftOption));
    this.$(".drafts").hidden = !this.#listed.length;
    const text = this.#editor.text;
    this.#choice.value = this.#origin === "draft" ? this.#listed.findIndex(({ value }) => value === text) : this.#origin;
    this.#choice.value ||= "empty";
  }

  #delete() {
    if (!confirm("Delete this draft for good?")) return;
    this.#drafts.delete();
    this.#show("empty", "");
  }

  async #share() {
    const field = this.$(".shared input");
    this.#refusal.clear();
    try {
      field.value = await linkTo(this.#editor.text);
    } catch (error) {
      return this.#refusal.show(error);
    }
    this.$(".shared").hidden = false;
    this.$(".shared span").textContent = (await copyFrom(field)) ? "Copied" : "Copy this link";
  }

  #download() {
    const href = URL.createObjectURL(new Blob([this.#editor.text], { type: "text/x-python" }));
    element("a", { href, download: "main.py" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  #start() {
    // Taken now: by the time that this run has its turn, the editor may have code from a link.
    const [code, record] = [this.#editor.text, this.$("[name=record]").checked];
    this.run(async (python) => {
      this.#output.replaceChildren();
      this.#editor.mark(null);
      this.#shaders.say("The shaders appear when a run has ended.");
      await this.prepare(python);
      if (code.includes("onnx")) await python.install("onnx-wheels.json");
      this.say("Running", true);
      const started = performance.now();
      const { failure, kernels, draws } = await python.call("playground.run", [code.toWellFormed(), record], (event) => this.#add(event));
      if (kernels) this.#shaders.show(kernels);
      else this.#shaders.say("Nothing was recorded: “Record GLSL” is off, or the code has a profile of its own.");
      const time = duration((performance.now() - started) / 1000);
      if (failure) this.#showFailure(failure, code);
      else this.say(`Finished in ${time}, with ${count(draws, "draw")}`);
    });
  }

  #showFailure({ traceback, line }, code) {
    this.say(line ? `Failed at line ${line}` : "Failed");
    if (this.#editor.text === code) this.#editor.mark(line);
    this.#add({ kind: "traceback", content: traceback });
    this.$("[role=tab]").click();
    this.#output.scrollTop = this.#output.scrollHeight;
    this.#output.lastElementChild.scrollIntoView({ block: "nearest" });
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
