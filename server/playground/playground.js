// Takes photos, and keeps the result in step with them and with the settings.
import { $ } from "./dom.js";
import { analyse, serverInfo, serverOptions } from "./requests.js";
import { show } from "./result.js";
import { buildSettings, currentQuery, showSettings } from "./settings.js";

let photos = [];

// One request is in flight at a time, and changes made meanwhile share the next.
let running = false;
let outdated = false;

async function update() {
  showSettings(photos.length);
  outdated = true;
  if (running) return;
  running = true;
  $("#result").ariaBusy = true;
  while (outdated) {
    outdated = false;
    try {
      await settingsBuilt;
      show(photos.length ? await analyse(photos, currentQuery()) : null);
    } catch (error) {
      show(null, error.message);
    }
  }
  running = false;
  $("#result").ariaBusy = false;
}

const slots = [...document.querySelectorAll(".slot")];
const prompts = slots.map((slot) => slot.querySelector("span").textContent);

function setPhotos(list) {
  photos = list.filter(Boolean);
  $("#welcome").hidden = photos.length > 0;
  slots.forEach((slot, i) => {
    slot.querySelector("span").textContent = photos[i]?.file.name ?? prompts[i];
    slot.querySelector("button").hidden = !photos[i];
  });
  update();
}

// Two files fill both slots. One goes to `index`: by default the first free slot, or else B.
function receive(files, index = Math.min(photos.length, 1)) {
  const added = [...files].slice(0, 2).map((file) => ({ file }));
  if (added.length === 2) setPhotos(added);
  else if (added.length) setPhotos(Object.assign([...photos], { [index]: added[0] }));
}

slots.forEach((slot, index) => {
  const input = slot.querySelector("input");
  input.addEventListener("change", () => {
    receive(input.files, index);
    input.value = "";
  });
  slot.querySelector("button").addEventListener("click", () => {
    setPhotos(photos.filter((_, i) => i !== index));
    input.focus();
  });
});

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
  });
}
addEventListener("drop", ({ dataTransfer, target }) => {
  const index = slots.findIndex((slot) => slot.contains(target));
  receive(dataTransfer.files, index < 0 ? undefined : index);
});
addEventListener("paste", ({ clipboardData }) => receive(clipboardData.files));

async function showBackend() {
  try {
    const { version, device } = await serverInfo();
    $("#backend").textContent = `${version} · ${device}`;
  } catch (error) {
    show(null, error.message);
  }
}

$("#key").addEventListener("change", () => update().then(showBackend));
const settingsBuilt = serverOptions().then((options) => buildSettings(options, update));
update().then(showBackend);
