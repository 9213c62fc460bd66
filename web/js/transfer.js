// Downloads, for the page and for its worker. No timer ends one, so a slow connection always gets through:
// a long silence is reported, and the visitor may then have the download taken up again where it stands.

const AGAIN = Symbol("again");
const TICKS = 10;

// Calls `report` if `promise` takes longer than `patience` seconds, and then what that gave when it settles.
// It counts ticks, so that a spell of computing or of sleep does not pass for silence.
export async function reportingDelay(promise, patience, report) {
  let [ticks, over] = [0, null];
  const timer = setInterval(() => ++ticks === TICKS && (over = report()), (1000 * patience) / TICKS);
  try {
    return await promise;
  } finally {
    clearInterval(timer);
    over?.();
  }
}

// A `fetch` whose GETs call `onStall(url, again)` at a silence. That gives a function to call at its end.
export function watchedFetch(patience, onStall) {
  const fetch = globalThis.fetch.bind(globalThis);
  return async (input, options) => {
    const request = new Request(input, options);
    if (request.method !== "GET") return fetch(request);
    return new Transfer(request, fetch, (step, again) => reportingDelay(step, patience, () => onStall(request.url, again))).start();
  };
}

const version = ({ headers }) => headers.get("ETag") ?? headers.get("Last-Modified");

// The length of a body, where the headers tell it. Those of another origin may hide a compression.
const length = ({ type, headers }) => (type === "basic" && !headers.has("Content-Encoding") ? Number(headers.get("Content-Length")) : 0);

class Transfer {
  #first = null; // the response that the caller has the headers of
  #attempt = null;
  #reader = null;
  #delivered = 0;
  #position = 0; // of the reader, which starts over if the server knows no ranges

  constructor(request, fetch, watch) {
    Object.assign(this, { request, fetch, watch });
  }

  async start() {
    const first = (this.#first = await this.#connect());
    if (!first.body || [204, 205, 304].includes(first.status)) return first;
    this.#reader = first.body.getReader();
    const kind = globalThis.ReadableByteStreamController ? { type: "bytes" } : {}; // WebKit has none
    const body = new ReadableStream({ ...kind, pull: (stream) => this.#pull(stream), cancel: () => this.#attempt.abort() });
    const { url, redirected, type } = first;
    return Object.defineProperties(new Response(body, first), { url: { value: url }, redirected: { value: redirected }, type: { value: type } });
  }

  // What `step` gives, or AGAIN if the visitor tired of waiting for it.
  async #await(step) {
    const attempt = this.#attempt;
    try {
      return await this.watch(step, () => attempt.abort(AGAIN));
    } catch (error) {
      if (attempt.signal.reason === AGAIN) return AGAIN;
      throw error;
    }
  }

  async #connect(headers = this.request.headers) {
    this.request.signal.throwIfAborted();
    const attempt = (this.#attempt = new AbortController());
    this.request.signal.addEventListener("abort", () => attempt.abort(this.request.signal.reason));
    const response = await this.#await(this.fetch(this.request, { headers, signal: attempt.signal }));
    return response === AGAIN ? this.#connect(headers) : response;
  }

  async #resume() {
    const headers = new Headers(this.request.headers);
    const ranged = this.#first.status === 200 && !this.#first.headers.has("Content-Encoding");
    if (ranged) headers.set("Range", `bytes=${this.#delivered}-`);
    const response = await this.#connect(headers);
    if (!response.ok) throw new TypeError(`HTTP ${response.status}`);
    if (version(response) !== version(this.#first)) throw new TypeError("the file changed while it was downloading");
    this.#position = ranged && response.status === 206 ? this.#delivered : 0;
    this.#reader = response.body.getReader();
  }

  async #pull(stream) {
    for (;;) {
      const piece = await this.#await(this.#reader.read());
      if (piece === AGAIN) await this.#resume();
      else if (piece.done) break;
      else if ((this.#position += piece.value.length) > this.#delivered) {
        const fresh = piece.value.slice(this.#delivered - this.#position);
        this.#delivered = this.#position;
        return stream.enqueue(fresh);
      }
    }
    // Firefox takes a short body for a whole one.
    if (this.#delivered < length(this.#first)) throw new TypeError("it ended early");
    stream.close();
    stream.byobRequest?.respond(0);
  }
}

// A whole file, or an error that names it and the cause. `onBytes` hears the size of each piece.
export async function fetchWhole(fetch, path, { signal, onBytes } = {}) {
  const pieces = [];
  let cause = "the server did not answer";
  try {
    const response = await fetch(path, { signal });
    const type = response.headers.get("Content-Type") ?? "";
    if (response.ok) {
      cause = "the connection broke off";
      for (let reader = response.body.getReader(), piece; (piece = (await reader.read()).value); pieces.push(piece)) onBytes?.(piece.length);
      if (!type.startsWith("text/html")) return new Blob(pieces, { type });
      cause = "a web page came in its place, such as a network's sign-in page";
    } else {
      cause = `HTTP ${response.status}`;
      if (type.startsWith("text/plain")) cause += ` ${(await response.text()).slice(0, 300)}`;
    }
  } catch (error) {
    signal?.throwIfAborted();
    cause += ` (${error.message})`;
  }
  throw Object.assign(new Error(`${path}: ${cause}`), { name: "DownloadError" });
}
