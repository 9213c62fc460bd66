// One life of Python in its worker. Stopping it rejects whatever is under way, downloads included.
import { fetchText, source } from "./downloads.js";
import { failure } from "./problems.js";

export class Python {
  #worker = new Worker(new URL("../worker.js", import.meta.url), { type: "module" });
  #life = new AbortController();
  #requests = new Map();
  #done = new Map();
  #lastId = 0;
  signal = this.#life.signal;

  constructor() {
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onerror = (event) => {
      // An error with a message is one of a running script, such as a callback that a visitor made.
      if (!event.message) this.stop(failure("Crash", "A script of its worker did not load."));
    };
    this.ready = this.#boot(); // gives the version and the renderer
  }

  async #boot() {
    await this.#request({ action: "boot" });
    await Promise.all([this.install("wheels.json"), this.write("bridge.py")]);
    return this.call("bridge.describe");
  }

  stop(reason) {
    this.#life.abort(reason);
    this.#worker.terminate();
    for (const { reject } of this.#requests.values()) reject(this.signal.reason);
    this.#requests.clear();
  }

  // Does `work` once in this life, unless it fails.
  once(key, work) {
    if (!this.#done.has(key)) {
      const promise = work();
      this.#done.set(key, promise);
      promise.catch(() => this.#done.delete(key));
    }
    return this.#done.get(key);
  }

  install(listing) {
    return this.once(listing, async () => {
      const wheels = JSON.parse(await fetchText(listing)).map((path) => new URL(path, document.baseURI).href);
      await this.#request({ action: "install", wheels });
    });
  }

  // The worker gets the very text that the page shows.
  write(...names) {
    return this.once(names.join(), async () => {
      const files = await Promise.all(names.map(async (name) => [name, await source(name)]));
      await this.#request({ action: "write", files });
    });
  }

  // Calls `module.function`. Bitmaps and buffers among the arguments move to the worker.
  call(name, args = [], onEvent = null) {
    const moved = args.map((arg) => arg?.buffer ?? arg).filter((x) => x instanceof ImageBitmap || x instanceof ArrayBuffer);
    return this.#request({ action: "call", name, args }, moved, onEvent);
  }

  // The items of an async generator.
  async *iterate(name, args = []) {
    const key = await this.call("bridge.begin", [name, ...args]);
    for (let item; (item = await this.call("bridge.advance", [key])) !== undefined; ) yield item;
  }

  // Calls a function under `pw.profile()`, and gives the kernels that ran.
  profile(name, args) {
    return this.call("bridge.profile", [name, ...args]);
  }

  #request(message, moved = [], onEvent = null) {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      this.#requests.set(++this.#lastId, { resolve, reject, onEvent });
      this.#worker.postMessage({ id: this.#lastId, ...message }, moved);
    });
  }

  #receive({ id, event, value, error, crash }) {
    const request = this.#requests.get(id);
    if (!request) return;
    if (event) return request.onEvent?.(event);
    if (crash) return this.stop(failure("Crash", crash));
    // The models' weights went with the context, so every part has to load again.
    if (error?.name === "ContextLostError") return this.stop(failure(error.name, error.message));
    this.#requests.delete(id);
    if (error) request.reject(failure(error.name, error.message));
    else request.resolve(value);
  }
}
