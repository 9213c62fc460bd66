// Transcription: takes a file or a recording, and lists what is said in it.
import { copyFrom } from "../clipboard.js";
import { element } from "../dom.js";
import { duration } from "../format.js";
import { HubPart } from "../hub.js";
import { Kept } from "../kept.js";
import { clock, RATE, record, samplesOf } from "../sound.js";

const MODEL = {
  title: "Whisper",
  name: "openai/whisper-tiny",
  commit: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
  size: 154e6,
};

const line = ({ timestamp, text }) =>
  element("li", {}, element("span", { className: "note" }, clock(timestamp[0])), element("p", { dir: "auto" }, text.trim()));

export class Speech extends HubPart {
  #kept = new Kept("transcript", 20);
  #sound = null; // the latest, which may be waiting for the model
  #recording = null;
  #turn = 0;

  constructor() {
    super("speech", MODEL);
    const picker = this.$("[type=file]");
    this.$(".choose").onclick = () => picker.click();
    picker.onchange = () => {
      const [file] = picker.files;
      picker.value = ""; // so that the same file can be chosen again
      if (file) this.#take(file, `“${file.name}”`);
    };
    this.$(".record").onclick = () => (this.#recording ? this.#recording.abort() : this.#record());
    this.$(".again").onclick = () => this.begin();
    this.$(".copy").onclick = async () => {
      this.$("textarea").value = this.#kept.value.chunks.map(({ text }) => text).join("").trim();
      this.$(".copied").textContent = (await copyFrom(this.$("textarea"))) ? "Copied" : "Copy the selected text";
    };
    this.#show();
  }

  leave() {
    this.#recording?.abort();
    this.$("audio").pause();
  }

  settled() {
    super.settled();
    this.$(".again").hidden = !this.loaded || !this.#sound || this.#sound.done;
  }

  async #record() {
    const button = this.$(".record");
    this.#recording = new AbortController();
    this.problem.clear();
    button.ariaPressed = "true";
    try {
      const file = await record(this.#recording.signal, (seconds) => (this.$(".elapsed").textContent = `${clock(seconds)} · press again to end`));
      if (file) this.#take(file, "The recording");
    } catch (error) {
      this.problem.show(error);
    }
    this.#recording = null;
    button.ariaPressed = "false";
    this.$(".elapsed").textContent = "";
  }

  async #take(file, name) {
    const [turn, player] = [++this.#turn, this.$("audio")];
    this.problem.clear();
    if (!this.busy) this.say("Reading the sound", true);
    try {
      const samples = await samplesOf(file, name);
      if (turn !== this.#turn) return;
      this.#sound = { name, samples, done: false };
    } catch (error) {
      if (!this.busy) this.say("");
      return this.problem.show(error);
    }
    URL.revokeObjectURL(player.src);
    Object.assign(player, { src: URL.createObjectURL(file), hidden: false });
    if (this.agreed()) this.begin();
  }

  begin() {
    if (!this.#sound) return super.begin();
    this.run(async (python) => {
      this.$(".again").hidden = true;
      await this.ready(python);
      if (!this.#sound.done) await this.#transcribe(python, this.#sound);
    });
  }

  async #transcribe(python, sound) {
    const [seconds, started] = [sound.samples.length / RATE, performance.now()];
    let shown = 0;
    const keep = (chunks, note = "") => {
      this.#kept.value = { name: sound.name, chunks, note };
      this.#show();
    };
    this.say("Listening", true);
    this.$(".length").textContent = clock(Math.round(seconds));
    this.$(".time").textContent = "–";
    let chunks;
    // A copy, since the worker takes it away and a retry needs it again.
    for await ({ chunks } of this.follow(python, "transcribe", [sound.samples.slice(), RATE])) {
      if (sound !== this.#sound) return; // another has its turn next
      if (chunks.length === shown) continue;
      shown = chunks.length;
      const [start, end] = chunks.at(-1).timestamp;
      const reached = Math.min(end ?? start, seconds);
      keep(chunks, `up to ${clock(reached)} of ${clock(seconds)}`);
      this.say(`Listening: ${clock(reached)} of ${clock(seconds)}`, reached / seconds);
    }
    sound.done = true;
    keep(chunks);
    this.$(".time").textContent = duration((performance.now() - started) / 1000);
    this.say(chunks.length ? "Transcribed" : "No words were heard");
  }

  #show() {
    const { name = "", chunks = [], note = "" } = this.#kept.value ?? {};
    this.$(".transcript").replaceChildren(...chunks.map(line));
    this.$(".heard").textContent = [name, note].filter(Boolean).join(", ");
    this.$(".language").textContent = chunks[0]?.language ?? "–";
    this.$(".copy").hidden = !chunks.length;
    this.$(".copied").textContent = "";
    this.$("textarea").hidden = true;
  }
}
