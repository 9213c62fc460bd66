// One life of Python in its worker. Stopping it rejects whatever is under way, downloads included.
import { fetchText, source } from "./downloads.js";
import { failure } from "./problems.js";
import { PATIENCE, reportStall } from "./stalls.js";
import { reportingDelay } from "./transfer.js";

const WORKER = "worker.js (or js/boot.js, js/transfer.js or pywebgl.mjs, which it imports)";
const moduleOf = (name) => name.split(".")[0];

export class Python {
  #worker = new Worker(new URL("../worker.js", import.meta.url), { type: "module" });
  #life = new AbortController();
  #requests = new Map(); // in the order that the worker serves them
  #stalls = new Map();
  #done = new Map();
  #lastId = 0;
  #since = 0; // when the first of the requests had its turn
  #awake = null;
  signal = this.#life.signal;

  // `onBytes` hears the size of each piece of the start-up files.
  constructor(onBytes) {
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onerror = (event) => {
      // Once it runs, an error is one of a script such as a callback that a visitor made.
      if (this.#awake) this.stop(failure("Crash", `${WORKER} did not load. ${event.message ?? ""}`.trim()));
    };
    const waking = new Promise((resolve) => (this.#awake = resolve));
    reportingDelay(waking, PATIENCE, () => reportStall(WORKER, () => this.stop(failure("Stopped"))));
    this.ready = this.#boot(onBytes); // gives `pw.info()` and the version
  }

  async #boot(onBytes) {
    await Promise.all([this.#request({ action: "boot", patience: PATIENCE }, { onEvent: onBytes }), this.write("bridge.py")]);
    return this.call("bridge.describe");
  }

  stop(reason) {
    this.#life.abort(reason);
    this.#worker.terminate();
    this.#awake?.();
    for (const over of this.#stalls.values()) over();
    for (const { reject } of this.#requests.values()) reject(this.signal.reason);
    this.#requests.clear();
  }

  // The other module, if any, that has been holding up a request of `module` for a noticeable time.
  holdingUp(module) {
    const [first, ...behind] = this.#requests.values();
    const waits = behind.some((request) => (request.module ?? module) === module);
    return waits && first.module !== module && performance.now() - this.#since > 400 ? first.module : undefined;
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
      await this.#request({ action: "install", wheels: JSON.parse(await this.#unlessStopped(fetchText(listing))) });
    });
  }

  // The worker gets the very text that the page shows.
  write(...names) {
    return this.once(names.join(), async () => {
      const files = await this.#unlessStopped(Promise.all(names.map(async (name) => [name, await source(name)])));
      await this.#request({ action: "write", files }, { module: moduleOf(names[0]) });
    });
  }

  // Calls `module.function`. Bitmaps and buffers among the arguments move to the worker.
  call(name, args = [], onEvent = null) {
    return this.#call(name, args, { onEvent, module: moduleOf(name) });
  }

  // The items of an async generator, which is closed if the loop is left early.
  async *iterate(name, args = [], onEvent = null) {
    const options = { onEvent, module: moduleOf(name) };
    const key = await this.#call("bridge.begin", [name, ...args], options);
    try {
      for (let item; (item = await this.#call("bridge.advance", [key], options)) !== undefined; ) yield item;
    } finally {
      await this.#call("bridge.end", [key], options);
    }
  }

  // Calls a function under `pw.profile()`, and gives the kernels that ran.
  profile(name, args) {
    return this.#call("bridge.profile", [name, ...args], { module: moduleOf(name) });
  }

  #unlessStopped(promise) {
    return new Promise((resolve, reject) => {
      promise.then(resolve, reject);
      this.signal.throwIfAborted();
      this.signal.addEventListener("abort", () => reject(this.signal.reason));
    });
  }

  #call(name, args, options) {
    const moved = args.map((arg) => arg?.buffer ?? arg).filter((x) => x instanceof ImageBitmap || x instanceof ArrayBuffer);
    return this.#request({ action: "call", name, args }, { moved, ...options });
  }

  #request(message, { moved = [], onEvent, module } = {}) {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      this.#worker.postMessage({ id: ++this.#lastId, ...message }, moved);
      if (!this.#requests.size) this.#since = performance.now();
      this.#requests.set(this.#lastId, { resolve, reject, onEvent, module });
    });
  }

  #receive({ id, event, value, error, crash, awake, stall, url }) {
    if (this.signal.aborted) return;
    if (awake) return void (this.#awake = this.#awake());
    if (url) return void this.#stalls.set(stall, reportStall(url, () => this.#worker.postMessage({ stall })));
    if (stall !== undefined) return this.#stalls.get(stall)();
    const request = this.#requests.get(id);
    if (!request) return;
    if (event) return request.onEvent?.(event);
    if (crash) return this.stop(failure("Crash", crash));
    // The models' weights went with the context, so every part has to load again.
    if (error?.name === "ContextLostError") return this.stop(failure(error.name, error.message));
    this.#requests.delete(id);
    this.#since = performance.now();
    if (error) request.reject(failure(error.name, error.message));
    else request.resolve(value);
  }
}
