// The digit classifier: follows its training, and has it read the sketchpad as it learns.
import { lossCurve } from "../curve.js";
import { element } from "../dom.js";
import { duration, percent } from "../format.js";
import { Part } from "../part.js";
import { showDigit, Sketchpad } from "../sketchpad.js";

const DATA = { name: "the digits", paths: ["models/mnist-5k.zlib"], size: 1e6 };

export class Digits extends Part {
  #plot = lossCurve(this.$(".curve"));
  #pad = new Sketchpad(this.$(".surface"), () => this.#read());
  #learner = null; // the Python that has a network

  constructor() {
    super("digits", ["digits.py"]);
    this.$(".train").onclick = () => this.#training || this.run((python) => this.#train(python));
    this.$(".clear").onclick = () => {
      this.#pad.clear();
      this.#read();
    };
    this.$(".sample").onclick = () => this.run((python) => this.#showTestDigit(python), "sample");
    this.#showReading(null);
  }

  profile(python) {
    return this.#learner === python ? python.profile("digits.accuracy", []) : null;
  }

  get #training() {
    return this.$(".train").ariaDisabled === "true";
  }

  async #train(python) {
    const [steps, losses] = [Number(this.$("[name=steps]").value), []];
    this.$(".train").ariaDisabled = "true";
    try {
      await this.load(python, DATA);
      this.say("Compiling shaders", true);
      this.#plot(losses, steps);
      this.$(".accuracy").textContent = "–";
      for await (const report of python.iterate("digits.train", [steps])) {
        this.#learner = python;
        losses.push(...report.losses);
        this.#plot(losses, steps);
        this.#showReport(report, losses.length);
        this.say("Training", losses.length / steps);
        this.#read();
      }
      this.say("Trained. Now draw a digit.");
    } finally {
      this.$(".train").ariaDisabled = "false";
    }
  }

  #showReport({ losses, seconds, accuracy }, step) {
    this.$(".step").textContent = step;
    this.$(".loss").textContent = (losses.reduce((a, b) => a + b) / losses.length).toFixed(3);
    this.$(".time").textContent = duration(seconds);
    if (accuracy !== undefined) this.$(".accuracy").textContent = percent(accuracy);
  }

  async #showTestDigit(python) {
    await this.load(python, DATA);
    if (!this.#training) this.say("");
    this.#pad.show(await python.call("digits.test_digit"));
    this.#read();
  }

  #read() {
    if (this.#learner?.signal.aborted !== false) return this.#showReading(null, "Train the network first");
    this.run(async (python) => {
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
