// Shows a reply: the pictures with their corners and matches, the timings and the command.
import { $, make } from "./dom.js";

const COLOURS = { corner: "#3ee6ad", unmatched: "#ffffff90", outlier: "#ff6b6b", halo: "#00000090" };
const GAP = 8;
let shown = null;

export function show(result, error = "") {
  shown = result;
  Object.assign($("#error"), { textContent: error, hidden: !error });
  const warnings = result?.warnings ?? [];
  $("#warnings").replaceChildren(...warnings.map(({ type, detail }) => make("p", { textContent: `${type}: ${detail}` })));
  $("#warnings").hidden = !warnings.length;
  $("canvas").hidden = $("#details").hidden = !result;
  $("#summary").textContent = result ? summarise(result) : "";
  if (!result) return;
  $("#curl").textContent = result.command;
  $("#copy").textContent = "Copy";
  showTimings(result.timing);
  draw();
}

function summarise({ views, matches, model, wantsModel }) {
  const number = (count) => count.toLocaleString("en");
  const corners = `${views.map((view) => number(view.count)).join(" and ")} corners`;
  if (!matches) return `${corners} in ${views[0].width} by ${views[0].height} pixels`;
  const found = `${number(matches.length)} matches from ${corners}`;
  if (!model) return wantsModel ? `${found}; no model fits them` : found;
  const inliers = number(model.inliers.filter(Boolean).length);
  return `${found}; ${inliers} fit the ${model.type} model, and the rest are red`;
}

function showTimings(header) {
  const stages = [...header.matchAll(/([\w-]+)[^,]*?;\s*dur=([\d.]+)/g)];
  const longest = Math.max(...stages.map((stage) => Number(stage[2]))) || 1;
  const rows = stages.flatMap(([, name, milliseconds]) => {
    const bar = make("dd", { textContent: `${Number(milliseconds).toFixed(2)} ms` });
    bar.style.setProperty("--share", milliseconds / longest);
    return [make("dt", { textContent: name }), bar];
  });
  $("#timings").replaceChildren(...rows);
}

// Puts the views side by side at one height, or on a narrow stage one above the other.
function arrange(views, width) {
  const stacked = width < 560;
  const aspects = views.map((view) => view.width / view.height);
  const across = aspects.reduce((sum, aspect) => sum + aspect);
  const rowHeight = Math.min((width - GAP * (views.length - 1)) / across, 0.68 * innerHeight);
  let offset = 0;
  return views.map((view, i) => {
    const height = stacked ? Math.min(width / aspects[i], 0.68 * innerHeight) : rowHeight;
    const box = { x: stacked ? 0 : offset, y: stacked ? offset : 0, width: height * aspects[i], height };
    offset += GAP + (stacked ? box.height : box.width);
    const scale = height / view.height;
    const points = view.corners.map(([x, y]) => [box.x + (x + 0.5) * scale, box.y + (y + 0.5) * scale]);
    return { ...box, points, picture: view.picture };
  });
}

function drawRings(context, points, radius, colour) {
  const rings = new Path2D();
  for (const [x, y] of points) {
    rings.moveTo(x + radius, y);
    rings.arc(x, y, radius, 0, 2 * Math.PI);
  }
  for (const [strokeStyle, lineWidth] of [[COLOURS.halo, radius], [colour, radius / 2]]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke(rings);
  }
}

function drawMatches(context, [a, b], matches, colour) {
  const globalAlpha = Math.min(0.9, Math.max(0.1, 6 / Math.sqrt(matches.length)));
  Object.assign(context, { strokeStyle: colour, lineWidth: 0.8, globalAlpha });
  for (const [i, j] of matches) {
    context.beginPath();
    context.moveTo(...a.points[i]);
    context.lineTo(...b.points[j]);
    context.stroke();
  }
  context.globalAlpha = 1;
  drawRings(context, matches.flatMap(([i, j]) => [a.points[i], b.points[j]]), 2, colour);
}

function draw() {
  if (!shown) return;
  const { views, matches, model } = shown;
  const boxes = arrange(views, $("#stage").clientWidth);
  const width = Math.max(...boxes.map((box) => box.x + box.width));
  const height = Math.max(...boxes.map((box) => box.y + box.height));
  const canvas = $("canvas");
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  context.scale(devicePixelRatio, devicePixelRatio);
  for (const box of boxes) {
    context.drawImage(box.picture, box.x, box.y, box.width, box.height);
    if (matches) drawRings(context, box.points, 1, COLOURS.unmatched);
    else drawRings(context, box.points, Math.max(2, box.width / 260), COLOURS.corner);
  }
  if (!matches) return;
  const fits = (k) => !model || model.inliers[k];
  drawMatches(context, boxes, matches.filter((_, k) => !fits(k)), COLOURS.outlier);
  drawMatches(context, boxes, matches.filter((_, k) => fits(k)), COLOURS.corner);
}

addEventListener("resize", draw);
$("#copy").addEventListener("click", async () => {
  // Browsers give the clipboard only to pages on HTTPS or localhost.
  getSelection().selectAllChildren($("#curl"));
  await navigator.clipboard?.writeText(shown.command);
  $("#copy").textContent = navigator.clipboard ? "Copied" : "Selected";
});
