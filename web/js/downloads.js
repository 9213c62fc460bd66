// Files from this site. Models are kept in the browser's Cache Storage, whatever headers the host sends.
import { failure } from "./problems.js";

async function get(path, read, signal) {
  try {
    const response = await fetch(path, { signal });
    if (response.ok) return await read(response);
    const plain = response.headers.get("Content-Type")?.startsWith("text/plain");
    throw new Error(`HTTP ${response.status} ${plain ? (await response.text()).slice(0, 300) : ""}`.trim());
  } catch (error) {
    signal?.throwIfAborted();
    throw failure("DownloadError", `${path}: ${error.message}`);
  }
}

export const fetchText = (path) => get(path, (response) => response.text());
export const fetchBlob = (path) => get(path, (response) => response.blob());

const sources = new Map();

// A Python file's text. It is the same for everyone who asks, so what is shown is what runs.
export async function source(name) {
  if (!sources.has(name)) {
    const text = await fetchText(`python/${name}`);
    if (!sources.has(name)) sources.set(name, text);
  }
  return sources.get(name);
}

// There is no storage on plain HTTP, and it may be full or forbidden. A model then downloads each time.
async function stored(method, ...args) {
  try {
    return await (await caches.open("pywebgl-models"))[method](...args);
  } catch {
    return undefined;
  }
}

export const isCached = async (paths) => (await Promise.all(paths.map((path) => stored("match", path)))).every(Boolean);
export const forget = (paths) => Promise.all(paths.map((path) => stored("delete", path)));

// The bytes of a model's file. `onBytes` hears the size of each piece that comes from the network.
export async function download(path, onBytes, signal) {
  const kept = await stored("match", path);
  if (kept) return new Uint8Array(await kept.arrayBuffer());
  const counter = new TransformStream({
    transform(piece, stream) {
      onBytes(piece.length);
      stream.enqueue(piece);
    },
  });
  const buffer = await get(path, (response) => new Response(response.body.pipeThrough(counter)).arrayBuffer(), signal);
  await stored("put", path, new Response(buffer));
  return new Uint8Array(buffer);
}
