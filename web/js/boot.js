// Starts Python in the worker with the site's loader, through downloads that report silences and can go on.
import { start } from "../pywebgl.mjs";
import { fetchWhole } from "./transfer.js";

const TOKENIZERS = "vendor/tokenizers.js";
const TOP = new URL(".", location).href;

// An `import` of an address would give no sign of progress, and no cause of failure.
async function asModule(file) {
  const url = URL.createObjectURL(new Blob([file], { type: "text/javascript" }));
  const unreadable = (error) => Promise.reject(new Error(`${TOKENIZERS} cannot be read: ${error.message}`));
  return import(url).catch(unreadable).finally(() => URL.revokeObjectURL(url));
}

const ahead = new Map(); // wheels by address, until Pyodide asks for them

export async function install(pyodide, wheels) {
  await Promise.all(wheels.map(async (path) => ahead.set(TOP + path, await fetchWhole(fetch, path))));
  const failures = [];
  await pyodide.loadPackage(wheels.map((path) => TOP + path), { errorCallback: (message) => failures.push(message) });
  if (failures.length) throw Object.assign(new Error(failures.join("\n")), { name: "DownloadError" });
}

// Gives Pyodide with NumPy and pywebgl. From now on, `fetch` is the one that this worker's code gets.
export async function boot(fetch, onBytes) {
  globalThis.fetch = async (input, options) => {
    const file = ahead.get(String(input));
    return ahead.delete(String(input)) ? new Response(file) : fetch(input, options);
  };
  const get = (path, signal) => fetchWhole(fetch, path, { signal, onBytes });
  const [pyodide, { Tokenizer }] = await Promise.all([
    start({ stallSeconds: Infinity, fetch: async (url, { signal }) => new Response(await get(url.slice(TOP.length), signal)) }),
    get(TOKENIZERS).then(asModule),
  ]);
  pyodide.registerJsModule("tokenizers_js", { Tokenizer });
  return pyodide;
}
