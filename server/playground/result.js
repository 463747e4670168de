// Shows a job's result. It has the server's `reply`, a `summary`, a `scene` for viewer.js, a `legend`, the
// `formats` that it can be downloaded in, with the reply's own first, and perhaps `matrices` by name.
import { curlCommand } from "./curl.js";
import { $, button, make, rounded } from "./dom.js";
import { changed, post } from "./requests.js";
import { isMadeFile } from "./samples.js";
import { exportPicture, showScene } from "./viewer.js";

const FORMAT_LABELS = { json: "JSON", ply: "PLY", png: "16-bit PNG", picture: "Picture as PNG" };
const SAVING_MS = 60000;

let shown = null;

export function showError(message) {
  if ($("#error").textContent !== message) $("#error").textContent = message;
  $("#error").hidden = !message;
}

function showWarnings(lines) {
  fill($("#warnings"), lines, (line) => make("p", { className: "notice" }, line));
  $("#warnings").hidden = !lines.length;
}

// A sequence shows many results a second, and a button that is replaced meanwhile cannot be pressed.
function fill(parent, texts, elementFor) {
  const key = JSON.stringify(texts);
  if (parent.dataset.key !== key) parent.replaceChildren(...texts.map(elementFor));
  parent.dataset.key = key;
}

function save(blob, download) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

async function download(format) {
  const { reply, formats } = shown;
  const { request } = reply;
  try {
    if (format === "picture") return save(await exportPicture(), `${request.route}-picture.png`);
    const wanted = format === formats[0] ? reply : await post({ ...request, query: changed(request.query, { format }) });
    if (shown?.reply === reply) showWarnings(wanted.warnings);
    save(wanted.blob, `${request.route}.${format}`);
  } catch (error) {
    showError(`The download failed: ${error.message}`);
  }
}

function showCommand({ reply: { request, json }, formats }) {
  const command = curlCommand(request, json ? null : `${request.route}.${formats[0]}`);
  if ($("#curl").textContent !== command) {
    $("#curl").textContent = command;
    $("#copy").textContent = "Copy";
  }
  const madeFiles = () => shown.reply.request.parts.map(([, file]) => file).filter(isMadeFile);
  const names = madeFiles().map(({ name }) => name);
  const saveAt = (i) => save(madeFiles()[i], madeFiles()[i].name);
  fill($("#made-files span"), names, (name, i) => button(name, () => saveAt(i), { className: "link" }));
  $("#made-files").hidden = !names.length;
}

// An entry is a `label` with a CSS `paint`, and with `ticks` if that is a scale.
function legendEntry({ label, paint, ticks }) {
  const sample = ticks ? make("span", { className: "scale" }, ...ticks.map((tick) => make("span", {}, tick))) : make("i");
  sample.style.setProperty("--paint", paint);
  return ticks ? [make("span", {}, label), sample] : [make("span", {}, paint ? sample : "", label)];
}

function matrixTable([name, rows]) {
  const cell = (value) => make("td", {}, value && Math.abs(value) < 1e-3 ? value.toExponential(2) : rounded(value, 4));
  return [make("h2", {}, name), make("table", {}, ...rows.map((row) => make("tr", {}, ...row.map(cell))))];
}

function showTimings(header) {
  const stages = [...header.matchAll(/([\w-]+)[^,]*?;\s*dur=([\d.]+)/g)];
  const longest = Math.max(...stages.map((stage) => Number(stage[2]))) || 1;
  const rows = stages.flatMap(([, name, milliseconds]) => {
    const bar = make("dd", {}, `${Number(milliseconds).toFixed(2)} ms`);
    bar.style.setProperty("--share", milliseconds / longest);
    return [make("dt", {}, name), bar];
  });
  $("#timings").replaceChildren(...rows);
}

function show(result, error) {
  shown = result;
  showError(error ?? "");
  showWarnings(result?.reply.warnings ?? []);
  $("#welcome").hidden = Boolean(result);
  $("#command").hidden = $("#details").hidden = !result;
  $("#stage").classList.toggle("playing", Boolean(result?.isPlaying));
  $("#summary").textContent = result?.summary ?? "";
  $("#legend").replaceChildren(...(result?.legend ?? []).flatMap(legendEntry));
}

export function showResult(result, error) {
  show(result, error);
  showCommand(result);
  fill($("#downloads"), [...result.formats, "picture"], (format) => button(FORMAT_LABELS[format] ?? format, () => download(format)));
  const matrices = Object.entries(result.matrices ?? {});
  $("#matrices").replaceChildren(...matrices.flatMap(matrixTable));
  $("#matrices").hidden = !matrices.length;
  showTimings(result.reply.timing);
  showScene(result.scene);
}

export function showInvitation(title, description) {
  show(null);
  showScene(null);
  $("#welcome strong").textContent = title;
  $("#welcome span").textContent = description;
}

$("#copy").addEventListener("click", async () => {
  // Browsers give the clipboard only to pages on HTTPS or localhost, and may refuse it even there.
  const isCopied = await navigator.clipboard?.writeText($("#curl").textContent).then(() => true, () => false);
  if (!isCopied) getSelection().selectAllChildren($("#curl"));
  $("#copy").textContent = isCopied ? "Copied" : "Selected";
});
