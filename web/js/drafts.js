// The programs that a visitor has written in the playground.
import { Kept } from "./kept.js";

const SINGLE = "pywebgl-playground"; // the key of a site's one draft, from before there were several

function single() {
  try {
    return localStorage.getItem(SINGLE);
  } catch {
    return null;
  }
}

export class Drafts {
  #kept = new Kept("playground");
  #refused = new Set(); // the texts that storage would not take, which last only for this visit

  constructor() {
    this.#check(this.#kept.value);
    addEventListener("beforeunload", (event) => this.#refused.size && event.preventDefault());
  }

  #check(text) {
    if (text && !this.#stored().some(({ value }) => value === text)) this.#refused.add(text);
  }

  // The draft that this tab had open last, or else the newest.
  get text() {
    return this.#kept.value || this.list()[0]?.value;
  }

  #stored() {
    return [...this.#kept.versions, { value: single() }];
  }

  // Each has a `value`, and most have a `time`. The newest is first.
  list() {
    const all = [...this.#stored(), { value: this.#kept.value }, ...Array.from(this.#refused, (value) => ({ value }))];
    return all.filter(({ value }, at) => value && all.findIndex((other) => other.value === value) === at);
  }

  // Turns to a draft, or with "" to a new one.
  open(text) {
    if (text !== this.#kept.value) this.#kept.open(text);
    return text;
  }

  // A text that `replaces` the whole of a draft which was only opened is another program.
  save(text, replaces) {
    if (replaces && this.#kept.isBorrowed) this.#kept.branch();
    this.#refused.delete(this.#kept.value);
    this.#kept.value = text;
    this.#check(text);
  }

  // Deletes the open draft.
  delete() {
    const text = this.#kept.value;
    this.#kept.open("");
    this.#kept.forget(text);
    this.#refused.delete(text);
    if (single() === text) localStorage.removeItem(SINGLE);
  }
}
