// Starts Python in the worker. Every file is fetched here, all at once, and then handed to Pyodide:
// by itself it asks for them in turn, and waits for ever if its WebAssembly does not come.
import { fetchWhole } from "./transfer.js";

const MODULES = ["pyodide/pyodide.mjs", "pyodide/pyodide.asm.mjs", "vendor/tokenizers.js"];
const DATA = ["pyodide/pyodide.asm.wasm", "pyodide/python_stdlib.zip", "pyodide/pyodide-lock.json"];

const absolute = (path) => new URL(path, location).href;

const unreadable = (path) => (error) => Promise.reject(new Error(`${path} cannot be read: ${error.message}`));

// An `import` of an address would give no sign of progress, and no cause of failure.
async function asModule(file) {
  const url = URL.createObjectURL(new Blob([file], { type: "text/javascript" }));
  return import(url).finally(() => URL.revokeObjectURL(url));
}

// Rejects if Pyodide cannot start its WebAssembly, which it would only log.
const wasmFailure = () =>
  new Promise((_, reject) => {
    const instantiate = WebAssembly.instantiateStreaming;
    WebAssembly.instantiateStreaming = (...args) => {
      WebAssembly.instantiateStreaming = instantiate;
      const started = instantiate(...args);
      started.catch(unreadable(DATA[0])).catch(reject);
      return started;
    };
  });

const ahead = new Map(); // files by address, until Pyodide asks for them

function getAhead(path, onBytes) {
  ahead.delete(absolute(path)); // left by an attempt that failed
  const file = fetchWhole(fetch, path, { onBytes });
  ahead.set(absolute(path), file);
  return file;
}

export async function install(pyodide, wheels) {
  await Promise.all(wheels.map((path) => getAhead(path)));
  await unpack(pyodide, wheels);
}

async function unpack(pyodide, wheels) {
  const failures = [];
  await pyodide.loadPackage(wheels.map(absolute), { errorCallback: (message) => failures.push(message) });
  if (failures.length) throw Object.assign(new Error(failures.join("\n")), { name: "DownloadError" });
}

// Gives Pyodide with NumPy and pywebgl. From now on, `fetch` is the one that this worker's code gets.
export async function boot(fetch, onBytes) {
  const get = (path) => fetchWhole(fetch, path, { onBytes });
  globalThis.fetch = async (input, options) => {
    const file = ahead.get(String(input));
    if (!ahead.delete(String(input))) return fetch(input, options);
    return new Response(await file, String(input).endsWith(".wasm") ? { headers: { "Content-Type": "application/wasm" } } : {});
  };

  async function interpreter() {
    const modules = MODULES.map(async (path) => asModule(await get(path)).catch(unreadable(path)));
    const [{ loadPyodide }, asm, { Tokenizer }] = await Promise.all([...modules, ...DATA.map((path) => getAhead(path, onBytes))]);
    const options = { indexURL: absolute("pyodide/"), createPyodideModule: asm.default };
    const pyodide = await Promise.race([wasmFailure(), loadPyodide(options).catch(unreadable(DATA.slice(1).join(" or ")))]);
    pyodide.registerJsModule("tokenizers_js", { Tokenizer });
    return pyodide;
  }

  async function wheels() {
    const paths = await new Response(await get("wheels.json")).json().catch(unreadable("wheels.json"));
    await Promise.all(paths.map((path) => getAhead(path, onBytes)));
    return paths;
  }

  const [pyodide, paths] = await Promise.all([interpreter(), wheels()]);
  await unpack(pyodide, paths);
  return pyodide;
}
