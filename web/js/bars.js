// A ranked list, with a bar for each row.
import { element } from "./dom.js";

export function showBars(list, rows) {
  const item = ({ name, title = "", value, share }) =>
    element(
      "li",
      {},
      element("bdi", { className: "name", title }, name),
      element("span", { className: "value" }, value),
      element("span", { className: "bar", style: `--share: ${Math.max(0, share)}` }),
    );
  list.replaceChildren(...rows.map(item));
}
