// Keeps the result in step with the job, the files and the parameters.
//
// A job has a `title`, a `route`, the labels of its `photos`, its `mainParameters`, and the words that
// invite files. Its `run(inputs, query, signal)` yields results, as result.js describes them.
import { cloud } from "./cloud.js";
import { depth } from "./depth.js";
import { $, button, make } from "./dom.js";
import { features } from "./features.js";
import { isRig } from "./file_kinds.js";
import { inputs, placeFiles, setInputs, showSlots, watchInputs } from "./inputs.js";
import { match } from "./match.js";
import { access, getJson } from "./requests.js";
import { showError, showInvitation, showResult } from "./result.js";
import { SAMPLES } from "./samples.js";
import { buildSettings, currentQuery, loadSettings, offerCameras, resetSettings, showSettings } from "./settings.js";
import { stereo } from "./stereo.js";
import { track } from "./track.js";
import { fitView } from "./viewer.js";
import { startWebcam, stopWebcam, webcam } from "./webcam.js";

const JOBS = { corners: features, match, track, stereo, depth, cloud };

let jobName = null;
let sample = null;
let isSampleLoaded = false;
let running = new AbortController();
let lastChange = Promise.resolve();
const settingsLoaded = loadSettings(() => update());

const job = () => JOBS[jobName];

function showControls() {
  for (const link of $("#jobs").children) link.ariaCurrent = link.hash === `#${jobName}` ? "page" : null;
  for (const chip of $("#samples").children) chip.ariaPressed = chip.textContent === sample?.title;
  $("#credit").textContent = sample?.credit ?? "";
  Object.assign($("#webcam"), { hidden: !job().takesSequence, textContent: webcam.isWanted ? "Stop the webcam" : "Use the webcam" });
  $("#replay").hidden = !job().takesSequence || inputs.photos.length < 3 || webcam.isWanted;
  showSlots(job());
  showSettings(inputs.calibration);
}

// A refused mask or calibration should not keep the photos from showing, so the job is tried without.
function* omissions() {
  const kinds = ["mask", "calibration"].filter((kind) => inputs[kind].length && (kind !== "mask" || job().takesMask));
  yield [];
  yield* kinds.map((kind) => [kind]);
  if (kinds.length > 1) yield kinds;
}

async function runJob(signal) {
  let refusal = null;
  for (const omitted of omissions()) {
    const given = { ...inputs, ...Object.fromEntries(omitted.map((kind) => [kind, []])) };
    let hasShown = false;
    try {
      for await (const result of job().run(given, currentQuery(given.calibration), signal)) {
        signal.throwIfAborted();
        showResult(result, refusal && `This result is without the ${omitted.join(" and the ")}: ${refusal.message}`);
        if (!hasShown) showSlots(job(), omitted.flatMap((kind) => inputs[kind]));
        hasShown = true;
      }
      return;
    } catch (error) {
      if (hasShown || !error.isOfInput || error.photo) throw error;
      refusal ??= error;
    }
  }
  throw refusal;
}

async function loadSample(signal) {
  showInvitation("Preparing the sample…", sample.credit);
  const files = await sample.load();
  signal.throwIfAborted();
  Object.assign(inputs, files);
  isSampleLoaded = true;
  showControls();
}

const hasPhotos = () => job().photos.every((_, i) => inputs.photos[i]);
const lacksRig = () => job().needsRig && !inputs.calibration.length && !currentQuery([]).has("camera");

function invite() {
  if (webcam.isWanted && !webcam.isOn) return showInvitation("Waiting for the webcam…", "Its frames go to this server alone.");
  if (hasPhotos() && lacksRig()) return showInvitation("Now add the rig's calibration", job().description);
  const missing = job().photos.findIndex((_, i) => !inputs.photos[i]);
  const isPartial = missing >= 0 && inputs.photos.some(Boolean);
  showInvitation(isPartial ? `Now add ${job().missing[missing]}` : job().invitation, job().description);
}

function fail(error) {
  // A parameter that is half typed should not end the webcam.
  if (!error.isOfInput) stopWebcam();
  if (jobName) {
    showControls();
    invite();
    showSlots(job(), [error.photo]);
  }
  showError(error.message);
  if (error.type === "unauthorized") $("#key").hidden = false;
}

// Every event comes through here. It abandons the request in flight, whose reply would be stale, lets
// `change` alter the state after those before it, and runs the job if no other change waits.
async function update(change) {
  running.abort();
  const { signal } = (running = new AbortController());
  $("#result").ariaBusy = true;
  const changing = lastChange.then(() => settingsLoaded).then(() => change?.());
  lastChange = changing.catch(() => {});
  try {
    await changing;
    signal.throwIfAborted();
    showControls();
    if (sample && !isSampleLoaded) await loadSample(signal);
    if (webcam.isWanted ? webcam.isOn : hasPhotos() && !lacksRig()) await runJob(signal);
    else invite();
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
  if (!signal.aborted) $("#result").ariaBusy = false;
}

function useSample(chosen) {
  stopWebcam();
  [sample, isSampleLoaded] = [chosen, false];
  setInputs({});
  resetSettings(chosen?.settings);
  fitView();
}

function selectJob(name) {
  if (name === jobName) return;
  jobName = name;
  stopWebcam();
  history.replaceState(null, "", `#${name}`);
  buildSettings(job());
  const chips = SAMPLES[name].map((each) => button(each.title, () => update(() => useSample(each))));
  $("#samples").replaceChildren(...chips);
  fitView();
}

// The user's own files stay from job to job, and a sample gives way to one that suits the new job.
function followAddress() {
  const name = location.hash.slice(1);
  update(() => {
    selectJob(Object.hasOwn(JOBS, name) ? name : "corners");
    if (sample && !SAMPLES[jobName].includes(sample)) useSample(SAMPLES[jobName][0]);
  });
}

// Photos beyond what the job takes ask for the job that takes them.
async function suitableJob(given) {
  const [first, second, third] = inputs.photos;
  if (third) return "track";
  if (jobName !== "corners" || !first || !second) return jobName;
  return given.calibration.length && (await isRig(given.calibration, first)) ? "depth" : "match";
}

async function receive(files, slot) {
  const given = await placeFiles(files, slot, job(), Boolean(sample));
  if (!given.photos.length) return;
  if (sample) resetSettings();
  sample = null;
  stopWebcam();
  if (!slot || given.photos.length > 1) selectJob(await suitableJob(given));
  fitView();
}

function toggleWebcam() {
  if (webcam.isWanted) return stopWebcam();
  if (sample) useSample(null);
  startWebcam((error) => update(() => error && Promise.reject(error)));
}

async function askServer() {
  const { version, device, cameras } = await getJson("v1/info");
  $("#backend").textContent = `${version} · ${device}`;
  $("#key").hidden = true;
  offerCameras(cameras);
  buildSettings(job());
}

function watchControls() {
  watchInputs({ onFiles: (files, slot) => update(() => receive(files, slot)), onRemove: () => update() });
  addEventListener("hashchange", followAddress);
  $("#webcam").addEventListener("click", () => update(toggleWebcam));
  $("#replay").addEventListener("click", () => update());
  $("#key").addEventListener("submit", (event) => {
    event.preventDefault();
    access.key = $("#key input").value.trim();
    update(askServer);
  });
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden || !webcam.isWanted) return;
    stopWebcam();
    update();
  });
}

$("#jobs").append(...Object.entries(JOBS).map(([name, { title }]) => make("a", { href: `#${name}` }, title)));
watchControls();
followAddress();
update(askServer);
