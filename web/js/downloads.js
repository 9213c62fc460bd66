// Files from this site. Models are kept in the browser's Cache Storage, whatever headers the host sends.
import { PATIENCE, reportStall } from "./stalls.js";
import { fetchWhole, watchedFetch } from "./transfer.js";

const fetch = watchedFetch(PATIENCE, reportStall);
const files = new Map();
export const arrivals = new EventTarget(); // an event for each small file that has come, named by its path

// A small file. All who ask share one download, which is made again only if it failed.
export function fetchBlob(path) {
  if (!files.has(path)) {
    files.set(path, fetchWhole(fetch, path));
    files.get(path).then(() => arrivals.dispatchEvent(new Event(path)), () => files.delete(path));
  }
  return files.get(path);
}

export const fetchText = async (path) => (await fetchBlob(path)).text();

// A Python file's text. It is the same for everyone who asks, so what is shown is what runs.
export const source = (name) => fetchText(`python/${name}`);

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
  const file = await fetchWhole(fetch, path, { onBytes, signal });
  await stored("put", path, new Response(file));
  return new Uint8Array(await file.arrayBuffer());
}
