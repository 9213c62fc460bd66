// pywebgl or NumPy, under Pyodide. Inputs start, and outputs end, as NumPy arrays in Python's memory.
import { fetchBytes } from "./common.js";
import { bootPython } from "./link.js";
import { watchTextures } from "./texture_peak.js";

async function boot(...lists) {
  const wheels = await Promise.all(lists.map(async (list) => (await fetch(list)).json()));
  const pyodide = await bootPython(wheels.flat());
  pyodide.unpackArchive(await fetchBytes("sources.zip"), "zip");
  return pyodide;
}

export async function measureOnnx(name) {
  const pyodide = await boot("wheels.json", "onnx-wheels.json");
  return pyodide.pyimport("benchmarks.page.onnx_workloads").measure(name);
}

export async function measureDecoding(...settings) {
  const pyodide = await boot("wheels.json");
  return pyodide.pyimport("benchmarks.page.decoding_workload").measure(...settings);
}

export async function open({ library }) {
  const pyodide = await boot("wheels.json");
  const peak = watchTextures();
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
      peak.restart();
      runner.prepare();
      return () => runner.run();
    },
    outputs: () => runner.outputs(),
    counters() {
      const counters = JSON.parse(runner.counters());
      return "gpu_mb" in counters ? { ...counters, peak_mb: peak.bytes() / 1e6 } : counters;
    },
    profile: () => JSON.parse(runner.profile()),
    release: () => runner.release(),
  };
}
