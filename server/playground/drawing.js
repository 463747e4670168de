// The marks and colours that the jobs share.
import { rounded } from "./dom.js";

export const COLOURS = { found: "#3ee6ad", fresh: "#ffd54a", wrong: "#ff5d5d", plain: "#ffffff", halo: "#00000099" };

const POINTING_RADIUS = 14;

export const isInView = (view, [x, y], margin) => x > -margin && y > -margin && x < view.width + margin && y < view.height + margin;

export function addCircle(path, [x, y], radius) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
}

export function addLine(path, [first, ...rest]) {
  path.moveTo(...first);
  for (const point of rest) path.lineTo(...point);
}

// A dark edge keeps a line visible on any picture.
export function strokeWithHalo(context, path, colour, width) {
  Object.assign(context, { lineCap: "round", lineJoin: "round" });
  for (const [strokeStyle, lineWidth] of [[COLOURS.halo, width + 1.4], [colour, width]])
    Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
}

// `colourOf` takes a point's index.
export function drawDots(context, view, points, radius, colourOf) {
  Object.assign(context, { strokeStyle: COLOURS.halo, lineWidth: 1.6 });
  points.forEach((point, i) => {
    if (!isInView(view, point, radius)) return;
    context.beginPath();
    addCircle(context, point, radius);
    context.stroke();
    Object.assign(context, { fillStyle: colourOf(i) }).fill();
  });
}

// Rings the points, and joins them.
export function highlight(context, points, radius = 8) {
  const path = new Path2D();
  for (const point of points) addCircle(path, point, radius);
  addLine(path, points);
  strokeWithHalo(context, path, COLOURS.plain, 1.6);
}

// Marks grow a little with their picture.
export const markRadius = (view) => Math.max(1.8, Math.min(4.5, Math.sqrt(view.boxes[0].width) / 9.5));

// The index of the point of picture `index` that is within the pointer's reach, or -1.
export function pointedAt(view, index, points, [x, y]) {
  let reach = POINTING_RADIUS / view.boxes[index].scale;
  let found = -1;
  points.forEach((point, i) => {
    const distance = Math.hypot(point[0] - x, point[1] - y);
    if (distance < reach) [reach, found] = [distance, i];
  });
  return found;
}

export const positionText = (point) => point.map((along, axis) => `${"xy"[axis]} ${Number(along.toFixed(2))}`).join(", ");
export const pixelText = (point) => positionText(point.map(Math.round));

// From far to near.
const RAMP = [[70, 54, 160], [62, 120, 230], [44, 190, 204], [126, 220, 104], [250, 210, 70], [246, 128, 48], [200, 44, 52]];
const MOST_RANKED_VALUES = 20000;

// Red, green and blue for a share from 0 to 1.
export function rampColour(share) {
  const place = Math.max(0, Math.min(1, share)) * (RAMP.length - 1);
  const below = Math.min(Math.floor(place), RAMP.length - 2);
  return RAMP[below].map((low, channel) => Math.round(low + (RAMP[below + 1][channel] - low) * (place - below)));
}

export const cssColour = (channels) => `rgb(${channels.join(" ")})`;
export const RAMP_PAINT = `linear-gradient(to left, ${RAMP.map(cssColour).join(", ")})`;

// The values that these shares of the finite ones lie below, judged by an even sample.
export function quantiles(values, shares) {
  const finite = Float32Array.from(values).filter(Number.isFinite);
  const step = Math.ceil(finite.length / MOST_RANKED_VALUES);
  const ranked = finite.filter((_, i) => i % step === 0).sort();
  return shares.map((share) => ranked[Math.floor(share * (ranked.length - 1))]);
}

// Colours are even in disparity, also for depths, as a rig's precision is. Stray values do not stretch them.
export function depthScale(values, isDepth) {
  const nearness = isDepth ? (value) => 1 / value : (value) => value;
  const ends = quantiles(values, [0.01, 0.99]);
  if (ends[0] === undefined) return { shareOf: () => 0, legend: [] };
  const [far, near] = ends.map(nearness).sort((a, b) => a - b);
  const ticks = [1, 0.75, 0.5, 0.25, 0].map((share) => rounded(nearness(far + share * (near - far))));
  return {
    shareOf: (value) => (near > far ? (nearness(value) - far) / (near - far) : 0.5),
    legend: [{ label: isDepth ? "Depth, in the rig's unit" : "Disparity, in pixels", paint: RAMP_PAINT, ticks }],
  };
}
