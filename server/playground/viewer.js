// Draws a scene, and lets a mouse, fingers or the keyboard zoom, pan and point at it. A scene has:
//
//   pictures    the bitmaps to lay side by side, or only their sizes if it draws itself
//   dimming     perhaps how much to darken them, from 0 to 1, so that coloured marks stand out
//   mask        perhaps a bitmap that darkens the first picture
//   draw        (context, view), where view.place(i, [x, y]) is the canvas position of a pixel of picture i
//   probe       perhaps (context, view, i, [x, y]), which marks what is under the pointer and returns its text
//   turn        perhaps (dx, dy), which then takes the drags, and `reset`, which undoes them
import { $ } from "./dom.js";

const GAP = 0.012; // of the first picture's width
const ZOOM_STEP = 1.5;
const MOST_SCALE = 48;
const PIXELATED_SCALE = 4;
const KEY_STEP = 16;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const EXPORT_SIDES = { marks: 1280, most: 8192 };

const canvas = $("#picture");
const touches = new Map();
let scene = null;
let zoom = 1;
let shift = [0, 0];
let pointer = null;
let drawn = null;
let isDrawPending = false;

// Gives the pictures one height in a row, or one width in a column, in pixels of the first.
function arrange(isRow) {
  const [first] = scene.pictures;
  let offset = 0;
  const boxes = scene.pictures.map(({ width, height }) => {
    const scale = isRow ? first.height / height : first.width / width;
    const box = { x: isRow ? offset : 0, y: isRow ? 0 : offset, width: width * scale, height: height * scale, scale };
    offset += (isRow ? box.width : box.height) + Math.round(GAP * first.width);
    return box;
  });
  const last = boxes.at(-1);
  return { boxes, width: last.x + last.width, height: last.y + last.height };
}

function bestLayout(width, height) {
  const layouts = [arrange(true), arrange(false)];
  for (const layout of layouts) layout.fit = Math.min(width / layout.width, height / layout.height);
  return layouts[0].fit >= layouts[1].fit ? layouts[0] : layouts[1];
}

function viewOf(layout, scale, [left, top], width, height) {
  const boxes = layout.boxes.map((box) => ({
    x: left + box.x * scale, y: top + box.y * scale, width: box.width * scale, height: box.height * scale, scale: box.scale * scale,
  }));
  // Pixel centres lie at whole numbers.
  const place = (i, [x, y]) => [boxes[i].x + (x + 0.5) * boxes[i].scale, boxes[i].y + (y + 0.5) * boxes[i].scale];
  return { boxes, place, width, height };
}

// Also keeps the zoom within its limits, and the pictures within reach.
function currentView() {
  const size = [canvas.clientWidth, canvas.clientHeight];
  const layout = bestLayout(...size);
  const extent = [layout.width, layout.height].map((side) => side * layout.fit * zoom);
  shift = shift.map((along, axis) => {
    const room = scene.turn ? extent[axis] : Math.max(0, extent[axis] - size[axis]) / 2;
    return Math.max(-room, Math.min(room, along));
  });
  return viewOf(layout, layout.fit * zoom, size.map((side, axis) => (side - extent[axis]) / 2 + shift[axis]), ...size);
}

function cleared(target, { width, height }, ratio) {
  const size = { width: Math.max(1, Math.round(width * ratio)), height: Math.max(1, Math.round(height * ratio)) };
  if (target.width !== size.width || target.height !== size.height) Object.assign(target, size);
  const context = target.getContext("2d");
  context.reset();
  context.scale(ratio, ratio);
  return context;
}

function paint(context, view) {
  context.imageSmoothingQuality = "high";
  const drawIn = (picture, box) => {
    context.imageSmoothingEnabled = box.scale < PIXELATED_SCALE;
    context.drawImage(picture, box.x, box.y, box.width, box.height);
  };
  if (!scene.turn) scene.pictures.forEach((picture, i) => drawIn(picture, view.boxes[i]));
  if (scene.dimming) {
    context.fillStyle = `rgb(0 0 0 / ${scene.dimming})`;
    for (const { x, y, width, height } of view.boxes) context.fillRect(x, y, width, height);
  }
  if (scene.mask) {
    Object.assign(context, { globalCompositeOperation: "multiply", globalAlpha: 0.6 });
    drawIn(scene.mask, view.boxes[0]);
    Object.assign(context, { globalCompositeOperation: "source-over", globalAlpha: 1 });
  }
  scene.draw?.(context, view);
}

// The highlight has a canvas of its own, so that pointing does not redraw thousands of marks.
function drawHighlight() {
  if (!scene) return;
  const context = cleared($("#highlight"), drawn, devicePixelRatio);
  const [x, y] = pointer ?? [NaN, NaN];
  const index = drawn.boxes.findIndex((box) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height);
  const box = drawn.boxes[index];
  const text = box && scene.probe?.(context, drawn, index, [(x - box.x) / box.scale - 0.5, (y - box.y) / box.scale - 0.5]);
  $("#readout").textContent = text ?? "";
  if (!text || !canvas.matches(":focus-visible")) return;
  Object.assign(context, { fillStyle: "#fff", shadowColor: "#000", shadowBlur: 3 });
  context.fillRect(x - 8, y - 0.75, 16, 1.5);
  context.fillRect(x - 0.75, y - 8, 1.5, 16);
}

function draw() {
  isDrawPending = false;
  if (!scene) return;
  drawn = currentView();
  paint(cleared(canvas, drawn, devicePixelRatio), drawn);
  canvas.classList.toggle("movable", zoom > 1 || Boolean(scene.turn));
  drawHighlight();
}

function drawSoon() {
  if (!isDrawPending) requestAnimationFrame(draw);
  isDrawPending = true;
}

const middle = () => [canvas.clientWidth / 2, canvas.clientHeight / 2];

function zoomBy(factor, about = middle()) {
  const { fit } = bestLayout(canvas.clientWidth, canvas.clientHeight);
  const wanted = Math.max(scene.turn ? 0.25 : 1, Math.min(MOST_SCALE / fit, zoom * factor));
  const offset = middle().map((centre, axis) => about[axis] - centre);
  shift = shift.map((along, axis) => offset[axis] - ((offset[axis] - along) * wanted) / zoom);
  zoom = wanted;
  drawSoon();
}

function drag([dx, dy], pans) {
  if (scene.turn && !pans) scene.turn(dx, dy);
  else shift = [shift[0] + dx, shift[1] + dy];
  drawSoon();
}

export function fitView() {
  zoom = 1;
  shift = [0, 0];
  scene?.reset?.();
  drawSoon();
}

export function showScene(next) {
  scene = next;
  $("#viewer").hidden = !scene;
  if (!scene) return;
  const stacked = arrange(false);
  $("#stage").style.setProperty("--stacked-aspect", stacked.width / stacked.height);
  canvas.classList.toggle("turnable", Boolean(scene.turn));
  draw();
}

// The whole of the pictures at their own size, or a turned scene as it stands.
export function exportPicture() {
  if (scene.turn) return new Promise((resolve) => canvas.toBlob(resolve));
  const layout = arrange(true);
  const side = Math.max(layout.width, layout.height);
  const scale = Math.min(1, EXPORT_SIDES.marks / side);
  const view = viewOf(layout, scale, [0, 0], layout.width * scale, layout.height * scale);
  const target = new OffscreenCanvas(1, 1);
  paint(cleared(target, view, Math.min(1, EXPORT_SIDES.most / side) / scale), view);
  return target.convertToBlob();
}

function positionOf({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  touches.set(event.pointerId, (pointer = positionOf(event)));
  drawHighlight();
});

canvas.addEventListener("pointermove", (event) => {
  pointer = positionOf(event);
  const before = touches.get(event.pointerId);
  if (!before || !scene) return drawHighlight();
  touches.set(event.pointerId, pointer);
  const other = [...touches.values()].find((touch) => touch !== pointer);
  if (other) zoomBy(distance(pointer, other) / Math.max(1, distance(before, other)), other);
  drag(pointer.map((along, axis) => (along - before[axis]) / touches.size), other || event.shiftKey);
});

for (const type of ["pointerup", "pointercancel"]) canvas.addEventListener(type, ({ pointerId }) => touches.delete(pointerId));

// A finger leaves as it lifts, and what it pointed at should stay.
canvas.addEventListener("pointerleave", ({ pointerType }) => {
  if (pointerType === "touch") return;
  pointer = null;
  drawHighlight();
});

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
  // A pinch on a touchpad comes as small steps with the control key.
  zoomBy(ZOOM_STEP ** -Math.max(-1, Math.min(1, pixels / (event.ctrlKey ? 30 : 120))), positionOf(event));
}, { passive: false });

// Arrows turn a scene that can be turned. Otherwise they move the pointer, which pans at the edge.
function pressArrow(direction, isShifted) {
  const step = direction.map((along) => along * KEY_STEP);
  if (scene.turn) return drag(step, isShifted);
  const wanted = (pointer ?? middle()).map((along, axis) => along + (isShifted ? direction : step)[axis]);
  pointer = wanted.map((along, axis) => Math.max(KEY_STEP, Math.min(2 * middle()[axis] - KEY_STEP, along)));
  drag(pointer.map((along, axis) => along - wanted[axis]));
}

canvas.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (ARROWS[event.key]) pressArrow(ARROWS[event.key], event.shiftKey);
  else if (event.key === "+" || event.key === "=") zoomBy(ZOOM_STEP, pointer ?? middle());
  else if (event.key === "-") zoomBy(1 / ZOOM_STEP, pointer ?? middle());
  else if (event.key === "0") fitView();
  else return;
  event.preventDefault();
});

canvas.addEventListener("dblclick", (event) => zoomBy(ZOOM_STEP ** 2, positionOf(event)));
$("#zoom-in").addEventListener("click", () => zoomBy(ZOOM_STEP));
$("#zoom-out").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
$("#zoom-fit").addEventListener("click", fitView);
new ResizeObserver(draw).observe(canvas);
