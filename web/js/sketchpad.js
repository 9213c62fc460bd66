// White ink on black, as MNIST has it.
import { $, element } from "./dom.js";
import { Kept } from "./kept.js";
import { onStrokes } from "./strokes.js";

// 28 × 28 grey levels on a canvas of that size.
export function showDigit(canvas, levels) {
  const image = new ImageData(28, 28);
  levels.forEach((level, at) => image.data.set([level, level, level, 255], 4 * at));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export class Sketchpad {
  #kept = new Kept("drawing", 1);

  constructor(surface, onChange) {
    this.canvas = $("canvas", surface);
    const side = this.canvas.width;
    const context = (this.context = this.canvas.getContext("2d", { willReadFrequently: true }));
    Object.assign(context, { strokeStyle: "white", lineWidth: side / 13, lineCap: "round" });
    context.fillRect(0, 0, side, side);
    const earlier = element("img", { onload: () => context.drawImage(earlier, 0, 0) });
    if (this.#kept.value) earlier.src = this.#kept.value;
    for (const end of ["lostpointercapture", "keyup"]) surface.addEventListener(end, () => this.#keep());
    onStrokes(surface, (from, to) => {
      context.beginPath();
      context.moveTo(from[0] * side, from[1] * side);
      context.lineTo(to[0] * side + 0.01, to[1] * side); // a line of no length would leave no dot
      context.stroke();
      onChange();
    });
  }

  #keep() {
    this.#kept.value = this.canvas.toDataURL();
  }

  clear() {
    this.context.fillRect(0, 0, this.canvas.width, this.canvas.height);
    this.#keep();
  }

  show(levels) {
    this.context.drawImage(showDigit(new OffscreenCanvas(28, 28), levels), 0, 0, this.canvas.width, this.canvas.height);
    this.#keep();
  }
}
