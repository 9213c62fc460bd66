// The camera, in a <video>.
import { failure } from "./problems.js";

const REASONS = {
  NotAllowedError: "The camera was refused. Allow it in this site's settings, beside the address bar, and try again.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "The camera did not start. Another program may be using it.",
};

export async function openCamera() {
  if (!navigator.mediaDevices) throw failure("BadInput", "Browsers offer the camera only on HTTPS and on localhost.");
  try {
    return await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment", width: 640 } });
  } catch (error) {
    throw failure("BadInput", REASONS[error.name] ?? `The camera did not start: ${error.message}`);
  }
}

export function closeCamera(stream) {
  for (const track of stream.getTracks()) track.stop();
}

// The current frame, or null. A camera that has just started says that it is ready before it has one.
export const grabFrame = (video) =>
  createImageBitmap(video).catch((error) => (error.name === "InvalidStateError" ? null : Promise.reject(error)));
