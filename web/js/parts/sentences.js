// The search: ranks the visitor's sentences by their likeness to a question.
import { showBars } from "../bars.js";
import { isCached } from "../downloads.js";
import { count, duration } from "../format.js";
import { keepField } from "../kept.js";
import { keepLists, linesOf } from "../lists.js";
import { Part } from "../part.js";
import { failure } from "../problems.js";

const MODEL = {
  name: "MiniLM",
  paths: ["models/minilm-int8.onnx", "models/minilm-tokenizer.json"],
  size: 24e6,
  wheels: "onnx-wheels.json",
};
const [MOST_SENTENCES, MOST_CHARACTERS, SHOWN] = [200, 1000, 6];

export class Sentences extends Part {
  #query = this.$("[name=query]");
  #last = null; // the latest search, if it succeeded
  #asked = false;
  #loaded = false;

  constructor() {
    super("sentences", ["sentences.py"]);
    this.$("form").onsubmit = (event) => {
      event.preventDefault();
      this.#search();
    };
    this.$(".gate button").onclick = () => this.#search();
    const question = keepField(this.#query, "question");
    for (const chip of this.$(".chips").children) {
      chip.onclick = () => {
        question.value = this.#query.value = chip.textContent;
        this.#search();
      };
    }
    const [area, onOpen] = [this.$("textarea"), () => this.#loaded && this.#search()];
    area.onchange = onOpen;
    keepLists({ area, menu: this.$("[name=list]"), forget: this.$(".forget"), onOpen });
  }

  async enter() {
    if ((await isCached(MODEL.paths)) && !this.#asked) this.#search();
  }

  settled() {
    if (!this.#last) this.$(".bars").replaceChildren(); // they answered an earlier question
    this.$(".gate").hidden = this.#loaded;
  }

  profile(python) {
    return this.#last?.python === python ? python.profile("sentences.search", this.#last.args) : null;
  }

  #input() {
    const query = this.#query.value.trim().toWellFormed();
    const sentences = [...new Set(linesOf(this.$("textarea").value.toWellFormed()))];
    const refuse = (reason) => {
      throw failure("BadInput", reason);
    };
    if (!query) refuse("Type something to search for.");
    if (!sentences.length) refuse("Add some sentences to search, one on each line.");
    if (sentences.length > MOST_SENTENCES) refuse(`There are ${sentences.length} sentences, and the limit is ${MOST_SENTENCES}.`);
    if ([query, ...sentences].some((text) => text.length > MOST_CHARACTERS)) {
      refuse(`A line may have up to ${count(MOST_CHARACTERS, "character")}. Split the longer ones.`);
    }
    return [query, sentences];
  }

  #search() {
    this.#asked = true;
    this.run(async (python) => {
      this.#last = null;
      const args = this.#input();
      const sentences = args[1];
      this.$(".gate").hidden = true;
      await this.load(python, MODEL);
      this.#loaded = true;
      for await (const done of python.iterate("sentences.index", [sentences])) {
        this.say(`Reading sentence ${done + 1} of ${sentences.length}`, done / sentences.length);
      }
      this.say("Searching", true);
      const { cosines, seconds, draws } = await python.call("sentences.search", args);
      const rows = cosines.map((share, at) => ({ name: sentences[at], value: share.toFixed(2), share }));
      showBars(this.$(".bars"), rows.sort((a, b) => b.share - a.share).slice(0, SHOWN));
      this.#last = { python, args };
      this.say(`Searched in ${duration(seconds)}, with ${count(draws, "draw")}`);
    });
  }
}
