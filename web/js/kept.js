// A visitor's work, kept in the browser. Values are whatever JSON can hold.
// A tab goes on with the version that it opened, and a new tab opens the newest. If two tabs change one version,
// each ends with its own.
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
  #own; // this tab's version: { key, time, value }. It is `borrowed` until this tab changes it, and may have no key yet.

  // Beyond `most` versions, the oldest are forgotten.
  constructor(name, most = Infinity) {
    [this.name, this.most] = [`pywebgl-kept-${name}`, most];
    const last = read("sessionStorage", this.name);
    this.#own = last?.borrowed ? { ...last, ...read("localStorage", last.key) } : (last ?? { ...this.versions[0], borrowed: true });
    this.#rescue();
    addEventListener("storage", ({ key }) => key === this.#own.key && this.#rescue());
  }

  // Another tab has gone on with what this one wrote, so that needs a place of its own.
  #rescue() {
    if (this.#own.borrowed || !(read("localStorage", this.#own.key)?.time > this.#own.time)) return;
    this.#own.key = this.#newKey();
    this.#write(() => localStorage.setItem(this.#own.key, JSON.stringify(this.#own)));
  }

  #newKey() {
    return `${this.name}:${Math.random().toString(36).slice(2)}`;
  }

  get isBorrowed() {
    return Boolean(this.#own.borrowed);
  }

  // Undefined, if nothing was ever kept.
  get value() {
    return this.#own.value;
  }

  set value(value) {
    if (JSON.stringify(value) === JSON.stringify(this.value)) return;
    // The time shows whether another tab has written since.
    const mine = this.#own.key && read("localStorage", this.#own.key)?.time === this.#own.time;
    const key = mine ? this.#own.key : this.#newKey();
    this.#own = { key, time: Math.max(Date.now(), (this.#own.time ?? 0) + 1), value };
    this.#write(() => {
      localStorage.setItem(key, JSON.stringify(this.#own));
      if (!mine) for (const old of this.versions.slice(this.most)) localStorage.removeItem(old.key);
    });
  }

  // Leaves this tab's version as it is, and turns to `value`, and to its version if it has one.
  open(value) {
    this.#own = { ...this.#versionsOf(value)[0], value, borrowed: true };
    this.#write(() => {});
  }

  // The next change starts a new version.
  branch() {
    this.#own = { value: this.value };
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
    for (const { key } of this.#versionsOf(value)) localStorage.removeItem(key);
  }

  #versionsOf(value) {
    return this.versions.filter((version) => JSON.stringify(version.value) === JSON.stringify(value));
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
