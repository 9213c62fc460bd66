export const loadScript = (src) =>
  new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })),
  );

export const fetchBytes = async (url) => (await fetch(url)).arrayBuffer();

export const byName = (arrays, make) => Object.fromEntries(arrays.map((array) => [array.name, make(array)]));

export function requireOps(steps, ops) {
  for (const [, op] of steps) if (!ops[op]) throw new Error(`Unsupported: ${op}`);
}
