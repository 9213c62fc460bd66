// The self-test's report, as text for a bug report.
import { count, duration } from "./format.js";
import { isSoftware } from "./runtime.js";

const LIMITS = ["MAX_TEXTURE_SIZE", "MAX_ARRAY_TEXTURE_LAYERS", "MAX_DRAW_BUFFERS", "MAX_TEXTURE_IMAGE_UNITS", "MAX_FRAGMENT_UNIFORM_VECTORS"];

// What the page can learn by itself, and so also when Python does not start.
export function deviceOfThePage() {
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) return { renderer: "no WebGL2" };
  const device = {
    renderer: gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER),
    limits: Object.fromEntries(LIMITS.map((name) => [name, gl.getParameter(gl[name])])),
    extensions: gl.getSupportedExtensions()?.join(" "),
  };
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return device;
}

export function speedUp({ gpu, cpu }) {
  const ratio = cpu.median / gpu.median;
  return `${ratio < 0.1 ? ratio.toPrecision(1) : ratio.toFixed(ratio < 100 ? 1 : 0)}×`;
}

export function summary({ names, rows, ending }) {
  const failed = rows.filter((row) => !row.passed).length;
  const faults = failed ? `, and ${failed} failed` : "";
  if (!names.length) return "No test ran";
  if (ending || rows.length < names.length) return `${rows.length} of ${count(names.length, "test")} ran${faults}`;
  return failed ? `${failed} of ${count(rows.length, "test")} failed` : `All ${rows.length} tests passed`;
}

const spread = ({ median, runs }) => `${duration(median)} (${duration(Math.min(...runs))} to ${duration(Math.max(...runs))} in ${runs.length} runs)`;
const listed = (value) => (value instanceof Object ? Object.entries(value).map(([name, x]) => `${name} ${JSON.stringify(x)}`.replaceAll('"', "")).join(", ") : value);
const fact = ([name, value]) => `${name[0].toUpperCase()}${name.slice(1).replaceAll("_", " ")}: ${listed(value)}`;

function rowLine(row) {
  const line = `${row.passed ? "pass" : "FAIL"}  ${row.name}: ${row.detail.replaceAll("\n", "\n      ")}`;
  if (!row.gpu) return line;
  const first = `${count(row.draws, "draw")}, first call ${duration(row.first)}`;
  return `${line}\n      GPU ${spread(row.gpu)}, NumPy ${spread(row.cpu)}, ${speedUp(row)}; ${first}`;
}

// `ending` says why the tests broke off.
export function reportOf(test) {
  const { device, names, rows, ending } = test;
  const facts = { ...device, browser: navigator.userAgent, cores: navigator.hardwareConcurrency };
  const left = names.slice(rows.length);
  return [
    summary(test),
    ...(ending ? [ending] : []),
    "",
    ...(isSoftware(device) ? ["This is a software renderer, not a GPU."] : []),
    ...Object.entries(facts).map(fact),
    "",
    ...rows.map(rowLine),
    ...left.map((name, at) => `${at ? "not run" : "unfinished"}  ${name}`),
    "",
  ].join("\n");
}
