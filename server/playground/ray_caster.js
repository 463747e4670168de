// A worker that draws a view of a room as a JPEG, for the samples. Lengths are in metres. The floor is
// y = 0, with y up, and the walls are x = -WALL and z = WALL. Every surface has a texture to match on.
const WALL = 1.9;
const TARGET = [-0.15, 0.62, 0.35];
const EYE_HEIGHT = 1.9;
const SUN = normalised([0.62, 0.72, -0.3]);
// Neighbours that differ by this much of 255 lie on an edge, and get more rays.
const EDGE_CONTRAST = 22;
const EDGE_OFFSETS = [[-0.125, -0.375], [0.375, -0.125], [0.125, 0.375], [-0.375, 0.125]];

const TILE_COLOURS = [[226, 216, 196], [206, 194, 172], [186, 120, 90], [96, 134, 142], [216, 204, 182], [170, 160, 146]];
const PAINT_COLOURS = [[232, 186, 74], [44, 92, 132], [236, 230, 216], [204, 84, 62], [70, 146, 130], [40, 48, 62]];

// A crate stands on `low`, turned about the vertical. A ball's colours are those of its veins and its ground.
const CRATES = [
  { x: -1.2, z: 1.15, low: 0, side: 0.95, angle: 0.12, colour: [206, 160, 106] },
  { x: -1.22, z: 1.2, low: 0.95, side: 0.6, angle: 0.6, colour: [110, 156, 160] },
  { x: 0.75, z: 1.2, low: 0, side: 0.72, angle: -0.3, colour: [196, 140, 92] },
  { x: -0.75, z: -0.75, low: 0, side: 0.5, angle: 0.25, colour: [214, 176, 124] },
].map((crate) => ({ ...crate, half: crate.side / 2, y: crate.low + crate.side / 2, sin: Math.sin(crate.angle), cos: Math.cos(crate.angle) }));
const BALLS = [
  { x: 0.1, y: 0.42, z: 0.05, radius: 0.42, colours: [[30, 84, 140], [214, 230, 240]] },
  { x: 0.75, y: 0.96, z: 1.2, radius: 0.24, colours: [[186, 58, 44], [246, 214, 170]] },
  { x: 1.15, y: 0.22, z: -0.35, radius: 0.22, colours: [[36, 116, 92], [226, 236, 190]] },
];

function normalised(vector) {
  const length = Math.hypot(...vector);
  return vector.map((along) => along / length);
}

// A number from 0 to 1 that depends only on two integers.
function hash(i, j) {
  let bits = Math.imul(i, 0x2c1b3c6d) + Math.imul(j, 0x297a2d39) + 0x5bd1;
  bits = Math.imul(bits ^ (bits >>> 15), 0x6b43a9b5);
  return ((bits ^ (bits >>> 13)) & 0xffff) / 0x10000;
}

const NOISE = Float32Array.from({ length: 256 * 256 }, (_, i) => hash(i & 255, i >> 8) - 0.5);

// Smooth, and from -0.5 to 0.5.
function noise(u, v) {
  const i = Math.floor(u), j = Math.floor(v);
  const s = u - i, t = v - j;
  const left = i & 255, right = (i + 1) & 255, top = (j & 255) << 8, bottom = ((j + 1) & 255) << 8;
  const above = NOISE[top + left] + s * (NOISE[top + right] - NOISE[top + left]);
  return above + t * (NOISE[bottom + left] + s * (NOISE[bottom + right] - NOISE[bottom + left]) - above);
}

const grain = (u, v) => 1 + 0.13 * noise(9 * u, 9 * v) + 0.17 * noise(42 * u, 42 * v);
const pick = (list, i, j) => list[Math.floor(hash(i, j) * list.length)];

// The hot functions write to these two, since an array for each ray would take most of the time.
const colour = new Float64Array(3);
const hit = { distance: 0, object: null, axis: 0 };

function setColour(base, brightness) {
  for (let channel = 0; channel < 3; channel++) colour[channel] = base[channel] * brightness;
}

function paintFloor(u, v) {
  const i = Math.floor(u / 0.32), j = Math.floor(v / 0.32);
  const isJoint = u / 0.32 - i < 0.05 || v / 0.32 - j < 0.05;
  setColour(isJoint ? TILE_COLOURS[5] : pick(TILE_COLOURS, i, j), grain(u, v) * (isJoint ? 0.72 : 0.9 + 0.16 * hash(j, i)));
}

const MORTAR = [206, 198, 186];
const BRICKS = [[[172, 98, 76], [188, 118, 88], [150, 86, 70], [196, 136, 104]], [[222, 216, 204], [198, 194, 186], [236, 230, 218], [180, 178, 174]]];

// Each wall has a painting of triangles.
function paintWall(u, v, wall) {
  const across = u - (wall ? 0.35 : -0.35), up = v - 1.62;
  const margin = Math.min(0.72 - Math.abs(across), 0.36 - Math.abs(up));
  if (margin > 0) {
    const i = Math.floor(across / 0.18), j = Math.floor(up / 0.18);
    const s = across / 0.18 - i, t = up / 0.18 - j;
    const half = (hash(j, i + 9) < 0.5 ? s : 1 - s) < t ? 40 : 80;
    return setColour(pick(PAINT_COLOURS, i + half, j + 20 * wall), grain(u, v));
  }
  if (margin > -0.05) return setColour(PAINT_COLOURS[5], grain(u, v));
  const j = Math.floor(v / 0.13);
  const along = u / 0.34 + hash(j, wall);
  const i = Math.floor(along);
  if (along - i < 0.05 || v / 0.13 - j < 0.13) return setColour(MORTAR, grain(u, v) * (wall ? 0.72 : 0.95));
  return setColour(pick(BRICKS[wall], i, j), grain(u, v));
}

// Planks within a frame, with a brace across them.
function paintCrate(u, v, { half, colour: wood }, face) {
  const margin = 1 - Math.max(Math.abs(u), Math.abs(v)) / half;
  const brace = Math.abs(u - v) / half;
  const plank = (2.5 * v) / half + 0.5;
  const isRaised = margin < 0.2 || brace < 0.16;
  const isGap = margin > 0.2 && (isRaised ? false : margin < 0.24 || brace < 0.21 || plank - Math.floor(plank) < 0.08);
  const tone = isGap ? 0.45 : isRaised ? 1.04 : 0.74 + 0.2 * hash(Math.floor(plank), face);
  setColour(wood, tone * grain(u + face, v + 7 * half) * (1 + 0.16 * noise(7 * u + face, 55 * v)));
}

function paintBall(x, y, z, { colours: [vein, ground] }) {
  const swirl = noise(7 * x + 3 * z, 7 * y - 2 * z) + 0.45 * noise(19 * z + 5 * y, 19 * x - 7 * y);
  const share = Math.max(0, Math.min(1, 0.35 + 1.3 * Math.sin(15 * (y + 0.5 * x) + 7 * swirl)));
  const brightness = grain(x + 0.6 * z, y - 0.4 * z);
  for (let channel = 0; channel < 3; channel++) colour[channel] = brightness * (vein[channel] + share * (ground[channel] - vein[channel]));
}

function record(distance, object, axis) {
  if (!(distance > 1e-4 && distance < hit.distance)) return;
  hit.distance = distance;
  hit.object = object;
  hit.axis = axis;
}

// Leaves the nearest crate or ball along a ray of length 1 in `hit`.
function castAtObjects(x, y, z, dx, dy, dz) {
  hit.distance = Infinity;
  hit.object = null;
  for (let i = 0; i < BALLS.length; i++) {
    const ball = BALLS[i];
    const px = ball.x - x, py = ball.y - y, pz = ball.z - z;
    const along = px * dx + py * dy + pz * dz;
    const inside = ball.radius * ball.radius - (px * px + py * py + pz * pz - along * along);
    if (inside > 0) record(along - Math.sqrt(inside), ball, -1);
  }
  for (let i = 0; i < CRATES.length; i++) {
    const crate = CRATES[i], { sin, cos, half } = crate;
    const px = crate.x - x, py = crate.y - y, pz = crate.z - z;
    const along = px * dx + py * dy + pz * dz;
    if (px * px + py * py + pz * pz - along * along > 3 * half * half) continue;
    // In the crate's own frame, the ray passes each pair of faces within `reach` of `middle`.
    const perU = 1 / (cos * dx - sin * dz), perW = 1 / (sin * dx + cos * dz);
    const middleU = (cos * px - sin * pz) * perU, middleV = py / dy, middleW = (sin * px + cos * pz) * perW;
    const reachU = half * Math.abs(perU), reachV = half / Math.abs(dy), reachW = half * Math.abs(perW);
    const enter = Math.max(middleU - reachU, middleV - reachV, middleW - reachW);
    if (enter < Math.min(middleU + reachU, middleV + reachV, middleW + reachW))
      record(enter, crate, enter === middleU - reachU ? 0 : enter === middleV - reachV ? 1 : 2);
  }
}

// Paints the surface that `hit` holds, and returns the cosine between its normal and the sun.
function paintSurface(x, y, z) {
  const { object, axis } = hit;
  if (!object) {
    if (axis === 1) paintFloor(x, z);
    else paintWall(axis ? x : z, y, axis / 2);
    return Math.abs(SUN[axis]);
  }
  const px = x - object.x, py = y - object.y, pz = z - object.z;
  if (axis < 0) {
    paintBall(px, py, pz, object);
    return (px * SUN[0] + py * SUN[1] + pz * SUN[2]) / object.radius;
  }
  const { sin, cos } = object;
  const u = cos * px - sin * pz, w = sin * px + cos * pz;
  paintCrate(axis ? u : w, axis === 1 ? w : py, object, axis);
  if (axis === 1) return SUN[1];
  return axis ? Math.sign(w) * (sin * SUN[0] + cos * SUN[2]) : Math.sign(u) * (cos * SUN[0] - sin * SUN[2]);
}

// Leaves what the ray sees in `colour`.
function cast(eye, dx, dy, dz) {
  castAtObjects(eye[0], eye[1], eye[2], dx, dy, dz);
  record((-WALL - eye[0]) / dx, null, 0);
  record(-eye[1] / dy, null, 1);
  record((WALL - eye[2]) / dz, null, 2);
  const x = eye[0] + hit.distance * dx, y = eye[1] + hit.distance * dy, z = eye[2] + hit.distance * dz;
  const facing = paintSurface(x, y, z);
  if (facing > 0) castAtObjects(x, y, z, SUN[0], SUN[1], SUN[2]);
  const sunlight = facing > 0 && !hit.object ? facing : 0;
  colour[0] *= 0.62 + 0.6 * sunlight;
  colour[1] *= 0.64 + 0.54 * sunlight;
  colour[2] *= 0.7 + 0.42 * sunlight;
}

// Returns the function that casts the ray of a pixel. A `shift` keeps the direction, as in a rectified rig.
function cameraOf({ width, height, focal, angle, distance = 4.8, shift = 0 }) {
  const place = [TARGET[0] + distance * Math.sin(angle), EYE_HEIGHT, TARGET[2] - distance * Math.cos(angle)];
  const ahead = normalised(TARGET.map((along, axis) => along - place[axis]));
  const right = normalised([ahead[2], 0, -ahead[0]]);
  const down = [-ahead[1] * right[2], ahead[0] * right[2] - ahead[2] * right[0], ahead[1] * right[0]];
  const eye = place.map((along, axis) => along + shift * right[axis]);
  return (column, row) => {
    const u = (column - (width - 1) / 2) / focal, v = (row - (height - 1) / 2) / focal;
    const scale = 1 / Math.sqrt(1 + u * u + v * v);
    cast(eye, scale * (ahead[0] + u * right[0] + v * down[0]), scale * (ahead[1] + v * down[1]), scale * (ahead[2] + u * right[2] + v * down[2]));
  };
}

function render(view) {
  const { width, height } = view;
  const castPixel = cameraOf(view);
  const image = new ImageData(width, height);
  const data = image.data.fill(255);
  for (let i = 0; i < width * height; i++) {
    castPixel(i % width, Math.floor(i / width));
    for (let channel = 0; channel < 3; channel++) data[4 * i + channel] = colour[channel];
  }
  const coarse = data.slice();
  const differs = (i, other) => other >= 0 && other < width * height && Math.abs(coarse[4 * i + 1] - coarse[4 * other + 1]) > EDGE_CONTRAST;
  const sum = new Float64Array(3);
  for (let i = 0; i < width * height; i++) {
    if (!differs(i, i - 1) && !differs(i, i + 1) && !differs(i, i - width) && !differs(i, i + width)) continue;
    sum.fill(0);
    for (const offset of EDGE_OFFSETS) {
      castPixel((i % width) + offset[0], Math.floor(i / width) + offset[1]);
      for (let channel = 0; channel < 3; channel++) sum[channel] += colour[channel];
    }
    for (let channel = 0; channel < 3; channel++) data[4 * i + channel] = sum[channel] / EDGE_OFFSETS.length;
  }
  return image;
}

addEventListener("message", async ({ data: view }) => {
  const canvas = new OffscreenCanvas(view.width, view.height);
  canvas.getContext("2d").putImageData(render(view), 0, 0);
  postMessage(await canvas.convertToBlob({ type: "image/jpeg", quality: 0.93 }));
});
