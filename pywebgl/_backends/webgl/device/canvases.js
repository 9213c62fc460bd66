// Opens a context on a new canvas: an OffscreenCanvas, or an element where only that has one of this kind.
// WebKitGTK and Safari 16 are such browsers. Returns the context, or why there is none.
(kind, width, height, options) => {
  const makers = [
    globalThis.OffscreenCanvas && (() => new OffscreenCanvas(width, height)),
    globalThis.document && (() => Object.assign(document.createElement("canvas"), { width, height })),
  ];
  let detail = "";
  for (const make of makers.filter(Boolean)) {
    const canvas = make();
    canvas.addEventListener("webglcontextcreationerror", (event) => (detail = ` (${event.statusMessage})`));
    try {
      const context = canvas.getContext(kind, options);
      if (context) return context;
    } catch (error) {
      detail = ` (${error.message})`; // an OffscreenCanvas throws for a kind that it has not heard of
    }
  }
  const refusal = `the browser gave no ${kind.replace("webgl", "WebGL")} context`;
  if (globalThis.document) return refusal + detail;
  const advice = "Some browsers, such as Safari 16 and GNOME Web, have it only if Python runs on the page's main thread";
  return `${refusal} in this worker${detail}. ${advice}`;
}
