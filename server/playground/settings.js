// The parameters' controls. Names, ranges and defaults come from /v1/options, and hints from the
// OpenAPI document, so a new parameter shows up here by itself.
import { $, button, make } from "./dom.js";
import { isLookupMap } from "./file_kinds.js";
import { PICTURE_PARAMETERS, getJson } from "./requests.js";
import { loadSpecification, parametersOf, prose, rangeOf } from "./specification.js";

// A slider's ends and step, where the whole range would be too coarse. Any value can be typed.
const SLIDER_SPANS = {
  max_corners: [10, 10000, 10],
  min_distance: [0, 60, 1],
  quality: [0.001, 0.3, 0.001],
  inlier_px: [0.5, 10, 0.5],
  ratio: [0.5, 1, 0.01],
  clip_limit: [0, 20, 0.5],
  band_px: [0, 20, 0.5],
  back_px: [0, 10, 0.1],
};
const WIDEST_SLIDER = 1000;

let table = null;
let paths = null;
let onChange = null;
let serverCameras = [];
let job = null;
let rows = new Map();

// What the user chose. The parameters of the picture belong to the files, so all jobs share them.
const chosenForFiles = new Map();
const chosenForJobs = new Map();

function chosenFor(name) {
  if (!chosenForJobs.has(job)) chosenForJobs.set(job, new Map());
  return PICTURE_PARAMETERS.includes(name) ? chosenForFiles : chosenForJobs.get(job);
}

const optionOf = (name) => table.routes[job.route][name];
const parameterOf = (name, route = job.route) => parametersOf(paths[`/v1/${route}`].post).find((each) => each.name === name);

// The table lists a parameter's choices on all routes, and the document those that suit this one.
function choicesOf(name) {
  if (name === "camera") return ["", ...serverCameras];
  const { choices, default: initial } = optionOf(name);
  const suitable = choices?.filter((choice) => parameterOf(name)?.schema.enum?.includes(choice) ?? true);
  // SIFT's descriptor would change the detector, whose own control does that.
  if (name === "descriptor") return suitable.filter((choice) => choice !== "sift");
  return suitable && (initial === undefined ? ["", ...suitable] : suitable);
}

// The values that the parameters have, given these calibration files.
class Values {
  constructor(calibration) {
    this.hasFiles = calibration.length > 0;
    this.isCalibrated = this.hasFiles || chosenForFiles.has("camera");
    // A lookup map knows no focal length or baseline.
    this.presets = job.presets?.(this.isCalibrated && !calibration.some(isLookupMap)) ?? {};
    this.detector = optionOf("detector") ? table.detectors[this.of("detector")] : null;
  }

  defaultOf(name) {
    return String(this.detector?.defaults[name] ?? optionOf(name).default ?? "");
  }

  of(name) {
    return chosenFor(name).get(name) ?? this.presets[name] ?? this.defaultOf(name);
  }

  applies(name) {
    if (name === "camera") return !this.hasFiles && serverCameras.length > 0;
    if (name === "camera_id" || name === "view" || name === "undistort") return this.isCalibrated;
    if (name === "inlier_px" || name === "guided") return this.of("model") !== "none";
    if (name === "clip_limit" || name === "tiles") return this.of("equalize") === "clahe";
    if (name === "interpolation") return this.of("upsample") !== "1";
    if (!this.detector) return true;
    // A detector that brings a descriptor of its own works with no other.
    if (name === "descriptor") return !this.detector.defaults.descriptor;
    if (name === "descriptor_bytes") return this.applies("descriptor") && this.of("descriptor") === "brief";
    if (this.detector.ignores.includes(name)) return false;
    return this.detector.uses.includes(name) || !detectorParameters().includes(name);
  }
}

const detectorParameters = () =>
  (optionOf("detector") ? choicesOf("detector").flatMap((name) => table.detectors[name].uses) : []);

function controlsFor(name) {
  const { type, minimum, exclusiveMinimum, maximum } = optionOf(name);
  const choices = choicesOf(name);
  if (choices) return [make("select", {}, ...choices.map((choice) => new Option(choice === "" ? "not set" : choice, choice)))];
  if (type === "boolean") return [make("input", { type: "checkbox" })];
  if (type === "text") return [make("input", { type: "text", placeholder: "not set", autocomplete: "off", spellcheck: false })];
  const unit = type === "integer" ? 1 : 0.01;
  const [min, max, step] = SLIDER_SPANS[name] ?? [minimum ?? exclusiveMinimum + unit, maximum, unit];
  const field = make("input", { type: "number", placeholder: "not set", min: minimum ?? exclusiveMinimum, max: maximum, step: "any" });
  if (!SLIDER_SPANS[name] && max - min > WIDEST_SLIDER) return [field];
  return [make("input", { type: "range", min, max, step, ariaLabel: `${name} slider` }), field];
}

function hintFor(name) {
  const { description = "", schema = {} } = parameterOf(name) ?? {};
  const referredRoute = description.match(/^As for \/v1\/(\w+)/)?.[1];
  const range = rangeOf(optionOf(name));
  const sentences = [
    referredRoute ? parameterOf(name, referredRoute).description : description,
    range && `It is a number ${range}.`,
    schema.examples && `Try \`${schema.examples.join("` or `")}\`.`,
  ];
  return make("p", { id: `hint-${name}`, className: "hint", hidden: true }, ...prose(sentences.filter(Boolean).join(" ")));
}

function rowFor(name) {
  const controls = controlsFor(name);
  const hint = hintFor(name);
  const id = `setting-${name}`;
  Object.assign(controls.at(-1), { id }).setAttribute("aria-describedby", hint.id);
  const toggle = button("?", () => {
    toggle.ariaExpanded = hint.hidden;
    hint.hidden = !hint.hidden;
  }, { ariaLabel: `About ${name}`, ariaExpanded: false, title: hint.textContent });
  const label = make("label", { htmlFor: id, title: hint.textContent }, name);
  const row = make("div", { className: "setting" }, label, ...controls, toggle, hint);
  // Half a text, such as "8x", would only draw an error.
  row.addEventListener(controls[0].type === "text" ? "change" : "input", ({ target }) => {
    const value = target.type === "checkbox" ? String(target.checked) : target.value.trim();
    if (value === "") chosenFor(name).delete(name);
    else chosenFor(name).set(name, value);
    onChange();
  });
  return { row, controls };
}

export function buildSettings(newJob) {
  job = newJob;
  const names = Object.keys(table.routes[job.route]).filter((name) => name !== "format" && !job.omitted?.includes(name));
  rows = new Map(names.map((name) => [name, rowFor(name)]));
  const main = [...job.mainParameters, "camera", "camera_id", "view"].filter((name) => rows.has(name));
  $("#main-settings").replaceChildren(...main.map((name) => rows.get(name).row));
  $("#more-settings").replaceChildren(...names.filter((name) => !main.includes(name)).map((name) => rows.get(name).row));
}

export function showSettings(calibration) {
  const values = new Values(calibration);
  for (const [name, { row, controls }] of rows) {
    row.hidden = !values.applies(name);
    row.classList.toggle("changed", values.of(name) !== values.defaultOf(name));
    for (const control of controls) {
      if (control.type === "checkbox") control.checked = values.of(name) === "true";
      // Writing to a field that is being typed in would move the caret.
      else if (!control.matches(":is([type=number], [type=text]):focus")) control.value = values.of(name);
    }
  }
}

// The query leaves out what does not apply, and what is the default.
export function currentQuery(calibration) {
  const values = new Values(calibration);
  const names = [...rows.keys()].filter((name) => values.applies(name) && values.of(name) !== values.defaultOf(name));
  return new URLSearchParams(names.map((name) => [name, values.of(name)]));
}

export function resetSettings(given = {}) {
  chosenForFiles.clear();
  chosenForJobs.delete(job);
  for (const [name, value] of Object.entries(given)) chosenFor(name).set(name, String(value));
}

export function offerCameras(names) {
  serverCameras = names;
}

export async function loadSettings(listener) {
  onChange = listener;
  [table, { paths }] = await Promise.all([getJson("v1/options"), loadSpecification()]);
  $("#settings").addEventListener("submit", (event) => event.preventDefault());
  $("#defaults").addEventListener("click", () => {
    resetSettings();
    onChange();
  });
}
