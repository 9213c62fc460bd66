// The chat: shows each answer as it is written, and keeps the conversation.
import { element } from "../dom.js";
import { count, duration } from "../format.js";
import { HubPart } from "../hub.js";
import { keepField, Kept } from "../kept.js";
import { failure } from "../problems.js";

const MODEL = {
  title: "SmolLM2",
  name: "HuggingFaceTB/SmolLM2-135M-Instruct",
  commit: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
  size: 271e6,
};
const MOST_CHARACTERS = 20_000; // more cannot fit, and would only keep the tokenizer busy

// What the model writes is never taken for markup.
function bubble({ role, content, note }) {
  const speaker = element("b", { className: "speaker" }, role === "user" ? "You" : MODEL.title);
  const notes = note ? [element("span", { className: "note" }, note)] : [];
  return element("li", { className: role }, speaker, element("p", { dir: "auto" }, content), ...notes);
}

export class Chat extends HubPart {
  #log = this.$(".messages");
  #field = this.$("textarea");
  #kept = new Kept("chat", 20);
  #answering = false;
  #forgotten = null; // the conversation that "New chat" ended, until the next one begins

  constructor() {
    super("chat", MODEL);
    keepField(this.#field, "chat-message");
    this.$("form").onsubmit = (event) => {
      event.preventDefault();
      this.#send();
    };
    this.#field.onkeydown = (event) => {
      // Safari ends a composition before the Enter that confirms it, and marks that key by its code alone.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      this.#send();
    };
    for (const chip of this.$(".chips").children) {
      chip.onclick = () => {
        this.#type(this.#field.value.trim() ? `${this.#field.value} ${chip.textContent}` : chip.textContent);
        this.#field.focus();
      };
    }
    this.$(".anew").onclick = () => {
      const messages = this.#messages;
      this.#kept.value = this.#forgotten ?? [];
      this.#forgotten = this.#forgotten ? null : messages;
      this.#showAll();
    };
    this.#showAll();
  }

  get #messages() {
    return this.#kept.value ?? [];
  }

  enter() {
    this.#log.scrollTop = this.#log.scrollHeight;
    return super.enter();
  }

  #type(text) {
    this.#field.value = text;
    this.#field.dispatchEvent(new Event("input"));
  }

  #showAll() {
    this.#log.replaceChildren(...this.#messages.map(bubble));
    this.#log.ariaBusy = String(this.#answering);
    this.$(".chips").hidden = this.#messages.length > 0;
    this.$(".anew").hidden = this.#answering || !(this.#messages.length || this.#forgotten);
    this.$(".anew").textContent = this.#forgotten ? "Bring it back" : "New chat";
    this.#log.scrollTop = this.#log.scrollHeight;
  }

  #send() {
    if (this.#answering || !this.#field.value.trim() || !this.agreed()) return;
    let asked = false;
    this.run(async (python) => {
      this.#answering = true;
      try {
        await this.ready(python);
        // The message leaves its field only once it is sure to be answered. A retry answers it again.
        asked ||= await this.#ask(python);
        if (asked) await this.#answer(python);
        else this.say("Ready");
      } finally {
        this.#answering = false;
        this.#showAll();
      }
    });
  }

  async #ask(python) {
    const typed = this.#field.value;
    const question = { role: "user", content: typed.trim().toWellFormed() };
    if (!question.content) return false;
    if (typed.length > MOST_CHARACTERS || (await python.call("chat.fit", [[question]])) === undefined) {
      throw failure("BadInput", "This message is too long for the model, which reads about 1,200 words at most. Shorten it.");
    }
    this.#forgotten = null;
    this.#kept.value = [...this.#messages, question];
    if (this.#field.value.startsWith(typed)) this.#type(this.#field.value.slice(typed.length));
    return true;
  }

  async #answer(python) {
    const before = this.#messages.slice(0, this.#messages.findLastIndex(({ role }) => role === "user") + 1);
    if (!before.length) return this.say("Ready");
    const prompt = before.filter(({ content }) => content).map(({ role, content }) => ({ role, content }));
    const first = await python.call("chat.fit", [prompt]);
    const unread = first ? [`The model no longer sees the first ${count(first, "message")}.`] : [];
    const keep = (content, ...notes) => (this.#kept.value = [...before, { role: "assistant", content, note: [...notes, ...unread].join(" ") }]);
    const started = performance.now();
    let state = null;
    keep("", "Stopped."); // the note is hidden while the answer grows, and true if it never ends
    this.#showAll();
    this.say("Reading", true);
    for (const figure of this.section.querySelectorAll("dd")) figure.textContent = "–";
    for await (const next of this.follow(python, "answer", [prompt.slice(first)])) {
      if (next.tokens && !state?.tokens) this.$(".first").textContent = duration((performance.now() - started) / 1000 - next.seconds);
      if (next.text !== state?.text) keep(next.text, "Stopped.");
      if (next.tokens) this.#showProgress(next);
      state = next;
    }
    keep(state.text, ...(state.full ? [`Cut off at ${count(state.tokens, "token")}.`] : []));
    this.say("Answered");
  }

  #showProgress({ text, tokens, seconds }) {
    const [log, paragraph] = [this.#log, this.#log.lastElementChild.querySelector("p")];
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    if (text.length > paragraph.textContent.length) paragraph.append(text.slice(paragraph.textContent.length));
    if (atEnd) log.scrollTop = log.scrollHeight;
    this.$(".tokens").textContent = tokens;
    if (seconds) this.$(".speed").textContent = ((tokens - 1) / seconds).toFixed(1);
    this.say("Writing", true);
  }
}
