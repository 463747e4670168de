// Tells photos, masks and calibrations apart, for files that come without a place. Whether a file is
// sound is the server's to say.
import { partsOf, post } from "./requests.js";

const HEAD_BYTES = 65536;
const LEAST_CALIBRATION_NUMBERS = 4;
const MASK_NAME = /(?<![a-z])masks?(?![a-z])/i;
const MOST_INSPECTED_PICTURES = 3;

// One character for each byte.
async function headOf(file) {
  const bytes = await file.slice(0, HEAD_BYTES).arrayBuffer().catch(() => []);
  return Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join("");
}

const lookupMaps = new WeakSet();

// For files that have been through sortFiles().
export const isLookupMap = (file) => lookupMaps.has(file);

async function isCalibration(file) {
  const head = await headOf(file);
  if (file.type.startsWith("image/") || /^(P[1-7]\s+[#\d]|%PDF)/.test(head)) return false;
  const isNpz = head.startsWith("PK") && head.includes(".npy");
  // COLMAP's cameras.bin opens with a count of 64 bits, an id and a model's number.
  const isColmap = /^(?!\0\0\0)[^]{3}\0{5}[^]{4}[\0-\x3f]\0{3}/.test(head);
  if (head.startsWith("\x93NUMPY")) lookupMaps.add(file);
  if (isNpz || isColmap || isLookupMap(file)) return true;
  const text = /^(\xff\xfe|\xfe\xff)/.test(head) ? head.replaceAll("\0", "") : head;
  return !text.includes("\0") && text.match(/\d+/g)?.length >= LEAST_CALIBRATION_NUMBERS;
}

const inspections = new WeakMap();

// The server decodes the file, since browsers read neither PGM nor all 16 bits of a PNG.
async function inspect(file) {
  if (inspections.has(file)) return inspections.get(file);
  try {
    const { blob } = await post({ route: "image", query: "format=pnm&range=auto", parts: [["image", file]] });
    const samples = new Uint8Array(await blob.arrayBuffer());
    let greys = 0;
    for (let i = 0; i < samples.length; i++) greys += samples[i] > 2 && samples[i] < 253;
    inspections.set(file, { size: samples.length, isBlackAndWhite: greys < 0.05 * samples.length });
  } catch (error) {
    if (!error.isOfInput) return {};
    inspections.set(file, { isRefused: true });
  }
  return inspections.get(file);
}

export const isRefused = async (file) => Boolean((await inspect(file)).isRefused);

// A black and white picture may be a chessboard, so it is a mask only by its name, or beside a photo
// of its own size.
async function isMask(file, pictures, held) {
  const isNamed = MASK_NAME.test(file.name);
  if (isNamed && file.type !== "image/jpeg") return !(await isRefused(file));
  const others = [...pictures, ...held.slice(0, 2)].filter((other) => other !== file);
  if (!isNamed && (pictures.length > MOST_INSPECTED_PICTURES || !others.length)) return false;
  const { size, isBlackAndWhite } = await inspect(file);
  if (!isBlackAndWhite) return false;
  return isNamed || (await Promise.all(others.map(inspect))).some((other) => other.size === size && !other.isBlackAndWhite);
}

// What is no calibration and no mask counts as a photo, so that the server says what is wrong with it.
export async function sortFiles(files, heldPhotos) {
  const sorted = { photos: [], mask: [], calibration: [] };
  const pictures = [];
  for (const file of files) ((await isCalibration(file)) ? sorted.calibration : pictures).push(file);
  for (const file of pictures) ((await isMask(file, pictures, heldPhotos)) ? sorted.mask : sorted.photos).push(file);
  return sorted;
}

export function isRig(calibration, leftPhoto) {
  const parts = [["image", leftPhoto], ...partsOf("camera", calibration)];
  return post({ route: "image", query: "view=left&format=jpeg", parts }).then(() => true, () => false);
}
