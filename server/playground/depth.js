// The job that gives every pixel of a stereo pair a depth or a disparity, and colours it.
import { rounded } from "./dom.js";
import { depthScale, pixelText, rampColour } from "./drawing.js";
import { post } from "./requests.js";
import { STEREO_PAIR, pairOf } from "./stereo.js";

const PALETTE = Array.from({ length: 256 }, (_, level) => rampColour(level / 255));
// Where the value is unknown, the photo shows this faintly.
const UNKNOWN_BRIGHTNESS = 0.25;

// The server's .npy files are of version 1, with little-endian floats in rows.
function readNpy(buffer) {
  const start = 10 + new DataView(buffer).getUint16(8, true);
  const [height, width] = new TextDecoder().decode(buffer.slice(10, start)).match(/\((\d+), *(\d+)/).slice(1).map(Number);
  return { width, height, values: new Float32Array(buffer, start, width * height) };
}

function colouredPicture({ width, height, values }, shareOf, photo) {
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(photo, 0, 0, width, height);
  const image = context.getImageData(0, 0, width, height);
  const { data } = image;
  for (let i = 0; i < values.length; i++) {
    const colour = PALETTE[Math.round(255 * Math.max(0, Math.min(1, shareOf(values[i]))))];
    const grey = UNKNOWN_BRIGHTNESS * data[4 * i + 1];
    for (let channel = 0; channel < 3; channel++) data[4 * i + channel] = Number.isNaN(values[i]) ? grey : colour[channel];
  }
  return createImageBitmap(image);
}

export const depth = {
  ...STEREO_PAIR,
  title: "Depth",
  route: "disparity",
  description: "You will see a depth for every pixel, or a disparity if the rig's calibration does not come with it.",
  mainParameters: ["output", "disparities", "min_disparity", "fill", "equalize"],
  presets: (hasGeometry) => (hasGeometry ? { output: "depth" } : {}),

  async *run(inputs, query, signal) {
    const { parts, rectifiedPicture } = pairOf(inputs, query, signal);
    const [photo] = await Promise.all([0, 1].map(rectifiedPicture));
    const reply = await post({ route: this.route, query, parts }, signal);
    const map = readNpy(await reply.blob.arrayBuffer());
    const { width, height, values } = map;
    const quantity = query.get("output") ?? "disparity";
    const { shareOf, legend } = depthScale(values, quantity === "depth");
    const known = values.reduce((count, value) => count + !Number.isNaN(value), 0);
    yield {
      reply,
      summary: `${Math.round((100 * known) / values.length)}% of ${width} by ${height} pixels have a ${quantity}`,
      legend,
      formats: quantity === "depth" ? ["npy", "png", "ply"] : ["npy", "png"],
      scene: {
        pictures: [await colouredPicture(map, shareOf, photo)],
        probe(context, view, index, position) {
          const [x, y] = position.map(Math.round);
          const value = values[y * width + x];
          return `${pixelText(position)} · ${quantity} ${Number.isFinite(value) ? rounded(value, 4) : "unknown"}`;
        },
      },
    };
  },
};
