// One contender's tab. A runtime's module exports `open(settings)`, which gives `prepare(job)`. That puts the
// weights on the device and gives `call()`, which uploads the inputs, computes, and reads the outputs back.
import { fetchBytes } from "./common.js";

const MOST_CALLS_IN_A_TURN = 10;
const TYPES = { float32: Float32Array, int32: Int32Array };

let runtime, job, call, outputs, calls;

async function timed(work) {
  const start = performance.now();
  outputs = await work();
  calls += 1;
  return performance.now() - start;
}

globalThis.bench = {
  async open(module, settings) {
    runtime = await (await import(`./${module}.js`)).open(settings);
  },

  async load() {
    job = await (await fetch("job/job.json")).json();
    for (const array of [...job.inputs, ...job.weights]) {
      array.data = new TYPES[array.dtype](await fetchBytes(`job/${array.name}`));
    }
    if (job.hasFile) job.file = new Uint8Array(await fetchBytes("job/file"));
    runtime.load?.(job);
    calls = 0;
  },

  start: () =>
    timed(async () => {
      call = await runtime.prepare(job);
      return call();
    }),

  async turn(budget) {
    const end = performance.now() + budget;
    const times = [];
    do times.push(await timed(call));
    while (performance.now() < end && times.length < MOST_CALLS_IN_A_TURN);
    return times;
  },

  async postOutputs() {
    for (const output of runtime.outputs?.() ?? outputs) {
      await fetch("output", { method: "POST", body: new Blob([Float64Array.from(output, Number)]) });
    }
    return calls;
  },

  profile: () => runtime.profile(),
  importTimes: () => runtime.importTimes,
  counters: () => runtime.counters?.(),

  release() {
    runtime.release();
    job = call = outputs = undefined;
  },
};
