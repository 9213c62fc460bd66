// The page's end of page.py, in a worker or on the main thread.
const LARGE_BYTES = 1 << 16;
const HOST = new URL("pywebgl-call", location.href);
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

// The address of a file beside the program.
export const beside = (name) => new URL(name.split("/").map(encodeURIComponent).join("/"), import.meta.url).href;

export function joined(pieces) {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  pieces.reduce((at, piece) => (whole.set(piece, at), at + piece.length), 0);
  return whole;
}

function packed(call, data) {
  const head = JSON.stringify(call);
  const pieces = data ? [encoder.encode(`${head}\n`), data] : [encoder.encode(head)];
  // Chromium reports a request's body to Playwright, slowly, unless it is a blob.
  return pieces.at(-1).length > LARGE_BYTES ? new Blob(pieces) : joined(pieces);
}

function unpacked(bytes) {
  const end = bytes.indexOf(10);
  const answer = JSON.parse(decoder.decode(bytes.subarray(0, end)));
  if (answer.code) throw Object.assign(new Error(answer.code), answer);
  return "value" in answer ? answer.value : bytes.subarray(end + 1);
}

// Waits for the host's `[service, ...arguments]`, with the bytes `data` as a last argument if given.
// The result is a value or bytes. An OSError is thrown as an Error with a `code` such as "ENOENT".
export function callHost(call, data) {
  const request = new XMLHttpRequest();
  request.open("POST", HOST, false);
  // A blocking request on the main thread can only return text: this charset keeps each byte.
  if (globalThis.document) request.overrideMimeType("text/plain; charset=x-user-defined");
  else request.responseType = "arraybuffer";
  request.send(packed(call, data));
  const { response } = request;
  if (typeof response !== "string") return unpacked(new Uint8Array(response));
  const bytes = new Uint8Array(response.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = response.charCodeAt(at);
  return unpacked(bytes);
}

// Ends the host's present call at once, with `{ value }` or `{ error }`.
export const settle = (result) => callHost(["settle", result]);

// Carries out the host's calls of the program's functions, one at a time.
export async function serve(address) {
  const program = import(new URL(address, location.href));
  for (let result = null; ; ) {
    const response = await fetch(HOST, { method: "POST", body: packed(["next", result]) });
    const call = unpacked(new Uint8Array(await response.arrayBuffer()));
    if (!call) return;
    try {
      result = { value: await (await program)[call[0]](...call.slice(1)) };
    } catch (error) {
      result = { error: `${error}` };
    }
  }
}

// Pyodide with these wheels installed. It and they lie beside the program.
export async function bootPython(wheels = [], onCrash = (error) => settle({ error: `the page crashed: ${error}` })) {
  const pyodide = await (await import(beside("pyodide/pyodide.mjs"))).loadPyodide();
  pyodide._api.on_fatal = onCrash; // an abort inside a coroutine rejects no promise
  const problems = [];
  await pyodide.loadPackage(wheels.map(beside), { messageCallback() {}, errorCallback: (text) => problems.push(text) });
  if (problems.length) throw `a wheel did not install:\n${problems.join("\n")}`;
  return pyodide;
}
