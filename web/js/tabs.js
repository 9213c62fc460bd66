// A row of tabs, which the arrow keys move along.
import { element } from "./dom.js";

export function tabs(list, names, onChoose) {
  const buttons = names.map((name, at) => element("button", { role: "tab", onclick: () => choose(at) }, name));
  function choose(chosen) {
    buttons.forEach((button, at) => {
      Object.assign(button, { ariaSelected: String(at === chosen), tabIndex: at === chosen ? 0 : -1 });
    });
    onChoose(names[chosen]);
  }
  list.replaceChildren(...buttons);
  list.onkeydown = ({ key, target }) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!move) return;
    const at = (buttons.indexOf(target) + move + buttons.length) % buttons.length;
    buttons[at].focus();
    choose(at);
  };
  choose(0);
}
