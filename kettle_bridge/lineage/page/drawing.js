// Draws a scene that is laid out, as SVG.

const ARROWS = ["plain", "origin", "impact", "order", "success", "failure"];
// A hop that is taken on one outcome carries a tick or a cross, so that colour is not the only sign.
const CROSS = "M-3,-3 L3,3 M3,-3 L-3,3";
const MARKS = new Map([
  ["success", "M-3.5,0 L-1,3 L3.5,-3"],
  ["failure", CROSS],
  ["error", CROSS],
]);

for (const kind of ARROWS) {
  const size = { viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  const arrow = svg("path", { d: "M0,0 L8,4 L0,8 Z" });
  canvas
    .querySelector("defs")
    .append(svg("marker", { id: `arrow-${kind}`, class: kind, orient: "auto", ...size }, arrow));
}

function roundedBox(width, height, radius) {
  const arc = (x, y) => `a${radius},${radius} 0 0 1 ${x * radius},${y * radius}`;
  const [across, down] = [width - 2 * radius, height - 2 * radius];
  return `M${radius},0 h${across} ${arc(1, 1)} v${down} ${arc(-1, 1)} h${-across} ${arc(-1, -1)} v${-down} ${arc(1, -1)} z`;
}

function outline({ innerWidth: width, innerHeight: height, head, style }) {
  const shape = style?.shape ?? "box";
  if (shape === "database") {
    const rim = `a${width / 2},5 0 0`;
    return `M0,5 ${rim} 1 ${width},0 v${height - 8} ${rim} 1 ${-width},0 z M${width},5 ${rim} 1 ${-width},0 ${rim} 0 ${width},0`;
  }
  if (shape === "diamond" && height === head) {
    return `M0,${height / 2} L12,0 H${width - 12} L${width},${height / 2} L${width - 12},${height} H12 z`;
  }
  const isRound = ["ellipse", "circle", "dot"].includes(shape) && height === head;
  return roundedBox(width, height, isRound ? height / 2 : shape === "square" ? 1 : 7);
}

/** Gives the element that stands for each node. `onChoose` gets the node that is clicked or entered. */
function draw(scene, selected, lineage, onChoose) {
  const elements = new Map();
  const choosable = (made, node, card) => {
    const choose = (event) => {
      event.stopPropagation();
      event.preventDefault();
      if (event.type === "keydown" || !wasDragged) onChoose(node);
    };
    made.setAttribute("tabindex", 0);
    made.addEventListener("click", choose);
    made.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && choose(event));
    made.addEventListener("focus", () => made.matches(":focus-visible") && bringIntoSight(card));
    return elements.set(node, made).get(node);
  };
  const lightsRows = Boolean(lineage) && scene.cards.some((card) => card.values);
  for (const card of scene.cards) card.rows = rowsShown(card, lineage);
  const lines = new Map(scene.links.map((link) => [link, drawLink(link, lightsRows)]));
  const cards = scene.cards.map((card) => {
    const made = drawCard(card, card.node === selected ? "selected" : lineage?.sideOf(card.node));
    made.classList.toggle("dim", Boolean(lightsRows && card.values && !card.values.some(lineage.sideOf)));
    card.rows.forEach((value, at) => {
      const row = drawRow(card, value, at, lineage);
      made.append(value.more ? row : choosable(row, value, card));
    });
    const light = (isNear) => card.links.forEach((link) => lines.get(link).classList.toggle("near", isNear));
    made.addEventListener("mouseenter", () => light(!lineage));
    made.addEventListener("mouseleave", () => light(false));
    return choosable(made, card.node, card);
  });
  const lit = lightsRows ? rowLinks(scene, lineage).map((link) => drawLink(link, false)) : [];
  fill("scene", [...lines.values()], lit, scene.links.map(drawLabel), cards);
  return elements;
}

function drawLink({ kind, assumed, path }, isDim) {
  const arrow = ARROWS.includes(kind) ? kind : kind === "error" ? "failure" : "plain";
  const end = kind === "maybe" ? {} : { "marker-end": `url(#arrow-${arrow})` };
  return svg("path", { class: classes("link", kind, assumed && "assumed", isDim && "dim"), d: path, ...end });
}

function drawLabel({ kind, label, labelWidth, text, middle }) {
  const transform = `translate(${pair(middle)})`;
  if (MARKS.has(kind)) {
    const parts = [svg("title", {}, `on ${kind}`), svg("circle", { r: 7 }), svg("path", { d: MARKS.get(kind) })];
    return svg("g", { class: `mark ${kind}`, transform }, parts);
  }
  if (!label) return null;
  const behind = svg("rect", { x: -labelWidth / 2, y: -9, width: labelWidth, height: 18 });
  const words = svg("text", { "text-anchor": "middle", y: 4 }, label);
  return svg("g", { class: "label", transform }, behind, words, svg("title", {}, text));
}

/** From 0 for black to 1 for white. */
function brightnessOf(colour) {
  for (const paint of ["white", colour]) {
    ruler.fillStyle = paint;
    ruler.fillRect(0, 0, 1, 1);
  }
  const [red, green, blue] = ruler.getImageData(0, 0, 1, 1).data;
  return (0.299 * red + 0.587 * green + 0.114 * blue) / 255;
}

/** A style's colours. In the dark theme a pale card turns dark, unless the style fixes the colour of its text. */
function paintOf(style) {
  const { font, color, shape } = style ?? {};
  if (["icon", "text"].includes(shape)) return { fill: "transparent", stroke: "none", ink: font?.color };
  const [background, stroke] = [color?.background, color && (color.border ?? "#7c8797")];
  if (!background || font?.color) return { fill: background, stroke, ink: font?.color };
  const brightness = brightnessOf(background);
  if (brightness < 0.88) return { fill: background, stroke, ink: brightness < 0.56 ? "white" : "black" };
  return { fill: `light-dark(${background}, color-mix(in srgb, ${stroke} 22%, #171c24))`, stroke };
}

function drawCard(card, side) {
  const { fill, stroke, ink } = (card.paint ??= paintOf(card.style));
  const text = (part, lines, aboveEnd) => {
    const spans = lines.map((line, at) => {
      const y = card.head - aboveEnd - (lines.length - 1 - at) * LINE;
      return svg("tspan", { x: card.inset, y }, shortened(line, card.fonts[part], card.textWidth));
    });
    return styled(svg("text", { class: part }, spans), { font: card.fonts[part], fill: ink });
  };
  const icon = card.style?.icon;
  const iconPlace = { class: "icon", x: card.inset - 15, y: card.head - 15, "text-anchor": "middle" };
  const iconStyle = icon && { fontFamily: icon.face, fontSize: `${Math.min(icon.size ?? 18, 24)}px` };
  const attributes = {
    class: classes("card", card.node.role, card.doubtful && "doubtful", card.idle && "idle", side),
    transform: `translate(${pair(card)}) scale(${card.scale})`,
    role: card.rows.length ? "group" : "link",
    "aria-label": `${card.title}, ${card.subtitle}`,
  };
  return svg(
    "g",
    attributes,
    svg("title", {}, `${card.title}\n${placeOf(card.node)}`),
    styled(svg("path", { class: "outline", d: outline(card) }), { fill, stroke }),
    text("title", card.lines, 25),
    text("subtitle", [card.subtitle], 8),
    icon && styled(svg("text", iconPlace, icon.code), { ...iconStyle, fill: icon.color ?? ink }),
  );
}

function drawRow(card, value, at, lineage) {
  const text = value.more ? `${value.more} more` : value.name;
  const side = lineage?.sideOf(value);
  const kind = value.more ? "more" : value.properties.passthrough ? "passes" : value.role === "field" && "made";
  const words = svg("text", { x: card.inset, y: 14 }, shortened(text, card.fonts.row, card.textWidth));
  return svg(
    "g",
    { class: classes("row", kind, side), transform: `translate(0,${card.head + at * ROW})`, role: "link" },
    svg("rect", { x: 3, rx: 3, width: card.innerWidth - 6, height: ROW - 1 }),
    styled(words, { fill: !side && card.paint.ink }),
    svg("title", {}, text),
  );
}

/** From row to row, for the values that are lit. A link passes over those that the scene does not show. */
function rowLinks(scene, lineage) {
  const places = new Map();
  for (const card of scene.cards) {
    card.rows.forEach((value, at) => {
      if (lineage.sideOf(value)) places.set(value, { card, y: card.y + (card.head + (at + 0.5) * ROW) * card.scale });
    });
  }
  // In a scene that runs downwards, these links keep to the right of the cards.
  const port = ({ card, y }, way) => {
    const side = scene.downwards ? 1 : way * card.sign;
    const x = centreOf(card).x + (side * card.width) / 2;
    return [pair({ x, y }), pair({ x: x + side * 28, y })];
  };
  return [...places].flatMap(([value, to]) => {
    const side = lineage.origins.has(value) ? lineage.origins : lineage.impact;
    const isPassed = (node) => node === value || (!places.has(node) && node.role === "field");
    const before = (node) => (isPassed(node) ? sources(node, ...FLOW).filter((each) => side.has(each)) : []);
    return [...reach([value], before).keys()]
      .filter((node) => node !== value && places.has(node))
      .map((node) => {
        const [[start, out], [end, back]] = [
          port(places.get(rowOfWriter(node, value)) ?? places.get(node), 1),
          port(to, -1),
        ];
        return {
          kind: side === lineage.origins ? "origin" : "impact",
          assumed: arriving(value, ...FLOW).some((edge) => edge.assumed && edge.source === node),
          path: `M${start}C${out} ${back} ${end}`,
        };
      });
  });
}

/** A column is written from a step's incoming field, but the link reads better from that step's own row. */
function rowOfWriter(field, column) {
  const writer = arriving(column, "populates").find((edge) => edge.source === field)?.step;
  return targets(field, "derives").find((each) => each.owner.id === writer && each.properties.passthrough);
}

/** It explains only the kinds of link that are drawn. */
function drawLegend(scene) {
  const isDrawn = ([kind]) => canvas.querySelector(`.link${kind ? `.${kind}` : '[class="link"]'}`);
  const item = ([kind, meaning]) => {
    const line = svg("path", { class: `link ${kind}`, d: "M0,8 H34" });
    const sample = svg("svg", { width: 34, height: 16 }, line, drawLabel({ kind, middle: { x: 17, y: 8 } }));
    return element("span", {}, sample, meaning);
  };
  fill("legend", scene.legend.filter(isDrawn).map(item), scene.note && element("strong", {}, scene.note));
}
