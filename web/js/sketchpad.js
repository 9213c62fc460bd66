// White ink on black, as MNIST has it.
import { $ } from "./dom.js";
import { onStrokes } from "./strokes.js";

// 28 × 28 grey levels on a canvas of that size.
export function showDigit(canvas, levels) {
  const image = new ImageData(28, 28);
  levels.forEach((level, at) => image.data.set([level, level, level, 255], 4 * at));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export class Sketchpad {
  constructor(surface, onChange) {
    this.canvas = $("canvas", surface);
    const side = this.canvas.width;
    const context = (this.context = this.canvas.getContext("2d"));
    Object.assign(context, { strokeStyle: "white", lineWidth: side / 13, lineCap: "round" });
    this.clear();
    onStrokes(surface, (from, to) => {
      context.beginPath();
      context.moveTo(from[0] * side, from[1] * side);
      context.lineTo(to[0] * side + 0.01, to[1] * side); // a line of no length would leave no dot
      context.stroke();
      onChange();
    });
  }

  clear() {
    this.context.fillRect(0, 0, this.canvas.width, this.canvas.height);
  }

  show(levels) {
    this.context.drawImage(showDigit(new OffscreenCanvas(28, 28), levels), 0, 0, this.canvas.width, this.canvas.height);
  }
}
