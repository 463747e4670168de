// The parameters' controls. `standard` is the server's default, which the query leaves out.
import { $, make } from "./dom.js";

const detectorIs = (...names) => () => names.includes(valueOf("detector"));
const scored = detectorIs("shi-tomasi", "harris");
const SETTINGS = {
  detecting: {
    detector: {
      choices: ["shi-tomasi", "harris", "fast", "orb"],
      standard: () => (paired ? "orb" : "shi-tomasi"),
    },
    max_corners: { range: [10, 8000, 10], standard: () => (paired ? 2000 : 1000) },
    min_distance: { range: [0, 60, 1], standard: () => (scored() ? 10 : 0) },
    quality: { range: [0.001, 0.3, 0.001], standard: () => 0.01, applies: scored },
    block_size: { range: [2, 31, 1], standard: () => 3, applies: scored },
    harris_k: { range: [0, 0.25, 0.01], standard: () => 0.04, applies: detectorIs("harris") },
    fast_threshold: { range: [0, 120, 1], standard: () => 20, applies: detectorIs("fast", "orb") },
    levels: { range: [1, 16, 1], standard: () => 8, applies: detectorIs("orb") },
    scale_factor: { range: [1.05, 2, 0.05], standard: () => 1.2, applies: detectorIs("orb") },
    descriptor: {
      choices: ["brief", "orb", "none"],
      standard: () => "brief",
      applies: () => valueOf("detector") !== "orb",
    },
    grid: { choices: ["none", "4x3", "8x6", "16x12"], standard: () => "none" },
    subpixel: { standard: () => false },
  },
  preparing: {
    filter: { choices: ["none", "red", "green", "blue"], standard: () => "none" },
    upsample: { choices: ["1", "2"], standard: () => "1" },
  },
  matching: {
    model: { choices: ["none", "homography", "fundamental"], standard: () => "none" },
    inlier_px: { range: [0.5, 10, 0.5], standard: () => 3, applies: () => valueOf("model") !== "none" },
    ratio: { range: [0.5, 1, 0.01], standard: () => 0.8 },
    cross_check: { standard: () => true },
  },
};

let paired = false;
const settings = new Map();
const chosen = new Map();
const valueOf = (name) => chosen.get(name) ?? String(settings.get(name).standard());

function controlsFor(name, { choices, range }) {
  if (choices) {
    const select = make("select", { id: name });
    select.append(...choices.map((choice) => new Option(choice)));
    return [select];
  }
  if (!range) return [make("input", { id: name, type: "checkbox" })];
  const [min, max, step] = range;
  return [
    make("input", { type: "range", min, max, step, ariaLabel: `${name} slider` }),
    make("input", { id: name, type: "number", step: "any" }),
  ];
}

function addSetting(fieldset, name, setting, onChange) {
  const controls = controlsFor(name, setting);
  const row = make("div", { className: "setting" });
  row.append(make("label", { htmlFor: name, textContent: name }), ...controls);
  row.addEventListener("input", ({ target }) => {
    const value = target.type === "checkbox" ? String(target.checked) : target.value;
    if (value === "") return;
    chosen.set(name, value);
    onChange();
  });
  fieldset.append(row);
  settings.set(name, { applies: () => true, ...setting, row, controls });
}

export function showSettings(photoCount) {
  paired = photoCount === 2;
  $("#matching").hidden = !paired;
  for (const [name, { row, controls, applies }] of settings) {
    row.hidden = !applies();
    for (const control of controls) {
      if (control.type === "checkbox") control.checked = valueOf(name) === "true";
      // Writing to a number that is being typed would move the caret.
      else if (control.type !== "number" || control !== document.activeElement) control.value = valueOf(name);
    }
  }
}

export function currentQuery() {
  const changed = [...settings].filter(
    ([name, { row, standard }]) => !row.closest("[hidden]") && valueOf(name) !== String(standard()),
  );
  return new URLSearchParams(changed.map(([name]) => [name, valueOf(name)]));
}

export function buildSettings(onChange) {
  for (const [group, members] of Object.entries(SETTINGS)) {
    for (const [name, setting] of Object.entries(members)) {
      addSetting($(`#${group}`), name, setting, onChange);
    }
  }
  $("#defaults").addEventListener("click", () => {
    chosen.clear();
    onChange();
  });
  showSettings(0);
}
