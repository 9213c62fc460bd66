// Boots Python, then carries out the page's requests one at a time.
// It lies beside index.html, so that a relative URL means the same in Python as in the page.
import { boot, install } from "./js/boot.js";
import { watchedFetch } from "./js/transfer.js";

let pyodide, bridge, current;
let queue = Promise.resolve();

const bitmapsIn = (...values) => values.filter((value) => value instanceof ImageBitmap);

// The page shows the silent downloads, and says when to try one again.
const stalls = [];
function onStall(url, again) {
  const stall = stalls.push(again) - 1;
  postMessage({ stall, url });
  return () => postMessage({ stall });
}

const actions = {
  async boot({ patience }) {
    const onBytes = (event) => postMessage({ id: current, event });
    pyodide = await boot(watchedFetch(patience, onStall), onBytes);
    pyodide.registerJsModule("page", {
      tell: (kind, content) => postMessage({ id: current, event: { kind, content } }, bitmapsIn(content)),
    });
  },

  install: ({ wheels }) => install(pyodide, wheels).catch(({ name, message }) => ({ error: { name, message } })),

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

onmessage = ({ data }) => ("stall" in data ? stalls[data.stall]() : (queue = queue.then(() => serve(data))));
postMessage({ awake: true });
