// The job that matches a stereo pair's corners, and what it shares with the dense jobs.
import { counted, rounded } from "./dom.js";
import {
  COLOURS, cssColour, depthScale, drawDots, highlight, markRadius, pixelText, pointedAt, positionText, rampColour,
} from "./drawing.js";
import { isLookupMap } from "./file_kinds.js";
import { changed, maskPictureOf, partsOf, pictureOf, post } from "./requests.js";

export const STEREO_PAIR = {
  photos: ["Left", "Right"],
  missing: ["the left photo", "the right photo"],
  invitation: "Drop a stereo pair",
};

// A pair's `parts`, and `rectifiedPicture(0 or 1)`. Two lookup maps are the left view's and the right one's.
export function pairOf({ photos, calibration }, query, signal) {
  const hasMaps = calibration.length === 2 && isLookupMap(calibration[0]);
  const hasRig = !hasMaps && (calibration.length > 0 || query.has("camera"));
  const cameras = hasMaps ? [["left_map", calibration[0]], ["right_map", calibration[1]]] : partsOf("camera", calibration);
  return {
    parts: [["left", photos[0]], ["right", photos[1]], ...cameras],
    rectifiedPicture(side) {
      const settings = hasRig ? changed(query, { view: side ? "right" : "left" }) : query;
      return pictureOf(photos[side], hasMaps ? [calibration[side]] : calibration, settings, signal);
    },
  };
}

function sceneOf({ left, right, matches, disparities, points }, colours) {
  const ends = [matches.map(([i]) => left.corners[i]), matches.map(([, j]) => right.corners[j])];
  return {
    dimming: 0.4,
    draw(context, view) {
      ends.forEach((corners, side) =>
        drawDots(context, view, corners.map((corner) => view.place(side, corner)), 0.85 * markRadius(view), (k) => colours[k]));
    },
    probe(context, view, index, position) {
      const k = pointedAt(view, index, ends[index], position);
      if (k < 0) return pixelText(position);
      highlight(context, ends.map((corners, side) => view.place(side, corners[k])));
      const place = points?.[k]?.map((along, axis) => `${"XYZ"[axis]} ${rounded(along)}`).join(", ");
      return `Match ${k} at ${positionText(ends[0][k])} · disparity ${disparities[k].toFixed(2)}${place ? ` · ${place}` : ""}`;
    },
  };
}

export const stereo = {
  ...STEREO_PAIR,
  title: "Stereo",
  route: "stereo",
  takesMask: true,
  description: "You will see its matches, coloured by distance. Without the rig's calibration, the pair counts as rectified.",
  mainParameters: ["detector", "max_corners", "ratio", "band_px"],
  omitted: ["undistort"],

  async *run(inputs, query, signal) {
    const { parts, rectifiedPicture } = pairOf(inputs, query, signal);
    const pictures = await Promise.all([0, 1].map(rectifiedPicture));
    const reply = await post({ route: this.route, query, parts: [...parts, ...partsOf("mask", inputs.mask)] }, signal);
    const { matches, disparities, points, row_error_px: rowError } = reply.json;
    const values = points?.map((point) => point?.[2] ?? NaN) ?? disparities;
    const { shareOf, legend } = depthScale(values, Boolean(points));
    const colours = values.map((value) => (Number.isNaN(value) ? COLOURS.plain : cssColour(rampColour(shareOf(value)))));
    yield {
      reply,
      summary: counted(matches.length, "match", "matches") + (rowError === null ? "" : `; the rows agree to ${rowError.toFixed(2)} pixels`),
      legend,
      formats: ["json", "npz"],
      scene: { ...sceneOf(reply.json, colours), pictures, mask: await maskPictureOf(inputs.mask, signal) },
    };
  },
};
