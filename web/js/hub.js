// A part that runs a model of the Hugging Face hub. Nothing is downloaded until the visitor asks for it.
import { fetchText } from "./downloads.js";
import { megabytes } from "./format.js";
import { Part } from "./part.js";
import { failure } from "./problems.js";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class HubPart extends Part {
  loaded = false; // at some time in this visit
  #halted = false;

  // The `model` has a `title`, and on the hub a `name`, a `commit` and that commit's `size`.
  constructor(name, model) {
    super(name, [`${name}.py`, "jobs.py"]);
    this.model = model;
    this.$(".gate button").onclick = () => this.begin();
    this.$(".halt").onclick = () => {
      this.#halted = true;
      this.say("Stopping", true);
    };
  }

  async enter() {
    if (await this.#isBundled()) this.$(".gate .origin").textContent = "this site";
  }

  // `pywebgl build --model` puts a copy on the site, which a pipeline takes unless it is given a commit.
  async #isBundled() {
    return this.model.name in JSON.parse(await fetchText("libraries/models.json").catch(() => "{}"));
  }

  // Whether the visitor has pressed the button that states the size. If not, it gets the focus.
  agreed() {
    if (this.loaded || this.busy) return true;
    this.say(`Load ${this.model.title} first`);
    this.$(".gate button").focus();
    return false;
  }

  // The work that the gate's button starts.
  begin() {
    this.run(async (python) => {
      await this.ready(python);
      this.say("Ready");
    });
  }

  run(work, lane) {
    return super.run((python) => {
      this.#halted = false;
      this.$(".halt").hidden = false;
      this.$(".gate").hidden = true;
      return work(python);
    }, lane);
  }

  settled() {
    this.$(".halt").hidden = true;
    this.$(".gate").hidden = this.loaded;
  }

  // The states of a job, until it ends or the part's own button stops it. Python and the model stay.
  async *follow(python, name, args) {
    if (this.#halted) throw failure("Stopped");
    for await (const state of python.iterate(`${this.module}.${name}`, args)) {
      if (this.#halted) throw failure("Stopped");
      yield state;
    }
  }

  // Has the model loaded in this Python.
  ready(python) {
    const { title, name, commit, size } = this.model;
    return python.once(name, async () => {
      await this.prepare(python);
      this.say(`Loading ${title}`, true);
      for await (const { files, kept } of this.follow(python, "load", [name, (await this.#isBundled()) ? null : commit])) {
        const received = Object.values(files).reduce((sum, [bytes]) => sum + bytes, 0);
        const [bytes, total] = files["model.safetensors"] ?? [];
        if (received && !(bytes && bytes === total)) {
          this.say(`Downloading ${title}: ${Math.round(received / 1e6)} of ${megabytes(size)}`, received / size);
          await pause(150); // the other parts have Python meanwhile
        } else this.say(`Loading ${title}`, true);
        this.$(".unkept").hidden = kept !== false;
      }
      this.loaded = true;
    });
  }
}
