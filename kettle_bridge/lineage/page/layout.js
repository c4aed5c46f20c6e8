// Gives each card its size and place, and each link its points.

const HEAD = 42;
const ROW = 19;
const PADDING = 12;
const WIDEST_TEXT = 215;
const GAP = 36;
// dagre needs many seconds for more than this in one piece.
const MOST_FOR_DAGRE = 700;

const FACE = getComputedStyle(document.body).fontFamily;
const LABEL_FONT = '11.5px ui-monospace, "Liberation Mono", monospace';
const ruler = document.createElement("canvas").getContext("2d");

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

function measure(card) {
  const { size = 25, font = {}, shape, icon } = card.style ?? {};
  card.scale = size / 25;
  card.inset = PADDING + (["ellipse", "circle", "dot", "diamond"].includes(shape) ? 6 : 0) + (icon ? 24 : 0);
  const face = font.face ? `${JSON.stringify(font.face)}, ${FACE}` : FACE;
  card.fonts = { title: `600 ${font.size ?? 13}px ${face}`, subtitle: `11px ${face}`, row: `600 12px ${FACE}` };
  const widths = [
    widthOf(card.title, card.fonts.title),
    widthOf(card.subtitle, card.fonts.subtitle),
    ...(card.values ?? []).slice(0, 200).map((value) => widthOf(value.name, card.fonts.row)),
  ];
  card.textWidth = Math.min(WIDEST_TEXT, Math.max(70, ...widths));
  card.innerWidth = card.textWidth + 2 * card.inset - (icon ? 24 : 0);
  card.head = HEAD + (shape === "database" ? 9 : 0);
  const rows = Math.min(card.values?.length ?? 0, MOST_ROWS);
  card.innerHeight = card.head + (rows ? rows * ROW + 8 : 0);
  card.width = card.innerWidth * card.scale;
  card.height = card.innerHeight * card.scale;
}

function layOut(scene, aspect) {
  scene.cards.forEach(measure);
  const cardOf = new Map(scene.cards.map((card) => [card.node, Object.assign(card, { links: [] })]));
  // Two cards have one link in each direction: the first that the scene gives.
  const links = new Map();
  for (const { source, target, kind, assumed, text } of scene.links) {
    const ends = `${source.id} ${target.id}`;
    if (source === target || links.has(ends)) continue;
    links.set(ends, { from: cardOf.get(source), to: cardOf.get(target), kind, assumed, text });
  }
  scene.links = [...links.values()];
  for (const link of scene.links) for (const end of [link.from, link.to]) end.links.push(link);
  const left = new Set(scene.cards);
  const pieces = [];
  for (const first of left) {
    const cards = [...reach([first], (card) => card.links.flatMap((link) => [link.from, link.to])).keys()];
    cards.forEach((card) => left.delete(card));
    const links = distinct(cards.flatMap((card) => card.links));
    const place = cards.length + links.length > MOST_FOR_DAGRE || !links.length ? inColumns : withDagre;
    pieces.push({ cards, links, ...place(cards, links, scene.downwards) });
  }
  return Object.assign(scene, packed(pieces, aspect));
}

function withDagre(cards, links, downwards) {
  const graph = new dagre.graphlib.Graph();
  const across = { rankdir: "LR", nodesep: 16, ranksep: links.length > 30 ? 110 : 54 };
  graph.setGraph({ edgesep: 6, ...(downwards ? { rankdir: "TB", nodesep: 26, ranksep: 36 } : across) });
  const key = (card) => `n${card.node.id}`;
  for (const card of cards) graph.setNode(key(card), { width: card.width, height: card.height });
  for (const link of links) {
    link.label = link.text && shortened(link.text, LABEL_FONT, 250);
    const size = link.label ? { width: widthOf(link.label, LABEL_FONT) + 8, height: 16, labelpos: "c" } : {};
    graph.setEdge(key(link.from), key(link.to), { ...size, weight: link.kind === "runs" ? 1 : 4 });
  }
  dagre.layout(graph);
  const depths = new Map(); // of each rank, by its middle
  for (const card of cards) {
    const { x, y } = graph.node(key(card));
    const rank = Math.round(downwards ? y : x);
    depths.set(rank, Math.max(depths.get(rank) ?? 0, downwards ? card.height : card.width));
    Object.assign(card, { x: x - card.width / 2, y: y - card.height / 2 });
  }
  for (const link of links) {
    const { points, x, y } = graph.edge(key(link.from), key(link.to));
    link.points = route(link, points.slice(1, -1), downwards, depths);
    link.middle = { x, y };
  }
  return extent(cards, links);
}

/** For what is too large to untangle: cards in columns, in the order in which they are connected. */
function inColumns(cards, links) {
  const perColumn = Math.ceil(Math.sqrt(cards.length * 2));
  const pitch = cards.reduce((widest, card) => Math.max(widest, card.width), 0) + 2 * GAP;
  cards.forEach((card, at) => {
    const above = at % perColumn ? cards[at - 1] : null;
    Object.assign(card, { x: Math.floor(at / perColumn) * pitch, y: above ? above.y + above.height + 16 : 0 });
  });
  for (const link of links) link.points = route(link, [], false);
  return extent(cards, []);
}

/** Leave and enter each card squarely, and cross each rank in a straight line, so as to run behind no card. */
function route({ from, to }, between, downwards, depths = new Map()) {
  const [along, length] = downwards ? ["y", "height"] : ["x", "width"];
  const middle = (card) => card[along] + card[length] / 2;
  const forwards = middle(from) <= middle(to);
  const sign = forwards ? 1 : -1;
  const moved = (point, by) => ({ ...point, [along]: point[along] + by });
  const halfDepth = (at) => (depths.get(Math.round(at)) ?? 0) / 2;
  const port = (card, side) => {
    // A link that runs backwards keeps clear of one that runs forwards between the same cards.
    const aside = forwards ? 0 : 10;
    const centre = { x: card.x + card.width / 2 + aside, y: card.y + card.height / 2 + aside, [along]: middle(card) };
    const clear = Math.max(card[length] / 2, halfDepth(middle(card)));
    return [card[length] / 2, clear + 4, clear + 15].map((distance) => moved(centre, side * distance));
  };
  const crossing = (point) => {
    const half = halfDepth(point[along]);
    return half ? [-half - 14, -half, half, half + 14].map((distance) => moved(point, sign * distance)) : [point];
  };
  return [...port(from, sign), ...between.flatMap(crossing), ...port(to, -sign).reverse()];
}

function extent(cards, links) {
  const corners = cards.flatMap(({ x, y, width, height }) => [
    { x, y },
    { x: x + width, y: y + height },
  ]);
  for (const link of links) {
    const half = link.label ? widthOf(link.label, LABEL_FONT) / 2 : 0;
    corners.push(
      ...link.points,
      ...(half ? [-half, half].map((by) => ({ ...link.middle, x: link.middle.x + by })) : []),
    );
  }
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => d3.extent(corners, (corner) => corner[axis]));
  return { left, top, width: right - left, height: bottom - top };
}

/** Pieces that are not connected go on shelves, tallest first, into about the shape of the window. */
function packed(pieces, aspect) {
  const area = d3.sum(pieces, (piece) => (piece.width + GAP) * (piece.height + GAP));
  const shelf = Math.max(Math.sqrt(area * aspect) * 1.1, d3.max(pieces, (piece) => piece.width) ?? 0);
  let [x, y, width, height] = [0, 0, 0, 0];
  for (const piece of pieces.sort((one, other) => other.height - one.height)) {
    if (x && x + piece.width > shelf) [x, y] = [0, height + GAP];
    const points = [...piece.cards, ...piece.links.flatMap((link) => [...link.points, link.middle ?? {}])];
    for (const point of points) Object.assign(point, { x: point.x + x - piece.left, y: point.y + y - piece.top });
    [width, height] = [Math.max(width, x + piece.width), Math.max(height, y + piece.height)];
    x += piece.width + GAP;
  }
  return { width, height };
}
