// Strokes on an element, by pointer or by the arrow keys. Places are [x, y], as shares of its size.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.04;

// The keys move a pen, which CSS shows at --x and --y. With Shift it moves without touching.
export function onStrokes(surface, stroke) {
  let [last, pen] = [null, [0.5, 0.5]];
  function place({ clientX, clientY }) {
    const { x, y, width, height } = surface.getBoundingClientRect();
    return [(clientX - x) / width, (clientY - y) / height];
  }
  surface.onpointerdown = (event) => {
    if (!event.isPrimary || event.button) return;
    surface.setPointerCapture(event.pointerId);
    stroke((last = place(event)), last);
  };
  surface.onpointermove = (event) => last && event.isPrimary && stroke(last, (last = place(event)));
  surface.onlostpointercapture = () => (last = null);
  surface.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow || event.altKey || event.metaKey) return;
    event.preventDefault();
    const from = pen;
    pen = pen.map((at, axis) => Math.min(0.98, Math.max(0.02, at + KEY_STEP * arrow[axis])));
    surface.style.cssText = `--x: ${pen[0]}; --y: ${pen[1]}`;
    if (!event.shiftKey) stroke(from, pen);
  };
}
