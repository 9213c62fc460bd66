// The simulation: asks Python for one frame after another.
import { nextFrame, paint } from "../dom.js";
import { keepField } from "../kept.js";
import { Part } from "../part.js";
import { isSoftware } from "../runtime.js";
import { onStrokes } from "../strokes.js";

export class Fluid extends Part {
  #playing = false;
  #resume = !matchMedia("(prefers-reduced-motion)").matches;
  #pointer = null; // y, x, dy, dx since the last frame
  #filled = null; // the Python whose tank is set up
  #cleared = false;
  #detail = keepField(this.$("[name=detail]"), "fluid-detail");

  constructor() {
    super("fluid", ["fluid.py"]);
    for (const name of ["flowing", "swirl", "fade"]) keepField(this.$(`[name=${name}]`), `fluid-${name}`);
    this.$(".play").onclick = () => (this.#playing ? this.#setPlaying((this.#resume = false)) : this.#play());
    this.$(".clear").onclick = () => this.#refill(true);
    this.$("[name=detail]").onchange = () => this.#refill(false);
    onStrokes(this.$(".surface"), ([fromX, fromY], [x, y]) => {
      const [, , dy, dx] = this.#pointer ?? [0, 0, 0, 0];
      this.#pointer = [y, x, dy + y - fromY, dx + x - fromX];
      this.#play();
    });
    this.say("Paused");
  }

  enter() {
    if (this.#resume) this.#play();
    else if (!this.#filled) this.#refill(this.#cleared);
  }

  leave() {
    this.#resume = this.#playing;
    this.#setPlaying(false);
  }

  profile(python) {
    return this.#filled === python ? python.profile("fluid.frame", this.#settings()) : null;
  }

  // Paused water stays paused. Unless it was cleared, it shows a still picture.
  #refill(cleared) {
    [this.#filled, this.#cleared] = [null, cleared];
    if (!this.#playing) this.run((python) => this.#animate(python));
  }

  #setPlaying(playing) {
    this.#playing = playing;
    this.$(".play").textContent = playing ? "Pause" : "Play";
  }

  #settings() {
    const [flowing, swirl, fade] = ["flowing", "swirl", "fade"].map((name) => this.$(`[name=${name}]`));
    const pointer = this.#pointer;
    this.#pointer = null;
    return [pointer, flowing.checked, swirl.valueAsNumber, fade.valueAsNumber];
  }

  #play() {
    if (this.#playing) return;
    this.#setPlaying((this.#resume = true));
    this.run((python) => this.#animate(python));
  }

  retry() {
    this.#filled = null;
    this.enter();
  }

  async #animate(python) {
    await this.prepare(python);
    const detail = this.$("[name=detail]");
    if (!this.#detail.value && isSoftware(await python.ready)) detail.selectedIndex = 0;
    let [frames, since] = [0, 0];
    while (this.#playing || (this.visible && this.#filled !== python)) {
      if (this.#filled !== python) {
        this.#filled = python;
        this.say("Compiling shaders", true);
        const inked = !this.#playing && !this.#cleared;
        paint(this.$("canvas"), await python.call("fluid.reset", [Number(detail.value), inked]));
        if (!this.#playing) this.$(".surface").classList.add("live");
        continue;
      }
      const asked = performance.now();
      paint(this.$("canvas"), await python.call("fluid.frame", this.#settings()));
      this.$(".surface").classList.add("live");
      this.say("Running");
      // At most about 60 steps a second, so that it flows at one speed on faster screens too.
      do await nextFrame();
      while (performance.now() - asked < 14);
      const now = performance.now();
      if (!since) since = now;
      else if (++frames && now - since > 500) {
        const rate = (1000 * frames) / (now - since);
        this.$(".rate").textContent = `${rate.toFixed(rate < 10 ? 1 : 0)} frames/s`;
        [frames, since] = [0, now];
      }
    }
    this.say("Paused");
  }

  settled() {
    this.#setPlaying(false);
    this.$(".rate").textContent = "";
  }
}
