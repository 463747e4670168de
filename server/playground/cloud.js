// The job that turns a stereo pair into a point cloud. It draws with a depth buffer of its own, which is
// quick enough and needs no WebGL.
import { counted } from "./dom.js";
import { quantiles } from "./drawing.js";
import { changed, post } from "./requests.js";
import { STEREO_PAIR, pairOf } from "./stereo.js";

const POINT_BYTES = 15;
const MOST_DRAWN_POINTS = 600000;
const MOST_POINT_SIDE = 6;
const RADIANS_A_PIXEL = 0.006;
const FIRST_TURN = { yaw: -0.3, pitch: 0.16 };
// The eye stands this many times as far from the middle of the cloud as the rig did.
const EYE_DISTANCE = 1.5;

// The turn outlasts a result, so that a parameter's effect can be watched from one side.
const turn = { ...FIRST_TURN };

// The server's PLY files have three floats and three bytes of colour for each point.
function readPly(buffer) {
  const header = new TextDecoder("latin1").decode(buffer.slice(0, 1024)).match(/^[^]*?element vertex (\d+)[^]*?end_header\n/);
  const total = Number(header[1]);
  const count = Math.min(total, MOST_DRAWN_POINTS);
  const file = new DataView(buffer, header[0].length);
  const axes = [0, 1, 2].map(() => new Float32Array(count));
  const colours = new Uint8Array(4 * count).fill(255);
  for (let i = 0; i < count; i++) {
    const at = POINT_BYTES * Math.floor((i * total) / count);
    for (let k = 0; k < 3; k++) {
      axes[k][i] = file.getFloat32(at + 4 * k, true);
      colours[4 * i + k] = file.getUint8(at + 12 + k);
    }
  }
  return { total, axes, colours: new Uint32Array(colours.buffer) };
}

// Where the cloud's middle is, and how wide it looks from the rig, in spite of stray points.
function framingOf({ axes: [xs, ys, zs] }) {
  const [left, right] = quantiles(xs.map((x, i) => x / zs[i]), [0.01, 0.99]);
  const [top, bottom] = quantiles(ys.map((y, i) => y / zs[i]), [0.01, 0.99]);
  const [distance] = quantiles(zs, [0.5]);
  return { centre: [(distance * (left + right)) / 2, (distance * (top + bottom)) / 2, distance], across: right - left, down: bottom - top };
}

function drawCloud(context, view, { axes: [xs, ys, zs], colours }, { centre: [cx, cy, cz], across, down }) {
  const [width, height] = [view.width, view.height].map((side) => Math.max(1, Math.round(side)));
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const depths = new Float32Array(width * height).fill(Infinity);
  const [box] = view.boxes;
  const [middleX, middleY] = [box.x + box.width / 2, box.y + box.height / 2];
  const focal = 1.15 * Math.min(box.width / across, box.height / down);
  // The angle between neighbours, as the rig saw them, says how large a point must be to meet the next.
  const spacing = 1.6 * focal * Math.sqrt((across * down) / xs.length);
  const [sinYaw, cosYaw, sinPitch, cosPitch] = [Math.sin(turn.yaw), Math.cos(turn.yaw), Math.sin(turn.pitch), Math.cos(turn.pitch)];
  for (let i = 0; i < xs.length; i++) {
    const x = xs[i] - cx, y = ys[i] - cy, z = zs[i] - cz;
    const ahead = cosYaw * z + sinYaw * x;
    const depth = cosPitch * ahead + sinPitch * y + EYE_DISTANCE * cz;
    if (!(depth > 0.05 * cz)) continue;
    const side = Math.min(MOST_POINT_SIDE, Math.ceil((spacing * zs[i]) / depth));
    const column = Math.round(middleX + (focal * (cosYaw * x - sinYaw * z)) / depth);
    const row = Math.round(middleY + (focal * (cosPitch * y - sinPitch * ahead)) / depth);
    if (!(column >= 0 && row >= 0 && column + side <= width && row + side <= height)) continue;
    for (let start = row * width + column, rows = side; rows > 0; rows--, start += width) {
      for (let at = start; at < start + side; at++) {
        if (depth >= depths[at]) continue;
        depths[at] = depth;
        pixels[at] = colours[i];
      }
    }
  }
  // Unlike putImageData, drawImage follows the context's scale.
  const layer = new OffscreenCanvas(width, height);
  layer.getContext("2d").putImageData(image, 0, 0);
  context.drawImage(layer, 0, 0);
}

export const cloud = {
  ...STEREO_PAIR,
  title: "Cloud",
  route: "disparity",
  needsRig: true,
  description: "With the rig's calibration, you will see the scene as a cloud of coloured points that you can turn.",
  mainParameters: ["disparities", "min_disparity", "fill", "equalize"],
  omitted: ["output", "scale"],

  async *run(inputs, query, signal) {
    const { parts, rectifiedPicture } = pairOf(inputs, query, signal);
    const [{ width, height }] = await Promise.all([0, 1].map(rectifiedPicture));
    const reply = await post({ route: this.route, query: changed(query, { format: "ply" }), parts }, signal);
    const points = readPly(await reply.blob.arrayBuffer());
    const framing = framingOf(points);
    const share = points.total > MOST_DRAWN_POINTS ? `, of which ${MOST_DRAWN_POINTS.toLocaleString("en")} are drawn` : "";
    yield {
      reply,
      summary: counted(points.total, "point") + share,
      legend: [{ label: "Drag to turn it, and with Shift to move it" }],
      formats: ["ply"],
      scene: {
        pictures: [{ width, height }],
        draw: (context, view) => drawCloud(context, view, points, framing),
        turn(dx, dy) {
          turn.yaw += dx * RADIANS_A_PIXEL;
          turn.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, turn.pitch + dy * RADIANS_A_PIXEL));
        },
        reset: () => Object.assign(turn, FIRST_TURN),
      },
    };
  },
};
