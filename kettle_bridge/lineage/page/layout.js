// Gives each card its size and place, and each link its curve, so that a scene fills the window as well as it can.

const HEAD = 42;
const LINE = 16;
const ROW = 20;
const PADDING = 10;
const WIDEST_TEXT = 230;
const GAP = 22;
const TURN = 44;
// Below this scale, text is too small to read.
const READABLE = 0.86;
// A card shows fewer of its rows where that makes the scene fit.
const ROW_LIMITS = [12, 6, 3];

const FACE = getComputedStyle(document.body).fontFamily;
const LABEL_FONT = '12px ui-monospace, "Liberation Mono", monospace';
const ruler = document.createElement("canvas").getContext("2d", { willReadFrequently: true });

function widthOf(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

/** The text, with its middle left out if it is too wide. */
function shortened(text, font, width) {
  let short = text;
  for (let keep = Math.min(text.length, 80); keep > 2 && widthOf(short, font) > width + 0.5; keep -= 2) {
    short = `${text.slice(0, Math.ceil(keep / 2))}…${text.slice(-Math.floor(keep / 2))}`;
  }
  return short;
}

/** A long title is broken near its middle, after a space or sign if there is one. */
function linesOf(title, font) {
  if (widthOf(title, font) <= WIDEST_TEXT * 0.85) return [title];
  const breaks = [...title.matchAll(/[\s_./-]/g)].map((found) => found.index + 1);
  const offCentre = (at) => Math.abs(at - title.length / 2);
  const [nearest] = breaks
    .filter((at) => offCentre(at) < title.length / 4)
    .sort((one, other) => offCentre(one) - offCentre(other));
  const at = nearest ?? Math.ceil(title.length / 2);
  return [title.slice(0, at), title.slice(at)];
}

function measure(card) {
  const { size = 25, font = {}, shape, icon } = card.style ?? {};
  card.scale = size / 25;
  card.inset = PADDING + (["ellipse", "circle", "dot", "diamond"].includes(shape) ? 6 : 0) + (icon ? 24 : 0);
  const face = font.face ? `${JSON.stringify(font.face)}, ${FACE}` : FACE;
  card.fonts = { title: `600 ${font.size ?? 13}px ${face}`, subtitle: `12px ${face}`, row: `600 13px ${FACE}` };
  card.lines = linesOf(card.title, card.fonts.title);
  const widths = [
    ...card.lines.map((line) => widthOf(line, card.fonts.title)),
    widthOf(card.subtitle, card.fonts.subtitle),
    ...(card.values ?? []).slice(0, 200).map((value) => widthOf(value.name, card.fonts.row)),
  ];
  card.textWidth = Math.min(WIDEST_TEXT, Math.max(64, ...widths));
  card.innerWidth = card.textWidth + 2 * card.inset - (icon ? 24 : 0);
  card.head = HEAD + (card.lines.length - 1) * LINE + (shape === "database" ? 9 : 0);
  card.width = card.innerWidth * card.scale;
}

function limitRows(card, limit) {
  card.rowCount = Math.min(card.values?.length ?? 0, limit);
  card.innerHeight = card.head + (card.rowCount ? card.rowCount * ROW + 8 : 0);
  card.height = card.innerHeight * card.scale;
}

/** The groups of connected cards. Two cards have one link in each direction: the first that the scene gives. */
function piecesOf(scene) {
  const cardOf = new Map(scene.cards.map((card) => [card.node, Object.assign(card, { links: [] })]));
  const given = scene.links.filter((link) => link.source !== link.target);
  scene.links = distinctBy(given, (link) => `${link.source.id} ${link.target.id}`).map((link) => {
    const label = link.text && shortened(link.text, LABEL_FONT, 220);
    const labelWidth = label && widthOf(label, LABEL_FONT) + 8;
    return { ...link, from: cardOf.get(link.source), to: cardOf.get(link.target), label, labelWidth };
  });
  for (const link of scene.links) for (const end of [link.from, link.to]) end.links.push(link);
  const left = new Set(scene.cards);
  const pieces = [];
  for (const first of left) {
    const cards = [...reach([first], (card) => card.links.flatMap((link) => [link.from, link.to])).keys()];
    cards.forEach((card) => left.delete(card));
    const ranks = ranksOf(cards, distinct(cards.flatMap((card) => card.links)));
    pieces.push({ ranks, items: ranks.flat() });
  }
  return pieces;
}

/** Tries both directions, and folding long rows. `fits` says whether the best of them can be read as a whole. */
function layOut(scene, room) {
  scene.cards.forEach(measure);
  const pieces = piecesOf(scene);
  const hasRows = scene.cards.some((card) => card.values?.length);
  const plain = { rows: ROW_LIMITS[1], downwards: Boolean(scene.downwards), longest: Infinity };
  let best = { ...plain, score: 0 };
  for (const rows of scene.cards.length > 80 ? [] : ROW_LIMITS.slice(0, hasRows ? 3 : 1)) {
    for (const downwards of [plain.downwards, !plain.downwards]) {
      const side = downwards ? room.height : room.width;
      for (const longest of [Infinity, side - TURN, side / READABLE - TURN, side / READABLE - 2 * TURN]) {
        const { scale, folds } = arrange(scene, pieces, { rows, downwards, longest }, room);
        const score = Math.min(scale, 1) * 0.85 ** folds * (downwards === plain.downwards ? 1 : 0.95);
        if (scale >= READABLE && score > best.score) best = { rows, downwards, longest, score };
      }
    }
    if (best.score) break;
  }
  Object.assign(scene, arrange(scene, pieces, best, room), { downwards: best.downwards });
  scene.fits = scene.scale >= READABLE;
  for (const link of scene.links) Object.assign(link, route(link, scene));
  return scene;
}

function arrange(scene, pieces, { rows, downwards, longest }, room) {
  for (const card of scene.cards) limitRows(card, rows);
  const isLabelled = scene.links.some((link) => link.label);
  const gap = isLabelled ? 18 : (downwards ? 34 : 42) + (scene.links.length > 24 ? 24 : 0);
  for (const piece of pieces) Object.assign(piece, placeRanks(piece, downwards, longest, gap));
  const size = packed(pieces, room);
  const scale = Math.min(room.width / size.width, room.height / size.height);
  return { ...size, scale, folds: Math.max(0, ...pieces.map((piece) => piece.folds)) };
}

/** Ranks follow each other. A row of them that would be longer than `longest` turns round and comes back. */
function placeRanks({ ranks, items }, downwards, longest, gap) {
  const [length, breadth] = downwards ? ["height", "width"] : ["width", "height"];
  spaceOut(ranks, breadth);
  const bands = [[]];
  let [at, sign, least, most] = [0, 1, 0, 0];
  for (const rank of ranks) {
    const depth = Math.max(...rank.map((item) => item[length]));
    const end = at + sign * depth;
    if (bands.at(-1).length && Math.max(most, end) - Math.min(least, end) > longest) {
      at -= sign * gap;
      sign = -sign;
      bands.push([]);
    }
    for (const item of rank) {
      bands.at(-1).push(Object.assign(item, { along: at + (sign * depth) / 2, depth, sign }));
    }
    at += sign * depth;
    [least, most] = [Math.min(least, at), Math.max(most, at)];
    at += sign * gap;
  }
  let edge = 0;
  for (const band of bands) {
    // One that runs back is mirrored, so that links do not cross where they turn.
    for (const item of band) item.across *= item.sign;
    const shift = edge - Math.min(...band.map((item) => item.across - item[breadth] / 2));
    for (const item of band) item.across += shift;
    edge = Math.max(...band.map((item) => item.across + item[breadth] / 2)) + GAP;
  }
  const folds = bands.length - 1;
  [least, most] = [least - (folds > 1 ? TURN : 0), most + (folds ? TURN : 0)];
  for (const item of items) {
    const [x, y] = downwards ? [item.across, item.along - least] : [item.along - least, item.across];
    Object.assign(item, { x: x - item.width / 2, y: y - item.height / 2 });
  }
  return { [length]: most - least, [breadth]: edge - GAP, folds };
}

/** Pieces go on shelves, tallest first, into about the shape of the window. */
function packed(pieces, room) {
  const area = pieces.reduce((sum, piece) => sum + (piece.width + GAP) * (piece.height + GAP), 0);
  const isRoomy = area < (room.width * room.height) / 2;
  const shelf = Math.max(room.width / (isRoomy ? 1 : READABLE), Math.sqrt((area * room.width) / room.height));
  let [x, y, width, height] = [0, 0, 1, 1];
  for (const piece of pieces.toSorted((one, other) => other.height - one.height)) {
    if (x && x + piece.width > Math.max(shelf, width)) [x, y] = [0, height + GAP];
    for (const item of piece.items) Object.assign(item, { x: item.x + x, y: item.y + y });
    [width, height] = [Math.max(width, x + piece.width), Math.max(height, y + piece.height)];
    x += piece.width + GAP;
  }
  return { width, height };
}

const centreOf = (item) => ({ x: item.x + item.width / 2, y: item.y + item.height / 2 });
const pair = ({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`;

/** A link leaves and enters its cards squarely, and crosses each rank in a straight line, so it runs behind no card. */
function route(link, { downwards }) {
  const [along, across, length] = downwards ? ["y", "x", "height"] : ["x", "y", "width"];
  const chain = link.isBackward ? link.chain.toReversed() : link.chain;
  const point = (item, distance) => {
    const centre = centreOf(item);
    centre[along] += item.sign * (link.isBackward ? -distance : distance);
    // One that runs backwards keeps clear of one that runs forwards between the same cards.
    centre[across] += link.isBackward && item.node ? 12 : 0;
    return centre;
  };
  let path = `M${pair(point(chain[0], chain[0][length] / 2))}`;
  let middle;
  chain.slice(1).forEach((to, at) => {
    const from = chain[at];
    const [start, end] = [point(from, from.depth / 2), point(to, -to.depth / 2)];
    const turn = Math.min(TURN * 1.3, 22 + Math.abs(end[across] - start[across]) / 12);
    const pull = from.sign === to.sign ? Math.abs(end[along] - start[along]) * 0.6 : turn;
    const [out, back] = [point(from, from.depth / 2 + pull), point(to, -to.depth / 2 - pull)];
    path += `L${pair(start)}C${pair(out)} ${pair(back)} ${pair(end)}`;
    const mean = (axis) => (start[axis] + 3 * out[axis] + 3 * back[axis] + end[axis]) / 8;
    middle ??= { x: mean("x"), y: mean("y") };
  });
  const last = chain.at(-1);
  if (last[length] < last.depth) path += `L${pair(point(last, -last[length] / 2))}`;
  return { path, middle: link.labelItem ? centreOf(link.labelItem) : middle };
}
