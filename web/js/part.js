// What the parts share: a status line, a progress bar, a place for problems, and loading a model.
import { $ } from "./dom.js";
import { download, forget } from "./downloads.js";
import { megabytes } from "./format.js";
import { failure, Problem } from "./problems.js";
import { livePython } from "./runtime.js";

const titles = new Map(); // of the parts, by the names of their modules

export class Part {
  #said = ["", null];
  #holder = null; // the title of the part that this one waits for
  #postponed = null; // what to do when Python has started after all
  #running = new Set();
  #waiting = new Map();

  // `files` are the Python files that the part runs; the first is its module.
  constructor(name, files) {
    this.files = files;
    this.section = $(`[data-part=${name}]`);
    this.problem = new Problem(this.$(".problem"));
    this.section.ariaBusy = "false";
    this.module = files[0].replace(".py", "");
    titles.set(this.module, this.$("h2").textContent);
    addEventListener("pythonready", () => this.#catchUp());
  }

  $ = (selector) => $(selector, this.section);
  enter() {}
  leave() {}
  settled() {} // its work has ended, well or badly

  retry(work, lane) {
    this.run(work, lane);
  }

  get visible() {
    return !this.section.hidden;
  }

  get busy() {
    return this.#running.size > 0;
  }

  // `share` is from 0 to 1, or true if unknown. Without it the progress bar goes away.
  say(text, share = null) {
    this.#said = [text, share];
    if (this.#holder) [text, share] = [`Waiting for “${this.#holder}”`, true];
    const [status, bar] = [this.$(".status"), this.$("progress")];
    if (status.textContent !== text) status.textContent = text;
    bar.hidden = share === null;
    if (typeof share === "number") bar.value = share;
    else bar.removeAttribute("value");
  }

  // Python serves one call at a time. While another part's is in the way, the status says so.
  #showHolder(module) {
    const holder = titles.get(module) ?? null;
    if (holder === this.#holder) return;
    this.#holder = holder;
    this.section.classList.toggle("held", Boolean(holder));
    this.say(...this.#said);
  }

  // Runs `work(python)` and reports its failure. Of the requests that come meanwhile on a lane, the last runs next.
  async run(work, lane = "main") {
    this.#waiting.set(lane, work);
    if (this.#running.has(lane)) return;
    this.#running.add(lane);
    this.section.ariaBusy = "true";
    this.problem.clear();
    this.#postponed = null;
    let python;
    const watch = setInterval(() => this.#showHolder(python?.holdingUp(this.module)), 200);
    try {
      while ((work = this.#waiting.get(lane))) {
        this.#waiting.delete(lane);
        await work((python = livePython()));
      }
    } catch (error) {
      const last = this.#waiting.get(lane) ?? work;
      this.#waiting.delete(lane);
      this.#report(error, () => this.retry(last, lane));
    }
    clearInterval(watch);
    this.#showHolder();
    this.#running.delete(lane);
    this.section.ariaBusy = String(this.busy);
    if (!this.busy) this.settled();
  }

  #report(error, retry) {
    if (error.name === "Stopped") return this.say("Stopped");
    if (error.name === "Unavailable") {
      this.#postponed = retry;
      return this.say("Python is not running");
    }
    this.say("Failed");
    this.problem.show(error, error.name === "BadInput" ? null : retry);
  }

  #catchUp() {
    const retry = this.#postponed;
    if (!retry) return;
    this.#postponed = null;
    this.say("");
    if (this.visible) retry();
  }

  // Waits for Python, and gives it this part's files.
  async prepare(python) {
    const notice = setTimeout(() => this.say("Starting Python", true));
    await python.ready
      .catch((error) => Promise.reject(error.name === "Stopped" ? error : failure("Unavailable")))
      .finally(() => clearTimeout(notice));
    await python.write(...this.files);
  }

  // Downloads while Python starts, and passes the files to the module's `load`.
  load(python, { name, paths, size, wheels }) {
    return python.once(name, async () => {
      let received = 0;
      const abandon = new AbortController(); // at Stop, or when one of the files fails
      const { signal } = abandon;
      python.signal.addEventListener("abort", () => abandon.abort(python.signal.reason));
      const onBytes = (bytes) => {
        received = Math.min(received + bytes, size);
        this.say(`Downloading ${name}: ${Math.round(received / 1e6)} of ${megabytes(size)}`, received / size);
      };
      this.say(`Fetching ${name}`, true);
      const files = await Promise.all(paths.map((path) => download(path, onBytes, signal))).finally(() => abandon.abort());
      await this.prepare(python);
      if (wheels) await python.install(wheels);
      this.say(`Loading ${name}`, true);
      try {
        await python.call(`${this.module}.load`, files);
      } catch (error) {
        if (python.signal.aborted || error.name === "MemoryError") throw error;
        await forget(paths);
        throw failure("DownloadError", `The files of ${name} cannot be read. ${error.name}: ${error.message}`);
      }
    });
  }
}
