// Uses the demo from a page around it, for browsers that no driver reaches. stock_visitor.py calls these.
const frame = document.body.appendChild(document.createElement("iframe"));
frame.style = "position: fixed; inset: 0; width: 100%; height: 100%; border: 0";
const errors = [];

const all = (selector) => [...frame.contentDocument.querySelectorAll(selector)];
const shown = (selector) => all(selector).filter((element) => element.getClientRects().length);

function one(selector) {
  const [element] = shown(selector);
  if (!element || element.disabled) throw new Error(`there is no ${selector} to use`);
  return element;
}

export async function go(address) {
  await new Promise((resolve) => Object.assign(frame, { onload: resolve, src: address }));
  frame.contentWindow.addEventListener("error", ({ message }) => errors.push(message));
  frame.contentWindow.addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
}

export const click = (selector) => one(selector).click();
export const texts = (selector) => shown(selector).map((element) => element.textContent);
export const problems = () => [...errors, ...texts("[role=alert]")];
export const values = (selector) => shown(selector).map((element) => element.value);
export const shares = (selector) => shown(selector).map((element) => Number(element.style.getPropertyValue("--share")));

export function choose(selector, value) {
  const field = Object.assign(one(selector), { value });
  for (const type of ["input", "change"]) field.dispatchEvent(new frame.contentWindow.Event(type, { bubbles: true }));
}

export async function writeCode(selector, insert) {
  const { EditorView } = await frame.contentWindow.eval("import('@codemirror/view')");
  const view = EditorView.findFromDOM(one(selector));
  view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, userEvent: "input.paste" });
}

export function key(selector, name) {
  one(selector).dispatchEvent(new frame.contentWindow.KeyboardEvent("keydown", { key: name, bubbles: true }));
}

export function pixels(selector) {
  const canvas = one(selector);
  return [canvas.height, [...canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data]];
}
