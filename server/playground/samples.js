// The samples of each job: a photo that the server holds, and views of a room that ray_caster.js draws.
import { getFile } from "./requests.js";

const STILL = { width: 800, height: 560, focal: 760 };
const FRAME = { width: 600, height: 420, focal: 570 };
const FRAME_COUNT = 16;
const BASELINE = 0.28;
const MOST_WORKERS = 4;

const madeFiles = new WeakSet();

// A file that is not on the user's disk, and so must be saved before a curl command can send it.
export function madeFile(content, name) {
  const file = new File([content], name);
  madeFiles.add(file);
  return file;
}

export const isMadeFile = (file) => madeFiles.has(file);

// Keeps what `load` gives, unless it fails.
function once(load) {
  let kept = null;
  const forget = (error) => {
    kept = null;
    throw error;
  };
  return () => (kept ??= load().catch(forget));
}

// A view has a `name`, a camera's size and focal length, its `angle` around the room, and perhaps its
// `distance` and a `shift` to the right.
async function render(views) {
  const waiting = [...views.entries()];
  const files = [];
  const work = async () => {
    const worker = new Worker("ray_caster.js", { type: "module" });
    try {
      while (waiting.length) {
        const [index, view] = waiting.shift();
        const { data } = await new Promise((resolve, reject) => {
          Object.assign(worker, { onmessage: resolve, onerror: () => reject(new Error("The sample could not be drawn.")) });
          worker.postMessage(view);
        });
        files[index] = madeFile(data, view.name);
      }
    } finally {
      worker.terminate();
    }
  };
  await Promise.all(Array.from({ length: Math.min(views.length, navigator.hardwareConcurrency, MOST_WORKERS) }, work));
  return files;
}

// A camera of a Kalibr chain.
const cameraText = (name, { width, height, focal }) => `${name}:
  camera_model: pinhole
  intrinsics: [${focal}, ${focal}, ${(width - 1) / 2}, ${(height - 1) / 2}]
  distortion_model: radtan
  distortion_coeffs: [0, 0, 0, 0]
  resolution: [${width}, ${height}]
`;

const rocket = once(async () => madeFile(await getFile("rocket.jpg"), "rocket.jpg"));

const turnedRocket = once(async () => {
  const photo = await createImageBitmap(await rocket());
  const canvas = new OffscreenCanvas(photo.width, photo.height);
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: "#1b2230", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, photo.width, photo.height);
  context.translate(photo.width / 2, photo.height / 2);
  context.rotate(0.26);
  context.scale(0.76, 0.76);
  context.drawImage(photo, -photo.width / 2, -photo.height / 2);
  return madeFile(await canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 }), "rocket-turned.jpg");
});

const roomPair = once(() => render([
  { ...STILL, name: "room-left.jpg", angle: 0.5 },
  { ...STILL, name: "room-right.jpg", angle: 0.5, shift: BASELINE },
]));
const roomViews = once(() => render([
  { ...STILL, name: "room-a.jpg", angle: 0.42 },
  { ...STILL, name: "room-b.jpg", angle: 0.7, distance: 4.5 },
]));
const roomFrames = once(() => render(Array.from({ length: FRAME_COUNT }, (_, i) => (
  { ...FRAME, name: `room-${String(i).padStart(2, "0")}.jpg`, angle: 0.36 + 0.016 * i, distance: 5.1 - 0.025 * i }
))));

const PHOTO_CREDIT = "The photo is by SpaceX, and in the public domain.";
const ROOM_CREDIT = "Rendered in this page. Its unit is the metre.";

const RIG = {
  title: "Room, with its rig",
  credit: ROOM_CREDIT,
  async load() {
    const pose = `  T_cn_cnm1: [[1, 0, 0, ${-BASELINE}], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]\n`;
    const rig = madeFile(cameraText("cam0", STILL) + cameraText("cam1", STILL) + pose, "rig.yaml");
    return { photos: await roomPair(), calibration: [rig] };
  },
};

const loadRocket = async () => ({ photos: [await rocket()] });

export const SAMPLES = {
  corners: [
    { title: "Rocket", credit: PHOTO_CREDIT, load: loadRocket },
    { title: "Rocket, with SIFT", credit: PHOTO_CREDIT, load: loadRocket, settings: { detector: "sift", max_corners: 400 } },
    { title: "Room", credit: ROOM_CREDIT, load: async () => ({ photos: (await roomPair()).slice(0, 1) }) },
  ],
  match: [
    {
      title: "Room, from two places",
      credit: ROOM_CREDIT,
      settings: { detector: "sift", max_corners: 1000 },
      load: async () => ({ photos: await roomViews(), calibration: [madeFile(cameraText("cam0", STILL), "camera.yaml")] }),
    },
    {
      title: "Rocket, turned",
      credit: PHOTO_CREDIT,
      settings: { model: "homography" },
      load: async () => ({ photos: [await rocket(), await turnedRocket()] }),
    },
  ],
  track: [{ title: "A walk around the room", credit: ROOM_CREDIT, load: async () => ({ photos: await roomFrames() }) }],
  stereo: [RIG],
  depth: [RIG],
  cloud: [RIG],
};
