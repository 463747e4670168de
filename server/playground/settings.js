// The parameters' controls. Their choices, ranges and defaults are the server's, from /v1/options.
import { $, make } from "./dom.js";

// Which options the page shows, and where. It adds those that a detector has of its own.
const GROUPS = {
  detecting: ["detector", "max_corners", "min_distance", "descriptor", "grid", "subpixel"],
  preparing: ["range", "filter", "equalize", "clip_limit", "tiles", "upsample"],
  matching: ["model", "inlier_px", "ratio", "cross_check"],
};
// A slider's ends and step, where the whole range would be too coarse. Any value can be typed.
const SPANS = {
  max_corners: [10, 10000, 10],
  min_distance: [0, 60, 1],
  quality: [0.001, 0.3, 0.001],
  fast_threshold: [0, 120, 1],
  inlier_px: [0.5, 10, 0.5],
  ratio: [0.5, 1, 0.01],
  clip_limit: [0.5, 20, 0.5],
};
const SUGGESTED_TEXTS = {
  grid: ["none", "4x3", "8x6", "16x12"],
  range: ["none", "auto", "0,1023", "0,4095", "0,16383"],
  tiles: ["2x2", "4x4", "8x8", "16x16"],
};

let table = null;
let paired = false;
const settings = new Map();
const chosen = new Map();

const optionOf = (name) => (paired ? null : table.routes.features[name]) ?? table.routes.match[name];
const detector = () => table.detectors[valueOf("detector")];
const detectorOptions = () => Object.values(table.detectors).flatMap(({ uses }) => uses);
const valueOf = (name) => chosen.get(name) ?? defaultOf(name);

function defaultOf(name) {
  const override = name === "detector" ? null : detector().defaults[name];
  return String(override ?? optionOf(name).default ?? "none");
}

function applies(name) {
  if (name === "inlier_px") return valueOf("model") !== "none";
  if (name === "clip_limit" || name === "tiles") return valueOf("equalize") === "clahe";
  // A detector that brings a descriptor of its own works with no other.
  if (name === "descriptor") return defaultOf(name) === optionOf(name).default;
  if (detector().ignores?.includes(name)) return false;
  return detector().uses.includes(name) || !detectorOptions().includes(name);
}

function controlsFor(name) {
  const { type, choices = SUGGESTED_TEXTS[name], minimum, exclusiveMinimum, maximum } = optionOf(name);
  if (choices) {
    const select = make("select", { id: name });
    select.append(...choices.map((choice) => new Option(choice)));
    return [select];
  }
  if (type === "boolean") return [make("input", { id: name, type: "checkbox" })];
  if (type === "text") return [make("input", { id: name })];
  const unit = type === "integer" ? 1 : 0.01;
  const [min, max, step] = SPANS[name] ?? [minimum ?? exclusiveMinimum + unit, maximum, unit];
  return [
    make("input", { type: "range", min, max, step, ariaLabel: `${name} slider` }),
    make("input", { id: name, type: "number", min: minimum ?? exclusiveMinimum, max: maximum, step: "any" }),
  ];
}

function addSetting(fieldset, name, onChange) {
  const controls = controlsFor(name);
  const row = make("div", { className: "setting" });
  row.append(make("label", { htmlFor: name, textContent: name }), ...controls);
  row.addEventListener("input", ({ target }) => {
    const value = target.type === "checkbox" ? String(target.checked) : target.value;
    if (value === "") return;
    chosen.set(name, value);
    onChange();
  });
  fieldset.append(row);
  settings.set(name, { row, controls });
}

export function showSettings(photoCount) {
  paired = photoCount === 2;
  $("#matching").hidden = !paired;
  for (const [name, { row, controls }] of settings) {
    row.hidden = !applies(name);
    for (const control of controls) {
      if (control.type === "checkbox") control.checked = valueOf(name) === "true";
      // Writing to a number that is being typed would move the caret.
      else if (control.type !== "number" || control !== document.activeElement) control.value = valueOf(name);
    }
  }
}

// The query leaves out what is hidden, and what is the default.
export function currentQuery() {
  const changed = [...settings].filter(
    ([name, { row }]) => !row.closest("[hidden]") && valueOf(name) !== defaultOf(name),
  );
  return new URLSearchParams(changed.map(([name]) => [name, valueOf(name)]));
}

export function buildSettings(options, onChange) {
  table = options;
  const listed = Object.values(GROUPS).flat();
  const detecting = [...GROUPS.detecting];
  const added = new Set(detectorOptions().filter((name) => !listed.includes(name)));
  detecting.splice(detecting.indexOf("descriptor"), 0, ...added);
  for (const [group, names] of Object.entries({ ...GROUPS, detecting })) {
    for (const name of names) addSetting($(`#${group}`), name, onChange);
  }
  $("#defaults").addEventListener("click", () => {
    chosen.clear();
    onChange();
  });
  showSettings(paired ? 2 : 0);
}
