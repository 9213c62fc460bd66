// A visitor's work, kept in the browser. Values are whatever JSON can hold.
// Each tab has a version of its own, and never writes over another's. A new tab starts from the newest.
import { $ } from "./dom.js";
import { failure, Problem } from "./problems.js";

const problem = new Problem($("#not-kept"));
const unsaved = new Set();

// Even naming a storage throws where the browser forbids it.
function read(storage, key) {
  try {
    return JSON.parse(globalThis[storage].getItem(key));
  } catch {
    return null;
  }
}

export class Kept {
  #own; // this tab's version: { key, time, value }. One that was only opened has no key yet.

  // Beyond `most` versions, the oldest are forgotten.
  constructor(name, most = Infinity) {
    [this.name, this.most] = [`pywebgl-kept-${name}`, most];
    this.#own = read("sessionStorage", this.name) ?? { value: this.versions[0]?.value };
  }

  // Undefined, if nothing was ever kept.
  get value() {
    return this.#own.value;
  }

  set value(value) {
    if (JSON.stringify(value) === JSON.stringify(this.value)) return;
    // A duplicated tab inherits the key, and the time then shows whether the other has written since.
    const mine = this.#own.key && read("localStorage", this.#own.key)?.time === this.#own.time;
    const key = mine ? this.#own.key : `${this.name}:${Math.random().toString(36).slice(2)}`;
    this.#own = { key, time: Math.max(Date.now(), (this.#own.time ?? 0) + 1), value };
    this.#write(() => {
      localStorage.setItem(key, JSON.stringify(this.#own));
      if (!mine) for (const old of this.versions.slice(this.most)) localStorage.removeItem(old.key);
    });
  }

  // Leaves this tab's version as it is, and turns to `value`. The next change starts a new version.
  open(value) {
    this.#own = { value };
    this.#write(() => {});
  }

  // Those of all tabs, the newest first.
  get versions() {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(`${this.name}:`));
      return keys.map((key) => read("localStorage", key)).filter(Boolean).sort((a, b) => b.time - a.time);
    } catch {
      return [];
    }
  }

  // Removes every version that has this value.
  forget(value) {
    for (const version of this.versions) {
      if (JSON.stringify(version.value) === JSON.stringify(value)) localStorage.removeItem(version.key);
    }
  }

  #write(shared) {
    try {
      sessionStorage.setItem(this.name, JSON.stringify(this.#own));
      shared();
      unsaved.delete(this);
    } catch {
      unsaved.add(this);
    }
    if (!unsaved.size) problem.clear();
    else if (problem.box.hidden) problem.show(failure("NotKept"));
  }
}

// Keeps what a small field or a setting holds. Code that sets it sends an "input" event.
export function keepField(field, name) {
  const [kept, property] = [new Kept(name, 1), field.type === "checkbox" ? "checked" : "value"];
  const offered = !field.options || [...field.options].some(({ value }) => value === kept.value);
  if (kept.value !== undefined && offered) field[property] = kept.value;
  field.addEventListener("input", () => (kept.value = field[property]));
  return kept;
}
