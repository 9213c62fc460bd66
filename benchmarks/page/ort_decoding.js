// Greedy decoding with ONNX Runtime Web's WebAssembly, for decoding.py.
import { loadScript } from "./common.js";

async function generate(session, cacheShape, prompt, count) {
  const [tokenName, ...caches] = session.outputNames;
  const empty = new ort.Tensor("float32", [], cacheShape);
  const feeds = Object.fromEntries(caches.map((name) => [`past_${name}`, empty]));
  const [tokens, times, start] = [[], [], performance.now()];
  for (let ids = prompt; tokens.length < count; ids = tokens.slice(-1)) {
    const total = prompt.length + tokens.length;
    feeds.ids = new ort.Tensor("int64", ids.map(BigInt), [1, ids.length]);
    feeds.last = new ort.Tensor("int32", [total - 1], [1]);
    feeds.total = new ort.Tensor("int32", [total], []);
    const outputs = await session.run(feeds);
    for (const name of caches) feeds[`past_${name}`] = outputs[name];
    tokens.push(Number(outputs[tokenName].data[0]));
    times.push(performance.now() - start);
  }
  return { tokens, first: times[0], each: (times.at(-1) - times[0]) / (count - 1) };
}

export async function measure(threads, cacheShape, short, long, count) {
  if (threads > 1 && !crossOriginIsolated) throw new Error("threads need an isolated page");
  await loadScript("onnxruntime-web/dist/ort.wasm.min.js");
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create("model.onnx");
  const runs = [];
  while (runs.length < 3) runs.push(await generate(session, cacheShape, short, count));
  const firsts = [];
  for (const prompt of long) firsts.push((await generate(session, cacheShape, prompt, 1)).first);
  return { tokens: runs[2].tokens, token_ms: Math.min(...runs.map((run) => run.each)), first_ms: firsts };
}
