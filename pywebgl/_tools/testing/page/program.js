// Sets up the device profile and a pytest session, which then runs each test that the host names.
import { beside, bootPython, callHost } from "./link.js";
import { actAsMetal } from "./metal.js";
import { actAsGpu } from "./named_gpu.js";
import { actAsSmallDevice } from "./small_device.js";

let session;

export async function start(modules) {
  const profile = new URLSearchParams(location.search).get("profile");
  if (profile === "small" || profile === "one-target") actAsSmallDevice({ oneTarget: profile === "one-target" });
  if (profile === "metal") actAsMetal();
  if (profile === "gpu") actAsGpu();
  const pyodide = await bootPython();
  globalThis.requestOfHost = (bytes) => callHost(["request"], bytes.toJs());
  pyodide.FS.mkdirTree("/harness/pytest_page");
  for (const name of modules) {
    pyodide.FS.writeFile(`/harness/pytest_page/${name}`, await (await fetch(beside(name))).text());
  }
  // Pyodide's site-packages starts with two slashes, and pytest cannot report a traceback through such a path.
  pyodide.runPython("import sys; sys.path[:] = [path.replace('//', '/') for path in sys.path] + ['/harness']");
  session = pyodide.pyimport("pytest_page.main").start();
}

export const answer = (job) => session(job);
