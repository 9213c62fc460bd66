// Blocking calls to the host. A request and its answer are each a line of JSON, then any raw bytes.
const LARGE_BYTES = 1 << 16;
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

export function joined(pieces) {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  pieces.reduce((at, piece) => (whole.set(piece, at), at + piece.length), 0);
  return whole;
}

// The method's result: a value, or bytes. An OSError is thrown as an Error with a `code` such as "ENOENT".
export function callHost(service, call, data = new Uint8Array()) {
  const request = new XMLHttpRequest();
  request.open("POST", new URL(service, import.meta.url), false);
  request.responseType = "arraybuffer";
  const pieces = [encoder.encode(`${JSON.stringify(call)}\n`), data];
  // Chromium reports a request's body to Playwright, slowly, unless it is a blob.
  request.send(data.length > LARGE_BYTES ? new Blob(pieces) : joined(pieces));
  const bytes = new Uint8Array(request.response);
  const end = bytes.indexOf(10);
  const answer = JSON.parse(decoder.decode(bytes.subarray(0, end)));
  if (answer.code) throw Object.assign(new Error(answer.code), answer);
  return "value" in answer ? answer.value : bytes.subarray(end + 1);
}
