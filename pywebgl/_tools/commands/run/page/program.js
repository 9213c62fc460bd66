// Boots Python, gives it the host's files and terminal, runs the script and reports how it ended.
import { useHostFiles } from "./files.js";
import { beside, settle } from "./link.js";
import { start } from "./pywebgl.mjs";
import { flush, printLine, useHostStreams, watchForInterrupts } from "./terminal.js";

// No more of the script may run after its end, not even a timer.
function end(result) {
  flush();
  settle(result);
  close();
}

// `os._exit` arrives as an error too.
const endOnError = (error) =>
  end(Number.isInteger(error?.status) ? { value: error.status } : { error: `Python crashed: ${error}` });

export async function run(job) {
  const pyodide = await start({ packages: ["protobuf"], stallSeconds: Infinity });
  pyodide._api.on_fatal = endOnError; // an abort inside a coroutine rejects no promise
  const main = await (await fetch(beside("main.py"))).text();
  await runScript(pyodide, main, job).catch(endOnError);
}

async function runScript(pyodide, main, job) {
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
  const status = await globals.get("run")(JSON.stringify(job));
  stopWatching();
  // This runs `atexit` functions, and closes the files that the script left open.
  const flushed = pyodide._module._Py_FinalizeEx() === 0;
  end({ value: flushed ? status : 120 });
}
