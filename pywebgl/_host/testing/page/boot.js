// Boots Pyodide, in a worker or on the main thread, then trades each result for the host's next job.
import { loadPyodide } from "./pyodide/pyodide.mjs";
import { actAsMetal } from "./metal.js";
import { actAsSmallDevice } from "./small_device.js";

const MODULES = ["__init__", "common", "fixtures", "imports", "link", "main", "session", "wire"];
const here = (path) => new URL(path, import.meta.url).href;
const exchange = async (body) => (await fetch(here("next"), { method: "POST", body })).text();
const reportCrash = (error) => exchange(JSON.stringify({ fatal: `${error}\n${error.stack ?? ""}` }));

globalThis.callHost = (view) => {
  const buffer = view.getBuffer("u8");
  const body = buffer.data.slice();
  buffer.release();
  const request = new XMLHttpRequest();
  request.open("POST", here("call"), false);
  if (!globalThis.document) {
    request.responseType = "arraybuffer";
    request.send(body);
    return new Uint8Array(request.response);
  }
  // A blocking request on the main thread can only return text: this charset keeps each byte.
  request.overrideMimeType("text/plain; charset=x-user-defined");
  request.send(body);
  const text = request.responseText;
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
};

async function serveJobs() {
  const profile = new URL(import.meta.url).searchParams.get("profile");
  if (profile === "small" || profile === "one-target") actAsSmallDevice({ oneTarget: profile === "one-target" });
  if (profile === "metal") actAsMetal();
  const pyodide = await loadPyodide();
  pyodide._api.on_fatal = reportCrash; // an abort inside a coroutine rejects no promise
  pyodide.FS.mkdirTree("/harness/pytest_page");
  for (const name of MODULES) {
    const source = await (await fetch(here(`${name}.py`))).text();
    pyodide.FS.writeFile(`/harness/pytest_page/${name}.py`, source);
  }
  // Pyodide's site-packages starts with two slashes, and pytest cannot report a traceback through such a path.
  pyodide.runPython("import sys; sys.path[:] = [path.replace('//', '/') for path in sys.path] + ['/harness']");
  const answer = pyodide.pyimport("pytest_page.main").start();
  for (let result = "{}"; ; ) result = await answer(await exchange(result));
}

serveJobs().catch(reportCrash);
