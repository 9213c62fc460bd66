// The visitor's lists of sentences: keeps what the text area holds, and offers the other kept lists in a menu.
import { count } from "./format.js";
import { Kept } from "./kept.js";

export const linesOf = (text) => text.split(/[\n\v\u2028\u2029]/).map((line) => line.trim()).filter(Boolean);

export function keepLists({ area, menu, forget, onOpen }) {
  const [kept, example] = [new Kept("sentences"), area.defaultValue];
  const title = (text) => `${count(linesOf(text).length, "line")}: ${(linesOf(text)[0] ?? "").slice(0, 60)}`;
  let offered;

  function offer() {
    const others = kept.versions.map(({ value }) => value).filter((text) => text.trim());
    offered = [...new Set([example, ...others, area.value])];
    menu.replaceChildren(...offered.map((text) => new Option(text === example ? "The example" : title(text))));
    menu.selectedIndex = offered.indexOf(area.value);
    menu.parentElement.hidden = offered.length === 1;
    forget.disabled = area.value === example;
  }

  function open(text) {
    kept.open((area.value = text));
    offer();
    onOpen();
  }

  area.value = kept.value ?? example;
  // What replaces the whole text is a new list, and the old one stays in the menu.
  area.onbeforeinput = () => {
    if (area.selectionEnd - area.selectionStart === area.value.length) kept.branch();
  };
  area.oninput = () => {
    kept.value = area.value;
    offer();
  };
  menu.onchange = () => open(offered[menu.selectedIndex]);
  forget.onclick = () => {
    if (!confirm("Remove this list from this browser?")) return;
    kept.forget(area.value);
    open(example);
  };
  addEventListener("storage", ({ key }) => key?.startsWith(kept.name) && offer());
  offer();
}
