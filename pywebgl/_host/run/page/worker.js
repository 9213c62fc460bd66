// Boots Python, gives it the host's files and terminal, runs the script and reports how it ended.
import { useHostFiles } from "./files.js";
import { callHost } from "./host.js";
import { loadPyodide } from "./pyodide/pyodide.mjs";
import { flush, printLine, useHostStreams, watchForInterrupts } from "./terminal.js";

const here = (path) => new URL(path, import.meta.url).href;
const text = async (path) => (await fetch(here(path))).text();

function end(statusOrProblem) {
  flush();
  callHost("ending", ["put", statusOrProblem]);
  close();
}

// `os._exit` arrives as an error too.
const endOnError = (error) => end(Number.isInteger(error?.status) ? error.status : `Python crashed: ${error}`);

async function run() {
  const [pyodide, jobText, main] = await Promise.all([loadPyodide(), text("job.json"), text("main.py")]);
  const job = JSON.parse(jobText);
  const problems = [];
  const quietly = { messageCallback() {}, errorCallback: (message) => problems.push(message) };
  const urls = job.wheels.map((name) => here(name.split("/").map(encodeURIComponent).join("/")));
  await pyodide.loadPackage(urls, quietly);
  if (problems.length) return end(`a wheel did not install:\n${problems.join("\n")}`);

  pyodide._api.on_fatal = endOnError; // an abort inside a coroutine rejects no promise
  const globals = pyodide.toPy({ __name__: "pywebgl_run" });
  pyodide.runPython(main, { globals, filename: "<pywebgl run>" });
  useHostStreams(pyodide, job.terminals);
  useHostFiles(pyodide);
  for (const [name, number] of Object.entries({ log: 1, info: 1, warn: 2, error: 2 })) {
    console[name] = (...values) => printLine(number, ...values);
  }
  // As in a page, an error in a callback is shown, and the program goes on.
  onerror = (message) => (printLine(2, message), true);

  const stopWatching = watchForInterrupts(pyodide, globals.get("interrupt"));
  const status = await globals.get("run")(jobText);
  stopWatching();
  // This runs `atexit` functions, and closes the files that the script left open.
  const flushed = pyodide._module._Py_FinalizeEx() === 0;
  end(flushed ? status : 120);
}

run().catch(endOnError);
