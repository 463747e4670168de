// The job that matches two photos, and shows the model that their matches fit.
import { counted } from "./dom.js";
import {
  COLOURS, addLine, cssColour, drawDots, highlight, markRadius, pixelText, pointedAt, positionText, rampColour, strokeWithHalo,
} from "./drawing.js";
import { partsOf, pictureOf, post } from "./requests.js";

// More lines than this would hide the photos. Every match has its dots.
const MOST_LINES = 50;
// The ramp's red end is left to the outliers.
const INLIER_SHARES = [0.24, 0.68];
const inlierColour = (share) => cssColour(rampColour(INLIER_SHARES[0] + share * (INLIER_SHARES[1] - INLIER_SHARES[0])));

const times = (matrix, [x, y]) => matrix.map((row) => row[0] * x + row[1] * y + row[2]);
const transposed = (matrix) => matrix.map((_, i) => matrix.map((row) => row[i]));

function strokeWithin(context, view, index, points, colour) {
  const { x, y, width, height } = view.boxes[index];
  const [frame, path] = [new Path2D(), new Path2D()];
  frame.rect(x, y, width, height);
  addLine(path, points.map((point) => view.place(index, point)));
  context.save();
  context.clip(frame);
  strokeWithHalo(context, path, colour, 1.6);
  context.restore();
}

// Where the homography puts the first photo's frame, unless a part of it passes the horizon.
function drawOutline(context, view, { a: { width, height }, model }) {
  const ends = [[0, 0], [width, 0], [width, height], [0, height], [0, 0]].map(([x, y]) => times(model.matrix, [x - 0.5, y - 0.5]));
  if (ends.every(([, , w]) => w * ends[0][2] > 0)) strokeWithin(context, view, 1, ends.map(([x, y, w]) => [x / w, y / w]), COLOURS.plain);
}

function drawEpipolarLine(context, view, index, position, { a, b, model }) {
  const [p, q, r] = times(index ? transposed(model.matrix) : model.matrix, position);
  const { width, height } = index ? a : b;
  const isFlat = Math.abs(q) > Math.abs(p);
  const ends = isFlat ? [-1, width].map((x) => [x, -(p * x + r) / q]) : [-1, height].map((y) => [-(q * y + r) / p, y]);
  strokeWithin(context, view, 1 - index, ends, COLOURS.fresh);
}

function sceneOf(found, pictures) {
  const { a, b, matches, distances, model } = found;
  const ends = [matches.map(([i]) => a.corners[i]), matches.map(([, j]) => b.corners[j])];
  const fits = (k) => !model || model.inliers[k];
  // A match has one colour in both photos, by its place in the first.
  const colours = ends[0].map(([x], k) => (fits(k) ? inlierColour(x / a.width) : COLOURS.wrong));
  // With undistort=points the pictures are raw, and the model's straight lines would be wrong in them.
  const drawnModel = a.undistorted ? null : model?.type;
  return {
    pictures,
    dimming: 0.35,
    draw(context, view) {
      const placed = ends.map((points, side) => points.map((point) => view.place(side, point)));
      if (drawnModel === "homography") drawOutline(context, view, found);
      Object.assign(context, { lineWidth: 1, globalAlpha: 0.7 });
      for (let k = 0; k < matches.length; k += Math.ceil(matches.length / MOST_LINES)) {
        context.beginPath();
        addLine(context, [placed[0][k], placed[1][k]]);
        Object.assign(context, { strokeStyle: colours[k] }).stroke();
      }
      context.globalAlpha = 1;
      for (const points of placed) drawDots(context, view, points, 0.8 * markRadius(view), (k) => colours[k]);
    },
    probe(context, view, index, position) {
      const k = pointedAt(view, index, ends[index], position);
      if (drawnModel === "fundamental") drawEpipolarLine(context, view, index, ends[index][k] ?? position, found);
      if (k < 0) return pixelText(position);
      highlight(context, ends.map((points, side) => view.place(side, points[k])));
      const verdict = model ? ` · ${fits(k) ? "inlier" : "outlier"}` : "";
      return `Match ${k} from ${positionText(ends[0][k])} to ${positionText(ends[1][k])} · distance ${distances[k]}${verdict}`;
    },
  };
}

function summaryOf({ a, b, matches, model }, wantsModel) {
  const found = `${counted(matches.length, "match", "matches")} from ${a.count.toLocaleString("en")} and ${counted(b.count, "corner")}`;
  if (!model) return wantsModel ? `${found}; no model fits them` : found;
  return `${found}; ${model.inliers.filter(Boolean).length.toLocaleString("en")} fit the ${model.type} model`;
}

function matricesOf({ type, matrix, rotation, translation }) {
  return { [`${type} matrix`]: matrix, ...(rotation && { rotation, translation: [translation] }) };
}

export const match = {
  title: "Match",
  route: "match",
  photos: ["Photo A", "Photo B"],
  missing: ["photo A", "a second photo"],
  invitation: "Drop two photos of one scene",
  description: "You will see which corners they share, and the geometry that ties the two views together.",
  mainParameters: ["detector", "max_corners", "ratio", "model", "inlier_px", "guided"],
  presets: () => ({ model: "fundamental" }),

  async *run({ photos: [a, b], calibration }, query, signal) {
    const hasOneEach = calibration.length === 2 && query.get("model") === "essential" && !query.has("camera_id") && !query.has("view");
    const pictures = await Promise.all([a, b].map((photo, i) => pictureOf(photo, hasOneEach ? [calibration[i]] : calibration, query, signal)));
    const reply = await post({ route: this.route, query, parts: [["a", a], ["b", b], ...partsOf("camera", calibration)] }, signal);
    const { model } = reply.json;
    const inliers = { label: "Inliers", paint: `linear-gradient(to right, ${[0, 0.5, 1].map(inlierColour)})` };
    yield {
      reply,
      summary: summaryOf(reply.json, query.has("model")),
      legend: model ? [inliers, { label: "Outliers", paint: COLOURS.wrong }] : [],
      matrices: model && matricesOf(model),
      formats: ["json", "npz"],
      scene: sceneOf(reply.json, pictures),
    };
  },
};
