// Sound from a file or the microphone, as the samples that Whisper takes.
import { failure } from "./problems.js";

export const RATE = 16_000;
export const MOST_SECONDS = 600;
const MOST_BYTES = 400e6; // ten minutes of a studio's WAV
const MOST_BYTES_UNTIMED = 20e6; // of a file that does not state its length, as a recorder's may not
const SILENCE = 1e-3;

export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

// The length that a file states, if any. An hour would take gigabytes to decode just to be refused.
async function statedSeconds(file) {
  const audio = Object.assign(new Audio(), { preload: "metadata", src: URL.createObjectURL(file) });
  await new Promise((resolve) => {
    audio.onloadedmetadata = audio.onerror = resolve;
    setTimeout(resolve, 3000); // iOS may load nothing until it is played
  });
  URL.revokeObjectURL(audio.src);
  return audio.duration;
}

// One channel at RATE. `name` is for messages.
export async function samplesOf(file, name) {
  const refuse = (reason) => {
    throw failure("BadInput", `${name} ${reason}`);
  };
  const advice = `The limit is ${MOST_SECONDS / 60} minutes: cut it into shorter pieces.`;
  const checkLength = (seconds) => seconds > MOST_SECONDS + 2 && refuse(`lasts ${clock(seconds)}. ${advice}`);
  if (!file.size) refuse("is empty.");
  const seconds = await statedSeconds(file);
  if (Number.isFinite(seconds)) checkLength(seconds);
  if (file.size > (seconds === Infinity ? MOST_BYTES_UNTIMED : MOST_BYTES)) refuse(`is too large, at ${Math.round(file.size / 1e6)} MB. ${advice}`);
  let sound;
  try {
    sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await file.arrayBuffer());
  } catch {
    refuse("has no sound that this browser can read. Try a WAV, MP3, M4A, Ogg or FLAC file.");
  }
  checkLength(sound.duration);
  const samples = new Float32Array(sound.length);
  for (let channel = 0; channel < sound.numberOfChannels; channel++) {
    sound.getChannelData(channel).forEach((level, at) => (samples[at] += level / sound.numberOfChannels));
  }
  // Whisper makes up words for silence.
  if (!samples.some((level) => Math.abs(level) > SILENCE)) refuse("is silent.");
  return samples;
}

const REASONS = {
  NotAllowedError: "The microphone was refused. Allow it in this site's settings, beside the address bar, and try again.",
  NotFoundError: "This device has no microphone.",
  NotReadableError: "The microphone did not start. Another program may be using it.",
};

// Records until `signal` aborts, the time is up or the microphone goes away, and then lets go of it.
export async function record(signal, onSeconds) {
  if (!navigator.mediaDevices) throw failure("BadInput", "Browsers offer the microphone only on HTTPS and on localhost.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    throw failure("BadInput", REASONS[error.name] ?? `The microphone did not start: ${error.message}`);
  });
  let timer;
  try {
    if (signal.aborted) return null;
    const [recorder, pieces, started] = [new MediaRecorder(stream), [], performance.now()];
    recorder.ondataavailable = ({ data }) => pieces.push(data);
    signal.addEventListener("abort", () => recorder.stop());
    timer = setInterval(() => {
      const seconds = (performance.now() - started) / 1000;
      if (seconds < MOST_SECONDS) onSeconds(seconds);
      else recorder.stop();
    }, 200);
    recorder.start();
    await new Promise((resolve) => (recorder.onstop = resolve));
    return new Blob(pieces, { type: pieces[0]?.type });
  } finally {
    clearInterval(timer);
    for (const track of stream.getTracks()) track.stop();
  }
}
