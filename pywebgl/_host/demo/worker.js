// Boots Python, loads the model, then answers each ImageBitmap with its labels.
import { loadPyodide } from "./pyodide/pyodide.mjs";

const tell = (kind, details = {}) => postMessage({ kind, ...details });

async function get(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  return response;
}

async function download(url, onProgress) {
  const response = await get(url);
  const total = Number(response.headers.get("Content-Length"));
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, stream) {
      onProgress((received += chunk.length), Math.max(total, received));
      stream.enqueue(chunk);
    },
  });
  return new Uint8Array(await new Response(response.body.pipeThrough(counter)).arrayBuffer());
}

function hasWebGL2() {
  const gl = globalThis.OffscreenCanvas && new OffscreenCanvas(1, 1).getContext("webgl2");
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return Boolean(gl);
}

async function startPython() {
  const [pyodide, wheels] = await Promise.all([loadPyodide(), get("wheels.json").then((r) => r.json())]);
  const errorCallback = (message) => {
    throw new Error(message);
  };
  await pyodide.loadPackage(wheels.map((url) => new URL(url, location).href), { errorCallback });
  return pyodide;
}

async function start() {
  const files = {};
  for (const name of ["classify.py", "resnet.py"]) files[name] = await (await get(`python/${name}`)).text();
  tell("python", { files });
  if (!hasWebGL2()) return tell("noWebGL");

  const megabytes = (bytes) => Math.round(bytes / 1e6);
  const [pyodide, weights, labels] = await Promise.all([
    startPython(),
    download("models/resnet18.safetensors", (received, total) => {
      const text = `Loading Python and weights, ${megabytes(received)} of ${megabytes(total)} MB`;
      tell("progress", { text: received < total ? text : "Starting Python", fraction: (0.4 * received) / total });
    }),
    get("models/labels.json").then((response) => response.text()),
  ]);
  const written = { ...files, "resnet18.safetensors": weights, "labels.json": labels };
  for (const [name, content] of Object.entries(written)) pyodide.FS.writeFile(name, content, { canOwn: true });

  tell("progress", { text: "Loading the model", fraction: 0.6 });
  const program = pyodide.pyimport("classify");
  pyodide.FS.unlink("resnet18.safetensors");
  const call = async (name, ...args) => {
    const result = await program[name](...args);
    const copy = result.toJs({ dict_converter: Object.fromEntries });
    result.destroy();
    return copy;
  };

  tell("progress", { text: "Compiling shaders", fraction: 0.8 });
  const ready = await call("warm_up", await createImageBitmap(new ImageData(451, 300)));
  onmessage = async ({ data: bitmap }) => {
    try {
      tell("result", await call("classify", bitmap));
    } catch (error) {
      report("failed", error);
    } finally {
      bitmap.close();
    }
  };
  tell("ready", ready);
}

// The page gets a traceback's last line, and the console all of it.
function report(kind, error) {
  console.error(error);
  const text = String(error.message ?? error).trim();
  tell(kind, { message: error.type ? text.slice(Math.max(0, text.lastIndexOf(`${error.type}:`))) : text });
}

start().catch((error) => report("fatal", error));
