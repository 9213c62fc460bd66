// The banner that names the downloads that have fallen silent. It goes when they move again.
import { $ } from "./dom.js";
import { failure, Problem } from "./problems.js";

export const PATIENCE = Number(document.documentElement.dataset.patience); // seconds
const problem = new Problem($("#stalled"));
const stalls = new Set();

function show() {
  if (!stalls.size) return problem.clear();
  const names = [...stalls].map(({ url }) => url.replace(new URL(".", document.baseURI), ""));
  problem.show(failure("Stall", names.join(", ")), () => [...stalls].forEach(({ again }) => again()));
}

// Gives a function that takes the report back.
export function reportStall(url, again) {
  const stall = { url, again };
  stalls.add(stall);
  show();
  return () => stalls.delete(stall) && show();
}
