// The job that finds one photo's corners, with their sizes and angles where the detector has them.
import { counted, rounded } from "./dom.js";
import {
  COLOURS, addCircle, addLine, highlight, isInView, markRadius, pixelText, pointedAt, positionText, strokeWithHalo,
} from "./drawing.js";
import { maskPictureOf, partsOf, pictureOf, post } from "./requests.js";

function radiusOf({ sizes, angles, levels }, view, i) {
  if (sizes) return Math.max(2, (sizes[i] / 2) * view.boxes[0].scale);
  return markRadius(view) * (angles ? 1.3 + 0.3 * (levels?.[i] ?? 0) : 1);
}

function drawCorners(context, view, found) {
  const path = new Path2D();
  found.corners.forEach((corner, i) => {
    const [x, y] = view.place(0, corner);
    const radius = radiusOf(found, view, i);
    if (!isInView(view, [x, y], radius)) return;
    addCircle(path, [x, y], radius);
    if (!found.angles) return;
    const angle = (found.angles[i] * Math.PI) / 180;
    addLine(path, [[x, y], [x + radius * Math.cos(angle), y + radius * Math.sin(angle)]]);
  });
  strokeWithHalo(context, path, COLOURS.found, found.angles ? 1.1 : 1.4);
}

function probeCorner(context, view, position, found) {
  const i = pointedAt(view, 0, found.corners, position);
  if (i < 0) return pixelText(position);
  highlight(context, [view.place(0, found.corners[i])], radiusOf(found, view, i) + 4);
  const facts = [
    `Corner ${i} at ${positionText(found.corners[i])}`,
    `score ${rounded(found.scores[i])}`,
    found.sizes && `size ${rounded(found.sizes[i])}`,
    found.angles && `angle ${found.angles[i].toFixed(0)}°`,
    found.levels && `level ${found.levels[i]}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

function legendOf({ sizes, angles, levels }) {
  if (sizes || levels) return [{ label: `A ring shows the ${sizes ? "size" : "level"}, and its spoke the angle` }];
  return angles ? [{ label: "A ring's spoke shows the angle" }] : [];
}

export const features = {
  title: "Corners",
  route: "features",
  photos: ["Photo"],
  missing: ["a photo"],
  takesMask: true,
  invitation: "Drop a photo here",
  description: "You will see its corners. Drop a second one to see their matches, or pick a sample above.",
  mainParameters: ["detector", "max_corners", "quality", "fast_threshold", "first_octave", "min_distance", "equalize"],

  async *run({ photos: [photo], mask, calibration }, query, signal) {
    const picture = await pictureOf(photo, calibration, query, signal);
    const parts = [["image", photo], ...partsOf("mask", mask), ...partsOf("camera", calibration)];
    const reply = await post({ route: this.route, query, parts }, signal);
    const found = reply.json;
    yield {
      reply,
      summary: `${counted(found.count, "corner")} in ${found.width} by ${found.height} pixels`,
      legend: legendOf(found),
      formats: ["json", "npz"],
      scene: {
        pictures: [picture],
        mask: await maskPictureOf(mask, signal),
        draw: (context, view) => drawCorners(context, view, found),
        probe: (context, view, _, position) => probeCorner(context, view, position, found),
      },
    };
  },
};
