// The classifier: hands photos and camera frames to Python, and shows their labels.
import { showBars } from "../bars.js";
import { closeCamera, grabFrame, openCamera } from "../camera.js";
import { nextFrame, paint } from "../dom.js";
import { fetchBlob, isCached } from "../downloads.js";
import { duration, megabytes, percent } from "../format.js";
import { Part } from "../part.js";
import { readPicture } from "../pictures.js";
import { failure } from "../problems.js";

const MODEL = {
  name: "ResNet-18",
  paths: ["models/resnet18.safetensors", "models/labels.json"],
  size: 47e6,
};

export class Photos extends Part {
  #samples = [...this.$(".samples").children];
  #video = this.$("video");
  #photo = this.$(".photo");
  #lastChoice = 0; // of several choices in flight, only the last counts
  #shown = 0; // counts the choices that came into view
  #loaded = null; // the Python that has the model
  #chooseAgain = () => this.#chooseSample(this.#samples[0]);
  #tryAgain = null;

  constructor() {
    super("photos", ["photos.py", "resnet.py"]);
    for (const button of this.#samples) button.onclick = () => this.#chooseSample(button);
    this.$(".gate button").onclick = () => this.#chooseAgain();
    this.$(".camera").onclick = () => (this.#video.srcObject ? this.#endCamera() : this.#startCamera());
    this.$(".choose").onclick = () => this.$("[type=file]").click();
    this.$("[type=file]").onchange = ({ target }) => {
      this.#chooseFile(target.files[0]);
      target.value = ""; // so that the same file can be chosen again
    };
    this.#acceptDrops();
  }

  async enter() {
    if (!this.#lastChoice) this.problem.clear(); // it can only be about the samples
    this.#showSamples();
    if ((await isCached(MODEL.paths)) && !this.#lastChoice) this.#chooseAgain();
  }

  leave() {
    this.#endCamera();
  }

  retry() {
    this.#tryAgain();
  }

  settled() {
    this.#endCamera();
    this.$(".gate").hidden = this.#loaded?.signal.aborted === false || this.$(".bars").children.length > 0;
  }

  async profile(python) {
    return this.#loaded === python ? python.profile("photos.classify", [await createImageBitmap(this.#photo)]) : null;
  }

  #acceptDrops() {
    const dragging = (on) => this.section.classList.toggle("dragging", on);
    const withFiles = (handle) => (event) => {
      if (!this.visible || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      handle(event.dataTransfer.files[0]);
    };
    document.addEventListener("dragover", withFiles(() => dragging(true)));
    document.addEventListener("dragleave", () => dragging(false));
    document.addEventListener("drop", withFiles((file) => (dragging(false), this.#chooseFile(file))));
    document.addEventListener("paste", (event) => this.visible && this.#chooseFile(event.clipboardData.files[0]));
  }

  // Each comes once, for its button and for the classifier. The first stands in the frame until a choice is made.
  async #showSamples() {
    const show = async (button, at) => {
      const [thumbnail, file] = [button.firstElementChild, await fetchBlob(`samples/${button.value}`)];
      thumbnail.src ||= URL.createObjectURL(file);
      const picture = at === 0 && !this.#shown && (await readPicture(file));
      if (picture && !this.#shown) paint(this.#photo, picture);
    };
    await Promise.all(this.#samples.map(show)).catch((error) => this.problem.show(error, () => this.#showSamples()));
  }

  #chooseFile(file) {
    if (file) this.#choose(() => file, file.name);
  }

  #chooseSample(button) {
    this.#choose(() => fetchBlob(`samples/${button.value}`), button.value, button);
  }

  async #choose(fetchFile, name, button = null) {
    const choice = ++this.#lastChoice;
    const again = () => this.#choose(fetchFile, name, button);
    this.say("Reading the picture", true);
    let file, picture;
    try {
      picture = await readPicture((file = await fetchFile()));
    } catch (error) {
      if (choice !== this.#lastChoice) return;
      this.say("");
      const advice = `“${name}” is not a picture that this browser can read. Try a JPEG, PNG, WebP or SVG file.`;
      return file ? this.problem.show(failure("BadInput", advice)) : this.problem.show(error, again);
    }
    if (choice !== this.#lastChoice) return;
    this.#chooseAgain = this.#tryAgain = again;
    this.#endCamera();
    paint(this.#photo, picture);
    const shown = this.#showChoice(name, button);
    this.run(async (python) => {
      await this.#load(python);
      if (this.#shown !== shown) return;
      this.say("Running", true);
      const result = await python.call("photos.classify", [await createImageBitmap(this.#photo)]);
      if (this.#shown !== shown) return;
      this.#showResult(result);
      this.say(`Best guess: ${result.labels[0][0].split(",")[0]}`);
    });
  }

  #showChoice(name, button = null) {
    this.problem.clear();
    this.$(".caption").textContent = name;
    this.$(".gate").hidden = true;
    this.$(".bars").replaceChildren();
    for (const sample of this.#samples) sample.ariaPressed = String(sample === button);
    return ++this.#shown;
  }

  async #load(python) {
    this.$(".gate").hidden = true;
    await this.load(python, MODEL);
    if (this.#loaded === python) return;
    this.say("Compiling shaders", true);
    await python.call("photos.warm_up");
    this.#loaded = python;
  }

  async #startCamera() {
    const choice = ++this.#lastChoice;
    let stream;
    try {
      stream = await openCamera();
    } catch (error) {
      return this.problem.show(error);
    }
    if (choice !== this.#lastChoice || !this.visible) return closeCamera(stream);
    Object.assign(this.#video, { srcObject: stream, hidden: false });
    this.$(".camera").ariaPressed = "true";
    this.#showChoice("Camera");
    this.#tryAgain = () => this.#startCamera();
    stream.getVideoTracks()[0].onended = () => this.#endCamera();
    this.run((python) => this.#watch(python, stream));
  }

  async #watch(python, stream) {
    const isOn = () => this.#video.srcObject === stream;
    await this.#load(python);
    for (this.say("Waiting for the camera"); isOn(); await nextFrame()) {
      const frame = await grabFrame(this.#video);
      if (!frame) continue;
      this.say("Watching the camera");
      const still = await createImageBitmap(frame);
      const result = await python.call("photos.classify", [frame]);
      if (!isOn()) break;
      paint(this.#photo, still); // behind the video, until the camera is turned off
      this.#showResult(result);
    }
    this.say("The camera is off");
  }

  #endCamera() {
    if (!this.#video.srcObject) return;
    closeCamera(this.#video.srcObject);
    Object.assign(this.#video, { srcObject: null, hidden: true });
    this.$(".camera").ariaPressed = "false";
    this.$(".caption").textContent = this.$(".bars").children.length ? "The camera's last view" : "";
  }

  #showResult({ labels, seconds, draws, gpuBytes }) {
    const row = ([title, share]) => ({ name: title.split(",")[0], title, value: percent(share), share });
    showBars(this.$(".bars"), labels.map(row));
    this.$(".time").textContent = duration(seconds);
    this.$(".draws").textContent = draws;
    this.$(".memory").textContent = megabytes(gpuBytes);
  }
}
