// The digit classifier: follows its training, and has it read the sketchpad as it learns.
import { lossCurve } from "../curve.js";
import { element } from "../dom.js";
import { duration, percent } from "../format.js";
import { keepField, Kept } from "../kept.js";
import { Part } from "../part.js";
import { showDigit, Sketchpad } from "../sketchpad.js";

const DATA = { name: "the digits", paths: ["models/mnist-5k.zlib"], size: 1e6 };
const STEPS_BETWEEN_SNAPSHOTS = 50;

export class Digits extends Part {
  #plot = lossCurve(this.$(".curve"));
  #pad = new Sketchpad(this.$(".surface"), () => this.#read());
  #learner = null; // the Python that has a network
  #kept = new Kept("network", 1); // its weights and figures, which outlast Python and the page
  #training = null;

  constructor() {
    super("digits", ["digits.py"]);
    keepField(this.$("[name=steps]"), "steps");
    this.$(".train").onclick = ({ detail: clicks }) => {
      if (!this.#training) this.run((python) => this.#train(python));
      else if (clicks < 2) this.#training.abort();
    };
    this.$(".clear").onclick = () => {
      this.#pad.clear();
      this.#read();
    };
    this.$(".sample").onclick = () => this.run((python) => this.#showTestDigit(python), "sample");
    this.#showReading(null);
    this.#showProgress(this.#kept.value);
    this.say(this.#outcome);
  }

  enter() {
    this.#read();
  }

  profile(python) {
    return this.#learner === python ? python.profile("digits.chances", [new Uint8Array(784)]) : null;
  }

  get #outcome() {
    if (!this.#kept.value) return "";
    const { losses, steps } = this.#kept.value;
    return losses.length === steps ? "Trained. Now draw a digit." : `Stopped at step ${losses.length} of ${steps}`;
  }

  async #train(python) {
    const progress = { steps: Number(this.$("[name=steps]").value), losses: [] };
    const { signal } = (this.#training = new AbortController());
    this.$(".train").textContent = "Stop training";
    try {
      await this.load(python, DATA);
      if (signal.aborted) return this.say("Stopped");
      this.say("Compiling shaders", true);
      this.#showProgress(progress);
      this.#learner = null;
      for await (const { losses, seconds } of python.iterate("digits.train", [progress.steps])) {
        this.#learner = python;
        Object.assign(progress, { losses: [...progress.losses, ...losses], seconds });
        const last = signal.aborted;
        if (last || progress.losses.length % STEPS_BETWEEN_SNAPSHOTS === 0) {
          this.#kept.value = { ...Object.assign(progress, await python.call("digits.snapshot")) };
        }
        this.#showProgress(progress);
        this.say("Training", progress.losses.length / progress.steps);
        this.#read();
        if (last) break;
      }
      this.say(this.#outcome);
    } catch (error) {
      this.#learner = null; // the last snapshot is what is left
      this.#showProgress(this.#kept.value);
      throw error;
    } finally {
      this.#training = null;
      this.$(".train").textContent = "Train";
    }
  }

  #showProgress({ steps, losses, seconds, accuracy } = { steps: 300, losses: [] }) {
    const recent = losses.slice(-10);
    this.#plot(losses, steps);
    this.$(".step").textContent = losses.length || "–";
    this.$(".loss").textContent = recent.length ? (recent.reduce((a, b) => a + b) / recent.length).toFixed(3) : "–";
    this.$(".time").textContent = seconds ? duration(seconds) : "–";
    this.$(".accuracy").textContent = accuracy === undefined ? "–" : percent(accuracy);
  }

  async #showTestDigit(python) {
    await this.load(python, DATA);
    if (!this.#training) this.say(this.#outcome);
    this.#pad.show(await python.call("digits.test_digit"));
    this.#read();
  }

  #read() {
    const alive = this.#learner?.signal.aborted === false;
    if (!alive && (this.#training || !this.#kept.value)) return this.#showReading(null, "Train the network first");
    this.run(async (python) => {
      if (this.#learner !== python) {
        await this.prepare(python);
        if (this.#training) return; // a new network is on its way
        await python.call("digits.restore", [this.#kept.value.weights]);
        this.#learner = python;
        if (!this.#training) this.say(this.#outcome);
      }
      this.#showReading(await python.call("digits.read", [await createImageBitmap(this.#pad.canvas)]));
    }, "read");
  }

  #showReading(reading, otherwise = "Draw a digit") {
    const scores = reading?.scores ?? Array(10).fill(0);
    const best = reading ? scores.indexOf(Math.max(...scores)) : -1;
    this.$(".guess").textContent = reading ? best : "?";
    this.$(".sure").textContent = reading ? `${percent(scores[best])} sure` : otherwise;
    showDigit(this.$(".seen"), reading?.pixels ?? new Uint8Array(784));
    const column = (share, digit) =>
      element("li", { className: digit === best ? "best" : "", title: percent(share), style: `--share: ${share}` }, `${digit}`);
    this.$(".columns").replaceChildren(...scores.map(column));
  }
}
