// The files that the page holds, their slots, and the ways in which they come: by drop, paste or dialog.
import { $, button, counted, make } from "./dom.js";
import { isRefused, sortFiles } from "./file_kinds.js";
import { isMadeFile } from "./samples.js";

// Each is a list of files. One of the first two photos may be missing.
export const inputs = { photos: [], mask: [], calibration: [] };

export const setInputs = (given) => Object.assign(inputs, { photos: [], mask: [], calibration: [] }, given);

const byName = (a, b) => a.name.localeCompare(b.name, "en", { numeric: true });

// A lone photo takes the place of a refused or missing one, or else of the second. Null means that it
// replaces them all, as it does if they are more than the job shows.
async function placeFor(photos, job) {
  if (photos.length > job.photos.length) return null;
  for (const index of [0, 1]) if (!photos[index] || (await isRefused(photos[index]))) return index;
  return 1;
}

// A photo that brings its mask is the first, since a mask belongs to no other.
async function placePhotos({ photos, mask }, slot, job) {
  let index = null;
  if (photos.length === 1) index = slot?.index ?? (await placeFor(inputs.photos, job));
  if (index === 1 && mask.length) index = 0;
  inputs.photos = index === null ? photos : Object.assign(inputs.photos.slice(0, 2), { [index]: photos[0] });
}

// The user may have given a calibration or a mask while a sample showed, and those stay.
function dropSampleFiles() {
  for (const kind of Object.keys(inputs)) inputs[kind] = inputs[kind].filter((file) => file && !isMadeFile(file));
}

// Puts each file in its place, and returns them by kind. `slot` is where the user put them, if anywhere.
export async function placeFiles(files, slot, job, holdsSample) {
  const sorted = await sortFiles(files.sort(byName), inputs.photos.filter(Boolean));
  const given = { ...sorted };
  const pictures = [...sorted.photos, ...sorted.mask];
  if (slot?.kind === "calibration") Object.assign(given, { calibration: files, photos: [], mask: [] });
  else if (slot && pictures.length === 1) Object.assign(given, { photos: [], mask: [], [slot.kind]: pictures });
  if (given.photos.length && holdsSample) dropSampleFiles();
  if (given.photos.length) await placePhotos(given, slot, job);
  if (given.mask.length) inputs.mask = given.mask.slice(0, 1);
  if (given.calibration.length) inputs.calibration = given.calibration;
  return given;
}

let handlers = null;
let chosenFor = null;
const slotOfElement = new WeakMap();

function choose(slot) {
  chosenFor = slot;
  $("#chooser").click();
}

function remove({ kind, index }) {
  inputs[kind] = index === undefined ? [] : Object.assign(inputs[kind].slice(0, 2), { [index]: undefined });
  handlers.onRemove();
}

function slotElement(slot, refused) {
  const { label, kind, index, prompt, isUnused } = slot;
  const files = (index === undefined ? inputs[kind] : [inputs[kind][index]]).filter(Boolean);
  const names = files.map(({ name }) => name).join(", ");
  const text = files.length > 2 ? counted(files.length, "file") : names || prompt;
  const title = isUnused ? "This job takes no mask." : names;
  const chooser = button(make("b", {}, label), () => choose(slot), { className: "choose", title });
  chooser.append(" ", make("span", {}, text));
  const element = make("div", { className: "slot" }, chooser);
  if (files.length) element.append(button("×", () => remove(slot), { className: "remove", ariaLabel: `Remove ${label}` }));
  element.classList.toggle("filled", files.length > 0);
  element.classList.toggle("refused", files.some((file) => refused.includes(file)));
  element.classList.toggle("unused", Boolean(isUnused));
  slotOfElement.set(element, slot);
  return element;
}

export function showSlots(job, refused = []) {
  const slots = job.takesSequence
    ? [{ label: "Frames", kind: "photos", prompt: "Choose two or more" }]
    : job.photos.map((label, index) => ({ label, kind: "photos", index, prompt: "Choose a file" }));
  slots.push({ label: "Calibration", kind: "calibration", prompt: job.needsRig ? "Choose a rig's files" : "Optional" });
  if (job.takesMask || inputs.mask.length) slots.push({ label: "Mask", kind: "mask", prompt: "Optional", isUnused: !job.takesMask });
  const list = $("#slots");
  const focused = [...list.children].findIndex((element) => element.contains(document.activeElement));
  list.replaceChildren(...slots.map((slot) => slotElement(slot, refused)));
  list.children[focused]?.firstChild.focus();
}

// `onFiles` gets the files and the slot, if any, that they were given to.
export function watchInputs(given) {
  handlers = given;
  const receive = (files, slot) => files.length && handlers.onFiles([...files], slot);
  $("#welcome").addEventListener("click", () => choose(null));
  $("#chooser").addEventListener("change", ({ target }) => {
    receive(target.files, chosenFor);
    target.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
    });
  }
  addEventListener("drop", ({ dataTransfer, target }) => receive(dataTransfer.files, slotOfElement.get(target.closest?.(".slot"))));
  addEventListener("paste", ({ clipboardData }) => receive(clipboardData.files));
}
