// Calls to the server. A request is {route, query, parts}, and a part is [name, file].

// The parameters that change what the detector sees, and so the picture that is shown.
export const PICTURE_PARAMETERS = [
  "orientation", "range", "filter", "equalize", "clip_limit", "tiles", "camera", "camera_id", "view", "undistort",
];

export const access = { key: "" };

// Besides its message, an error may have the `type` of the server's problem, `isOfInput` if the files or
// parameters are at fault, and the `photo` that is to blame.
function refusal(status, { type = "", detail }) {
  const error = new Error(`${detail} (HTTP ${status})`);
  return Object.assign(error, { type: type.replace("urn:cornerd:", ""), isOfInput: [400, 404, 413, 415, 422].includes(status) });
}

// Addresses are relative to the page, which may stand behind a proxy's prefix.
export function address(path, query = "") {
  const url = new URL(path, location.origin + location.pathname);
  url.search = query;
  return url.href;
}

async function send(url, options) {
  try {
    const headers = access.key ? { Authorization: `Bearer ${access.key}` } : {};
    const reply = await fetch(url, { ...options, headers });
    const blob = await reply.blob();
    if (reply.ok) return { blob, headers: reply.headers };
    // A proxy's own refusal is not JSON.
    const isOurs = blob.type.startsWith("application/problem+json");
    throw refusal(reply.status, isOurs ? JSON.parse(await blob.text()) : { detail: reply.statusText || "Refused" });
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new Error(`The server did not answer: ${error.message}`);
  }
}

export const getFile = async (path) => (await send(address(path))).blob;
export const getJson = async (path) => JSON.parse(await (await getFile(path)).text());

// Browsers join repeated headers with commas, which a warning's detail has too.
const warningsOf = (headers) => headers.get("Cornerd-Warning")?.split(/, (?=[a-z]+(?:-[a-z]+)+: )/) ?? [];

// To fetch(), a folder or a file that has changed on the disk looks like a failure of the network.
async function checkReadable(name, file) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    const error = new Error(`${file.name} cannot be read. It is a folder, or has changed since it was chosen.`);
    throw Object.assign(error, { isOfInput: true, photo: name === "image" ? file : null });
  });
}

export async function post(request, signal) {
  await Promise.all(request.parts.map((part) => checkReadable(...part)));
  const body = new FormData();
  for (const [name, file] of request.parts) body.append(name, file);
  const url = address(`v1/${request.route}`, request.query);
  const { blob, headers } = await send(url, { method: "POST", body, signal });
  const json = blob.type.startsWith("application/json") ? JSON.parse(await blob.text()) : null;
  const warnings = json?.warnings?.map(({ type, detail }) => `${type}: ${detail}`) ?? warningsOf(headers);
  return { request, blob, json, warnings, timing: headers.get("Server-Timing") ?? "" };
}

export const partsOf = (name, files) => files.map((file) => [name, file]);

export const changed = (query, changes) => new URLSearchParams({ ...Object.fromEntries(query), ...changes });

// The pictures of the last pair and its mask, so that moving a slider costs one request.
const KEPT_PICTURES = 3;
let pictures = [];

// The server's own picture is in the frame of the corners, also for files that browsers cannot show.
export async function pictureOf(file, calibration, settings, signal) {
  const shown = [...settings].filter(([name]) => PICTURE_PARAMETERS.includes(name));
  const query = changed(shown, { format: "jpeg", color: true });
  const key = [file, String(query), ...calibration];
  const isWanted = (kept) => kept.key.length === key.length && kept.key.every((item, i) => item === key[i]);
  let found = pictures.find(isWanted);
  if (!found) {
    const parts = [["image", file], ...partsOf("camera", calibration)];
    const { blob } = await post({ route: "image", query, parts }, signal).catch((error) => {
      const isToBlame = error.type?.endsWith("-image") || (error.type === "too-large" && !calibration.length) || !file.size;
      if (isToBlame && error.isOfInput && error.type) Object.assign(error, { message: `${file.name}: ${error.message}`, photo: file });
      throw error;
    });
    found = { key, picture: await createImageBitmap(blob) };
  }
  pictures = [found, ...pictures.filter((kept) => kept !== found)].slice(0, KEPT_PICTURES);
  return found.picture;
}

// White where the mask allows corners, however faint it is there.
export const maskPictureOf = ([mask], signal) => mask && pictureOf(mask, [], [["range", "0,1"]], signal);
