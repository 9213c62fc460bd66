export const $ = (selector, within = document) => within.querySelector(selector);

// Strings among the children become text nodes, so nothing that a visitor types can become markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Puts a bitmap on a canvas, at its own size.
export function paint(canvas, bitmap) {
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  }
  const context = canvas.getContext("2d");
  context.globalCompositeOperation = "copy";
  context.drawImage(bitmap, 0, 0);
  bitmap.close();
  return canvas;
}

export const nextFrame = () => new Promise(requestAnimationFrame);
