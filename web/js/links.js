// A link that carries code. It is in the fragment, which browsers send to no server.
import { failure } from "./problems.js";

const START = "#playground/code=";
const MOST_BYTES = 50_000; // so that the link fits in every browser's address bar

const through = (bytes, transform) => new Blob([bytes]).stream().pipeThrough(transform);
const refusal = (text) => failure("BadInput", text);

export const carriesCode = (hash) => hash.startsWith("#playground/");

export async function linkTo(code) {
  const bytes = new TextEncoder().encode(code);
  if (bytes.length > MOST_BYTES) {
    throw refusal(`A link holds up to ${MOST_BYTES / 1000} kB of code, and this is ${Math.ceil(bytes.length / 1000)} kB. Save it as a file.`);
  }
  // This format ends in a checksum, so a link that was cut or changed is noticed.
  const packed = new Uint8Array(await new Response(through(bytes, new CompressionStream("deflate"))).arrayBuffer());
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  return new URL(START + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""), location).href;
}

export async function codeIn(hash) {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  let [code, size] = ["", 0];
  try {
    const base64 = decodeURIComponent(hash).slice(START.length).replaceAll("-", "+").replaceAll("_", "/");
    const packed = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const reader = through(packed, new DecompressionStream("deflate")).getReader();
    while (size <= MOST_BYTES) {
      const { value, done } = await reader.read();
      if (done) return code + decoder.decode();
      code += decoder.decode(value, { stream: true });
      size += value.length;
    }
  } catch {
    throw refusal("This link is damaged, so its code was not opened. It may have been cut short: ask for it again.");
  }
  throw refusal(`This link has more than ${MOST_BYTES / 1000} kB of code, so it was not opened.`);
}
