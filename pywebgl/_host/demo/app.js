// The page: it hands photos to the worker, where Python runs, and shows what comes back.
import { showSources } from "./sources.js";

const $ = (id) => document.getElementById(id);
const samples = [...$("samples").children];

let worker = null;
let idle = false; // the worker is ready for a photo
let waiting = null; // the newest photo that it has not been given yet
let lastChoice = 0;

function showStatus(text, fraction) {
  $("status").textContent = text;
  $("result").ariaBusy = "true";
  $("progress").hidden = false;
  if (fraction === undefined) $("progress").removeAttribute("value");
  else $("progress").value = fraction;
}

function showFinished(text) {
  $("status").textContent = text;
  $("result").ariaBusy = "false";
  $("progress").hidden = true;
}

function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = false;
  $("problem").scrollIntoView({ block: "nearest" });
}

function showResult({ labels, milliseconds, draws, gpu_bytes }) {
  const rows = labels.map(([names, probability]) => {
    const row = $("label").content.cloneNode(true);
    Object.assign(row.querySelector(".name"), { textContent: names.split(",")[0], title: names });
    row.querySelector(".percent").textContent = probability < 0.001 ? "<0.1%" : `${(100 * probability).toFixed(1)}%`;
    row.querySelector(".bar span").style.width = `${100 * probability}%`;
    return row;
  });
  $("labels").replaceChildren(...rows);
  $("time").textContent = milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
  $("draws").textContent = draws;
  $("memory").textContent = `${Math.round(gpu_bytes / 1e6)} MB`;
  showFinished(`Best guess: ${labels[0][0].split(",")[0]}`);
}

function stop(explanation) {
  worker?.terminate();
  worker = null;
  idle = false;
  showFinished("Not running");
  showProblem(explanation);
}

function sendWaitingPhoto() {
  if (!idle || !waiting) return;
  showStatus("Running");
  worker.postMessage(waiting, [waiting]);
  [idle, waiting] = [false, null];
}

// `file` may be a promise. Of several choices in flight, only the last counts.
async function choose(file, name, button = null) {
  const choice = ++lastChoice;
  let bitmap;
  try {
    file = await file;
    bitmap = await createImageBitmap(file, { premultiplyAlpha: "none" });
  } catch {
    if (worker) showProblem(`“${name}” is not an image that this browser can read. Try a JPEG, PNG or WebP file.`);
    return;
  }
  if (choice !== lastChoice) return bitmap.close();
  if (worker) $("problem").hidden = true;
  URL.revokeObjectURL($("photo").src);
  Object.assign($("photo"), { src: URL.createObjectURL(file), hidden: false });
  $("photo-name").textContent = name;
  for (const sample of samples) sample.ariaPressed = String(sample === button);
  waiting?.close();
  waiting = bitmap;
  sendWaitingPhoto();
}

const chooseFile = (file) => file && choose(file, file.name);

function chooseSample(button) {
  const name = button.dataset.sample;
  choose(fetch(`samples/${name}`).then((response) => response.blob()), name, button);
}

// A photo that arrived in the meantime makes the answer out of date.
function whenAnswered(show) {
  idle = true;
  if (waiting) sendWaitingPhoto();
  else show();
}

const handlers = {
  progress: ({ text, fraction }) => showStatus(text, fraction),
  python: ({ files }) => showSources($("python"), $("python-choice"), "python", Object.entries(files)),
  ready({ renderer, shaders }) {
    $("renderer").textContent = renderer;
    $("software").hidden = !/swiftshader|llvmpipe|software|basic render/i.test(renderer);
    const named = shaders.map((source, i) => [`${i + 1} of ${shaders.length}`, source]);
    showSources($("glsl"), $("glsl-choice"), "glsl", named);
    whenAnswered(() => showFinished("Ready"));
  },
  result: (result) => whenAnswered(() => showResult(result)),
  failed: ({ message }) =>
    whenAnswered(() => {
      $("labels").replaceChildren();
      showFinished("Failed");
      showProblem(`This photo could not be named.\n${message}`);
    }),
  noWebGL: () =>
    stop(
      "This browser offers no WebGL2, which pywebgl needs to reach the GPU. Turn on hardware acceleration in its " +
        "settings, or use a current Chrome, Edge or Firefox, or Safari 17 or later.",
    ),
  fatal: ({ message }) => stop(`The demo could not start. Reload the page to try again.\n${message}`),
};

for (const button of samples) button.onclick = () => chooseSample(button);
$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  chooseFile(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
};
document.onpaste = (event) => chooseFile(event.clipboardData.files[0]);
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  chooseFile(event.dataTransfer.files[0]);
};

worker = new Worker("worker.js", { type: "module" });
worker.onmessage = ({ data }) => handlers[data.kind](data);
worker.onerror = (event) => handlers.fatal({ message: event.message ?? "Its script did not load." });
chooseSample(samples[0]);
