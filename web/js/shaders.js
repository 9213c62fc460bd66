// The GLSL of the kernels that `pw.profile()` saw, slowest first.
import { $ } from "./dom.js";
import { viewer } from "./editor.js";
import { count, duration } from "./format.js";

export class Shaders {
  constructor(panel) {
    panel.append($("#shaders-template").content.cloneNode(true));
    this.panel = panel;
    this.view = viewer($(".source", panel), "glsl", "GLSL source");
  }

  say(text) {
    $(".empty", this.panel).textContent = text;
    this.panel.classList.remove("filled");
  }

  show(kernels) {
    if (!kernels.length) return this.say("No shader ran. Arrays are lazy: print or show one to compute it.");
    const choice = $("select", this.panel);
    const title = ({ name, shape, draws, seconds }) =>
      [`${name} ${shape.join("×")}`, count(draws, "draw"), ...(seconds >= 0 ? [duration(seconds)] : [])].join(" · ");
    choice.replaceChildren(...kernels.map((kernel) => new Option(title(kernel))));
    choice.onchange = () => this.view(kernels[choice.selectedIndex].glsl);
    $(".total", this.panel).textContent = count(kernels.length, "kernel");
    this.panel.classList.add("filled");
    choice.onchange();
  }
}
