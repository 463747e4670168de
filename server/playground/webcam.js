// The webcam, as a source of frames.
import { make } from "./dom.js";
import { madeFile } from "./samples.js";

const CAUSES = {
  NotAllowedError: "The browser was not allowed to use the webcam. Allow it in this site's settings, and try again.",
  NotFoundError: "The browser found no webcam.",
  NotReadableError: "The webcam could not be started. Another program may be using it.",
};

const video = make("video", { muted: true, playsInline: true });
let attempt = null;

export const webcam = {
  isOn: false,

  // From the request for it, through the browser's question, until it is stopped.
  get isWanted() {
    return attempt !== null;
  },

  async *frames() {
    const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
    for (let number = 0; this.isOn; number++) {
      canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
      const blob = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.9 });
      // Two names in turn tell a request's frames apart.
      yield madeFile(blob, `webcam-${number % 2}.jpg`);
    }
  },
};

const release = (stream) => stream?.getTracks().forEach((track) => track.stop());

export function stopWebcam() {
  attempt = null;
  webcam.isOn = false;
  release(video.srcObject);
  video.srcObject = null;
}

// Calls `onChange` once the webcam runs, and with an error if it cannot start or if it ends by itself.
// The user may take long to allow it, so nothing waits for that.
export async function startWebcam(onChange) {
  const own = (attempt = {});
  const fail = ({ name, message }) => {
    if (attempt !== own) return;
    stopWebcam();
    onChange(new Error(CAUSES[name] ?? message));
  };
  try {
    if (!isSecureContext)
      throw new Error("Browsers give the webcam only to pages on HTTPS or localhost. Open this one that way.");
    const stream = await navigator.mediaDevices.getUserMedia({ video: { width: 640, height: 480, facingMode: "environment" } });
    if (attempt !== own) return release(stream);
    stream.getVideoTracks()[0].onended = () => fail(new Error("The webcam was disconnected."));
    video.srcObject = stream;
    await video.play();
    webcam.isOn = attempt === own;
    onChange();
  } catch (error) {
    fail(error);
  }
}
