// What goes wrong, in words that say what to do next.
import { element } from "./dom.js";

export const failure = (name, message = "") => Object.assign(new Error(message), { name });

const EXPLANATIONS = {
  WebGLUnavailableError: () =>
    "This browser offers no WebGL2, which pywebgl needs to reach the GPU. Turn on hardware acceleration in its " +
    "settings, or use a current Chrome, Edge or Firefox, or Safari 17 or later.",
  NoWebGLInWorkers: () =>
    "This browser has WebGL2 in pages but not in workers, and this demo runs Python in a worker. " +
    "Use a current Chrome, Edge or Firefox, or Safari 17 or later.",
  ContextLostError: () =>
    "The browser took the GPU away (the WebGL context was lost), and everything on it is gone. Python has restarted.",
  BootError: (detail) => `Python could not start. Check your connection.\n${detail}`,
  Crash: (detail) => `Python crashed, and has restarted.\n${detail}`,
  DownloadError: (detail) => `A download failed. Check your connection.\n${detail}`,
  Stall: (names) => `Nothing has come for a while from ${names}. The page is still waiting: check your connection.`,
  NotKept: () => "This browser's storage is full or turned off, so your work will be gone when you leave. Copy what you need.",
  MemoryError: (detail) => `There is not enough memory. Stop frees what the other parts hold.\n${detail}`,
  BadInput: (detail) => detail,
};

export class Problem {
  constructor(box) {
    this.box = box;
  }

  show({ name, message }, retry = null) {
    const text = EXPLANATIONS[name]?.(message) ?? `${name}: ${message}`;
    const button = retry ? [element("button", { onclick: () => (this.clear(), retry()) }, "Try again")] : [];
    this.box.replaceChildren(element("p", {}, text), ...button);
    this.box.hidden = false;
    this.box.scrollIntoView({ block: "nearest" });
  }

  clear() {
    this.box.hidden = true;
  }
}
