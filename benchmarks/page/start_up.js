// The steps from an empty page to a first answer, each with its seconds.
const loadPyodide = async (options) => (await import("./pyodide/pyodide.mjs")).loadPyodide(options);

const LOADERS = {
  start: async () => (await import("./pywebgl.mjs")).start(),
  plain: () => loadPyodide({ packages: ["numpy"] }),
  async list() {
    const python = await loadPyodide();
    await python.loadPackage(await (await fetch("wheels.json")).json());
    return python;
  },
};

export async function measure(loader, multiply) {
  const seconds = {};
  async function timed(name, step) {
    const started = performance.now();
    const result = await step();
    seconds[name] = (performance.now() - started) / 1000;
    return result;
  }
  const python = await timed("Boot and install", LOADERS[loader]);
  await timed("Import NumPy", () => python.runPython("import numpy as np"));
  if (multiply) {
    await timed("Import pywebgl", () => python.runPython("import pywebgl as pw"));
    await timed("First matmul", () => python.runPython(`
      x = np.arange(64 * 64, dtype=np.float32).reshape(64, 64) % 7
      assert ((pw.asarray(x) @ pw.asarray(x)).numpy() == x @ x).all() and pw.stats()["draws"]`));
  }
  const bytes = performance.getEntriesByType("resource").reduce((sum, one) => sum + one.encodedBodySize, 0);
  return { ...seconds, "In all": Object.values(seconds).reduce((a, b) => a + b), "MB fetched": bytes / 1e6 };
}
