// Pan and zoom, by pointer, wheel and keyboard.

const MARGIN = 16;
const canvas = byId("canvas");
let camera = { x: 0, y: 0, scale: 1 };
let wasDragged = false;

const windowSize = () => canvas.getBoundingClientRect();
const roomForScene = () => ({
  width: Math.max(windowSize().width - 2 * MARGIN, 200),
  height: Math.max(windowSize().height - 2 * MARGIN, 200),
});

function moveTo({ x, y, scale }) {
  camera = { x, y, scale };
  byId("scene").setAttribute("transform", `translate(${x},${y}) scale(${scale})`);
  canvas.dispatchEvent(new Event("moved"));
}

const panBy = (x, y) => moveTo({ ...camera, x: camera.x + x, y: camera.y + y });

function zoomBy(factor, x = windowSize().width / 2, y = windowSize().height / 2) {
  const scale = Math.min(3, Math.max(0.02, camera.scale * factor));
  const by = scale / camera.scale;
  moveTo({ x: x - (x - camera.x) * by, y: y - (y - camera.y) * by, scale });
}

/** Show the whole scene, or, if that would be smaller than `smallest`, the part around a card. */
function frame(scene, smallest, card) {
  const { width, height } = roomForScene();
  const scale = Math.min(1.15, Math.max(Math.min(width / scene.width, height / scene.height), smallest));
  const startsAt = (each) => each.rank + (each.node.role === "datasource" ? 2 : 0);
  const focus = card ?? scene.cards.toSorted((one, other) => startsAt(one) - startsAt(other))[0];
  const centre = focus ? centreOf(focus) : { x: 0, y: 0 };
  const offset = (room, size, middle) =>
    MARGIN + (size <= room + 1 ? (room - size) / 2 : Math.min(0, Math.max(room - size, room / 2 - middle)));
  const x = offset(width, scene.width * scale, centre.x * scale);
  moveTo({ x, y: offset(height, scene.height * scale, centre.y * scale), scale });
}

function isInSight(card, { width, height } = windowSize()) {
  const [left, top] = [card.x * camera.scale + camera.x, card.y * camera.scale + camera.y];
  return (
    left >= 0 && top >= 0 && left + card.width * camera.scale <= width && top + card.height * camera.scale <= height
  );
}

function bringIntoSight(card) {
  if (isInSight(card)) return;
  const [{ width, height }, { x, y }] = [windowSize(), centreOf(card)];
  moveTo({ ...camera, x: width / 2 - x * camera.scale, y: height / 2 - y * camera.scale });
}

canvas.addEventListener("pointerdown", (down) => {
  if (down.button !== 0) return;
  const [start, dragging] = [camera, new AbortController()];
  wasDragged = false;
  const move = ({ clientX, clientY }) => {
    const [x, y] = [clientX - down.clientX, clientY - down.clientY];
    wasDragged ||= Math.hypot(x, y) > 4;
    if (wasDragged) moveTo({ ...start, x: start.x + x, y: start.y + y });
  };
  window.addEventListener("pointermove", move, { signal: dragging.signal });
  for (const end of ["pointerup", "pointercancel"]) {
    window.addEventListener(end, () => dragging.abort(), { signal: dragging.signal });
  }
});

canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const { left, top } = windowSize();
    zoomBy(2 ** (-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.clientX - left, event.clientY - top);
  },
  { passive: false },
);

const CAMERA_KEYS = new Map([
  ["ArrowLeft", () => panBy(60, 0)],
  ["ArrowRight", () => panBy(-60, 0)],
  ["ArrowUp", () => panBy(0, 60)],
  ["ArrowDown", () => panBy(0, -60)],
  ["+", () => zoomBy(1.3)],
  ["-", () => zoomBy(1 / 1.3)],
]);
document.querySelector("main").addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || !CAMERA_KEYS.has(event.key)) return;
  event.preventDefault();
  CAMERA_KEYS.get(event.key)();
});
byId("zoom-in").addEventListener("click", () => zoomBy(1.3));
byId("zoom-out").addEventListener("click", () => zoomBy(1 / 1.3));
