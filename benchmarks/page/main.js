// One contender's tab. A runtime's module exports `open(settings)`, which gives `prepare(job)`. That puts the
// weights on the device and gives `call()`, which uploads the inputs, computes, and reads the outputs back.
import { fetchBytes } from "./common.js";
import { callHost } from "./link.js";

const MOST_CALLS_IN_A_TURN = 10;
const TYPES = { float32: Float32Array, float64: Float64Array, int32: Int32Array };

let runtime, job, call, outputs, calls;

async function timed(work) {
  const start = performance.now();
  outputs = await work();
  calls += 1;
  return performance.now() - start;
}

export async function open(module, settings) {
  runtime = await (await import(`./${module}.js`)).open(settings);
}

export async function load() {
  job = await (await fetch("job/job.json")).json();
  for (const array of [...job.inputs, ...job.weights]) {
    array.data = new TYPES[array.dtype](await fetchBytes(`job/${array.name}`));
  }
  if (job.hasFile) job.file = new Uint8Array(await fetchBytes("job/file"));
  runtime.load?.(job);
  calls = 0;
}

export const start = () =>
  timed(async () => {
    call = await runtime.prepare(job);
    return call();
  });

export async function turn(budget) {
  const end = performance.now() + budget;
  const times = [];
  do times.push(await timed(call));
  while (performance.now() < end && times.length < MOST_CALLS_IN_A_TURN);
  return times;
}

export function postOutputs() {
  for (const output of runtime.outputs?.() ?? outputs) {
    callHost(["output"], new Uint8Array(Float64Array.from(output, Number).buffer));
  }
  return calls;
}

export const profile = () => runtime.profile();
export const importTimes = () => runtime.importTimes;
export const counters = () => runtime.counters?.();

export function release() {
  runtime.release();
  job = call = outputs = undefined;
}
