export function duration(seconds) {
  if (seconds >= 1) return `${seconds.toFixed(1)} s`;
  return `${(1000 * seconds).toFixed(seconds < 0.001 ? 2 : seconds < 0.01 ? 1 : 0)} ms`;
}

export const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
export const percent = (share) => (share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
