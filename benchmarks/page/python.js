// pywebgl or NumPy, under Pyodide. Inputs start, and outputs end, as NumPy arrays in Python's memory.
import { loadPyodide } from "./pyodide/pyodide.mjs";
import { fetchBytes } from "./common.js";

export async function boot() {
  const pyodide = await loadPyodide();
  const wheels = await (await fetch("wheels.json")).json();
  await pyodide.loadPackage(wheels.map((wheel) => new URL(wheel, location.href).href));
  pyodide.unpackArchive(await fetchBytes("sources.zip"), "zip");
  return pyodide;
}

export async function open({ library }) {
  const pyodide = await boot();
  const importTimes = {};
  for (const module of new Set(["numpy", library])) {
    const start = performance.now();
    pyodide.pyimport(module);
    importTimes[module] = performance.now() - start;
  }
  const runner = pyodide.pyimport(`benchmarks.page.${library}_runner`).Runner();
  return {
    importTimes,
    load: (job) => runner.load(job),
    prepare() {
      runner.prepare();
      return () => runner.run();
    },
    outputs: () => runner.outputs(),
    counters: () => JSON.parse(runner.counters()),
    profile: () => JSON.parse(runner.profile()),
    release: () => runner.release(),
  };
}
