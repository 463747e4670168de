// The job that follows corners through a sequence of frames, or through the webcam's.
import { counted } from "./dom.js";
import { COLOURS, addLine, drawDots, highlight, markRadius, pixelText, pointedAt, positionText, strokeWithHalo } from "./drawing.js";
import { maskPictureOf, partsOf, pictureOf, post } from "./requests.js";
import { madeFile } from "./samples.js";
import { webcam } from "./webcam.js";

const TRAIL_POINTS = 12;
const FRAME_MS = { files: 80, webcam: 33 };

// A track has an id, its age in frames, and a trail that ends where it is now.
function advance(tracks, { corners, tracked, added = [] }, newTrack) {
  const survivors = (tracks ?? corners.map(newTrack)).flatMap(({ id, age, trail }, i) =>
    (tracked[i] ? [{ id, age: age + 1, trail: [...trail.slice(1 - TRAIL_POINTS), tracked[i]] }] : []));
  return [...survivors, ...added.map(newTrack)];
}

const headsOf = (tracks) => tracks.map(({ trail }) => trail.at(-1));

function sceneOf(tracks, picture, mask) {
  const heads = headsOf(tracks);
  return {
    pictures: [picture],
    dimming: 0.25,
    mask,
    draw(context, view) {
      const trails = new Path2D();
      for (const { trail } of tracks) addLine(trails, trail.map((point) => view.place(0, point)));
      strokeWithHalo(context, trails, COLOURS.found, 1.2);
      const colourOf = (i) => (tracks[i].age ? COLOURS.found : COLOURS.fresh);
      drawDots(context, view, heads.map((head) => view.place(0, head)), 0.85 * markRadius(view), colourOf);
    },
    probe(context, view, _, position) {
      const i = pointedAt(view, 0, heads, position);
      if (i < 0) return pixelText(position);
      highlight(context, [view.place(0, heads[i])]);
      return `Track ${tracks[i].id} at ${positionText(heads[i])} · followed for ${counted(tracks[i].age, "frame")}`;
    },
  };
}

function summaryOf({ tracked, added = [] }) {
  const followed = tracked.filter(Boolean).length;
  return `${counted(followed, "point")} followed, ${tracked.length - followed} lost and ${added.length} new`;
}

export const track = {
  title: "Track",
  route: "track",
  photos: ["First frame", "Second frame"],
  missing: ["the first frame", "the next frame"],
  takesSequence: true,
  takesMask: true,
  invitation: "Drop the frames of a sequence",
  description: "You will see corners followed from frame to frame, in the order of the files' names. Or use the webcam.",
  mainParameters: ["detector", "max_corners", "min_distance", "window", "refill"],
  presets: () => ({ refill: "true", thin: "true", max_corners: "300" }),

  async *run({ photos, mask, calibration }, query, signal) {
    const isLive = webcam.isOn;
    let [previous, tracks, number, nextId] = [null, null, 0, 0];
    const newTrack = (point) => ({ id: nextId++, age: 0, trail: [point] });
    for await (const frame of isLive ? webcam.frames() : photos) {
      const pause = new Promise((resolve) => setTimeout(resolve, FRAME_MS[isLive ? "webcam" : "files"]));
      const picture = await pictureOf(frame, calibration, query, signal);
      const isPlaying = isLive || ++number < photos.length;
      if (previous) {
        const points = tracks ? [madeFile(JSON.stringify(headsOf(tracks)), "points.json")] : [];
        const parts = [["a", previous], ["b", frame], ...partsOf("points", points), ...partsOf("mask", mask), ...partsOf("camera", calibration)];
        const reply = await post({ route: this.route, query, parts }, signal);
        tracks = advance(tracks, reply.json, newTrack);
        yield {
          reply,
          isPlaying,
          summary: `${isLive ? "Webcam" : `Frame ${number} of ${photos.length}`}: ${summaryOf(reply.json)}`,
          legend: [{ label: "Followed", paint: COLOURS.found }, { label: "New", paint: COLOURS.fresh }],
          formats: ["json", "npz"],
          scene: sceneOf(tracks, picture, await maskPictureOf(mask, signal)),
        };
      }
      previous = frame;
      if (isPlaying) await pause;
    }
  },
};
