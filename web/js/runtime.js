// Keeps one Python alive, and shows its state in the header.
import { $ } from "./dom.js";
import { megabytes } from "./format.js";
import { failure, Problem } from "./problems.js";
import { Python } from "./python.js";

const problem = new Problem($("#page-problem"));
let current = null;

// WebKit hides the renderer's name. Only llvmpipe is known to cut loops short.
export const isSoftware = ({ renderer, cuts_loops }) => cuts_loops || /swiftshader|llvmpipe|softpipe|software|basic render/i.test(renderer);

function showState(state, text) {
  $("#runtime").dataset.state = state;
  $("#runtime").textContent = text;
  delete $("#runtime").dataset.received;
}

function hasWebGL2(canvas) {
  let gl;
  try {
    gl = canvas().getContext("webgl2");
  } catch {} // Safari 16 has no OffscreenCanvas, or one that has not heard of WebGL
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return Boolean(gl);
}

async function boot() {
  problem.clear();
  if (!hasWebGL2(() => new OffscreenCanvas(1, 1))) {
    showState("failed", "No WebGL2");
    $("#stop").disabled = true;
    const onlyInPages = hasWebGL2(() => document.createElement("canvas"));
    return problem.show(failure(onlyInPages ? "NoWebGLInWorkers" : "WebGLUnavailableError"), () => location.reload());
  }
  let received = 0;
  const python = (current = new Python((bytes) => ($("#runtime").dataset.received = megabytes((received += bytes)))));
  showState("starting", "Starting Python");
  try {
    const device = await python.ready;
    showState("ready", "Python is ready");
    $("#version").textContent = device.version;
    $("#renderer").textContent = device.renderer;
    $("#software").hidden = !isSoftware(device);
    python.signal.addEventListener("abort", boot);
    dispatchEvent(new Event("pythonready"));
  } catch (error) {
    if (error.name === "Stopped") return boot();
    python.stop(failure("Unavailable"));
    current = null;
    showState("failed", "Python did not start");
    const known = error.name === "WebGLUnavailableError";
    problem.show(known ? error : failure("BootError", error.message), boot);
  }
}

// The Python that is alive now. It may still be starting: await its `ready`.
export function livePython() {
  if (!current) throw failure("Unavailable");
  return current;
}

$("#stop").onclick = () => (current ? current.stop(failure("Stopped")) : boot());
boot();
