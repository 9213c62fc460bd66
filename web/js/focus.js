// When the control that has the keyboard's focus is hidden, disabled or removed, the focus moves on.
const CONTROLS = "a[href], button, input, select, textarea, [contenteditable=true], [tabindex]";

let focused = null;
let around = []; // its ancestors, the nearest first: a removed control no longer knows them
let byKeyboard = false;
let due = 0;

const usable = (node) => !node.disabled && node.getClientRects().length > 0;

// A finger's tap must not end in a text field, which would raise the screen's keyboard.
const suits = (node) => node.tabIndex >= 0 && usable(node) && (byKeyboard || !node.matches(":read-write"));

// The next control of the same card, or else the last one before. A part that was left gives way to its successor.
function successor() {
  const place = [focused, ...around].find((node) => node.isConnected);
  const follows = (node) => place.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;
  for (const scope of around.filter((node) => node.matches("section, aside, .workspace, main, body"))) {
    const controls = [...scope.querySelectorAll(CONTROLS)].filter(suits);
    if (controls.length) return scope.matches(".workspace") ? controls[0] : (controls.find(follows) ?? controls.at(-1));
  }
}

document.addEventListener("focusin", ({ target }) => {
  [focused, around, byKeyboard] = [target, [], target.matches(":focus-visible")];
  for (let node = target.parentElement; node; node = node.parentElement) around.push(node);
});
document.addEventListener("pointerdown", ({ target }) => focused?.contains(target) || (focused = null));

function moveOn() {
  due = 0;
  if (!focused || usable(focused) || ![focused, document.body].includes(document.activeElement)) return;
  successor()?.focus({ preventScroll: !byKeyboard });
}

// Once for a frame, because `usable` lays the page out, and a program may print thousands of times a second.
new MutationObserver(() => (due ||= requestAnimationFrame(moveOn))).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ["hidden", "disabled", "class"],
});
