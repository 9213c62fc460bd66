// The simulation: asks Python for one frame after another.
import { nextFrame, paint } from "../dom.js";
import { Part } from "../part.js";
import { isSoftware } from "../runtime.js";
import { onStrokes } from "../strokes.js";

export class Fluid extends Part {
  #playing = false;
  #resume = !matchMedia("(prefers-reduced-motion)").matches;
  #pointer = null; // y, x, dy, dx since the last frame
  #filled = null; // the Python whose tank is set up
  #detailChosen = false;

  constructor() {
    super("fluid", ["fluid.py"]);
    this.$(".play").onclick = () => (this.#playing ? this.#setPlaying(false) : this.#play());
    this.$(".clear").onclick = () => this.#restart();
    this.$("[name=detail]").onchange = () => {
      this.#detailChosen = true;
      this.#restart();
    };
    onStrokes(this.$(".surface"), ([fromX, fromY], [x, y]) => {
      const [, , dy, dx] = this.#pointer ?? [0, 0, 0, 0];
      this.#pointer = [y, x, dy + y - fromY, dx + x - fromX];
      this.#play();
    });
    this.say("Paused");
  }

  enter() {
    if (this.#resume) this.#play();
  }

  leave() {
    this.#resume = this.#playing;
    this.#setPlaying(false);
  }

  profile(python) {
    return this.#filled === python ? python.profile("fluid.frame", this.#settings()) : null;
  }

  #restart() {
    this.#filled = null;
    this.#play();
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
    this.#setPlaying(true);
    this.run((python) => this.#animate(python));
  }

  retry() {
    this.#play();
  }

  async #animate(python) {
    await this.prepare(python);
    const detail = this.$("[name=detail]");
    if (!this.#detailChosen && isSoftware((await python.ready).renderer)) detail.selectedIndex = 0;
    let [frames, since] = [0, 0];
    while (this.#playing) {
      if (this.#filled !== python) {
        this.#filled = python;
        this.say("Compiling shaders", true);
        await python.call("fluid.reset", [Number(detail.value)]);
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
