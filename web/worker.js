// Boots Python, then carries out the page's requests one at a time.
// It lies beside index.html, so that a relative URL means the same in Python as in the page.
import { loadPyodide } from "./pyodide/pyodide.mjs";
import { Tokenizer } from "./vendor/tokenizers.js";

let pyodide, bridge, current;
let queue = Promise.resolve();

const bitmapsIn = (...values) => values.filter((value) => value instanceof ImageBitmap);

const actions = {
  async boot() {
    pyodide = await loadPyodide();
    pyodide.registerJsModule("tokenizers_js", { Tokenizer });
    pyodide.registerJsModule("page", {
      tell: (kind, content) => postMessage({ id: current, event: { kind, content } }, bitmapsIn(content)),
    });
  },

  async install({ wheels }) {
    const failures = [];
    await pyodide.loadPackage(wheels, { errorCallback: (message) => failures.push(message) });
    if (failures.length) return { error: { name: "DownloadError", message: failures.join("\n") } };
  },

  write({ files }) {
    for (const [name, text] of files) pyodide.FS.writeFile(`/home/pyodide/${name}`, text);
    pyodide.runPython("__import__('importlib').invalidate_caches()");
  },

  async call({ name, args }) {
    bridge ??= pyodide.pyimport("bridge");
    const reply = await bridge.answer(name, args);
    for (const bitmap of bitmapsIn(...args)) bitmap.close();
    return reply;
  },
};

async function serve(request) {
  const id = (current = request.id);
  try {
    const reply = await actions[request.action](request);
    postMessage({ id, ...reply }, bitmapsIn(reply?.value));
  } catch (error) {
    // The bridge catches Python's exceptions, so this is the end of the interpreter.
    postMessage({ id, crash: String(error.message ?? error) });
  }
}

onmessage = ({ data }) => (queue = queue.then(() => serve(data)));
