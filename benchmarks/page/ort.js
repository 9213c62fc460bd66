// ONNX Runtime Web. With one provider named it has nothing to fall back to.
import { byName, loadScript } from "./common.js";

// How the WebGL backend says that it lacks an operator.
function nameUnsupported(error) {
  throw /cannot resolve operator|only support/.test(error.message) ? new Error(`Unsupported: ${error.message}`) : error;
}

export async function open({ provider, pack, threads }) {
  if (provider === "wasm") {
    if (threads > 1 && !crossOriginIsolated) throw new Error("threads need an isolated page");
    await loadScript("onnxruntime-web/dist/ort.wasm.min.js"); // half the size of the build with every provider
    ort.env.wasm.numThreads = threads;
  } else {
    await loadScript("onnxruntime-web/dist/ort.all.min.js");
    ort.env.webgl.pack = pack;
  }
  return {
    async prepare({ file, inputs }) {
      const options = { executionProviders: [provider] };
      const session = await ort.InferenceSession.create(file, options).catch(nameUnsupported);
      return async () => {
        const feeds = byName(inputs, (x) => new ort.Tensor(x.dtype, x.data, x.shape));
        const outputs = await session.run(feeds).catch(nameUnsupported);
        return session.outputNames.map((name) => outputs[name].data);
      };
    },
  };
}
