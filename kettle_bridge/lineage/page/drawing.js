// Draws a scene that is laid out, and moves around in it. Names only ever go in as text.

// Below this, text cannot be read, so a view starts on a part of the scene instead.
const SMALLEST_START = 0.68;
const MARGIN = 22;

const canvas = d3.select("#canvas");
const stage = d3.select("#scene");
const zoom = d3.behavior
  .zoom()
  .scaleExtent([0.02, 3])
  .on("zoom", () => stage.attr("transform", `translate(${d3.event.translate}) scale(${d3.event.scale})`));
canvas.call(zoom).on("dblclick.zoom", null);

const ARROWS = ["plain", "origin", "impact", "order"];
canvas
  .select("defs")
  .selectAll("marker")
  .data(ARROWS)
  .enter()
  .append("marker")
  .attr({ viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" })
  .attr({ id: (kind) => `arrow-${kind}`, class: (kind) => kind, markerUnits: "userSpaceOnUse" })
  .append("path")
  .attr("d", "M0,0 L8,4 L0,8 Z");

const curve = d3.svg
  .line()
  .interpolate("basis")
  .x((point) => point.x)
  .y((point) => point.y);
const classes = (...names) => names.filter(Boolean).join(" ");
const windowSize = () => canvas.node().getBoundingClientRect();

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

function draw(scene, selected, lineage, onClick) {
  stage.selectAll("*").remove();
  const lightsRows = Boolean(lineage) && scene.cards.some((card) => card.values);
  for (const card of scene.cards) card.rows = rowsOf(card, lineage);
  const links = drawLinks(scene.links, lightsRows);
  if (lightsRows) drawLinks(rowLinks(scene, lineage), false);
  drawLabels(scene.links.filter((link) => link.label && link.middle));
  const clicked = (node) => {
    d3.event.stopPropagation();
    if (!d3.event.defaultPrevented) onClick(node); // the end of a drag is no click
  };
  const isDim = (card) => lightsRows && card.values && !card.values.some(lineage.sideOf);
  const cards = stage
    .append("g")
    .selectAll("g")
    .data(scene.cards)
    .enter()
    .append("g")
    .attr("class", (card) =>
      classes(
        "card",
        card.doubtful && "doubtful",
        card.idle && "idle",
        isDim(card) && "dim",
        card.node === selected ? "selected" : lineage?.sideOf(card.node),
      ),
    )
    .attr("transform", (card) => `translate(${card.x},${card.y}) scale(${card.scale})`)
    .on("click", (card) => clicked(card.node))
    .on("mouseenter", (card) => lineage || links.classed("near", (link) => card.links.includes(link)))
    .on("mouseleave", () => links.classed("near", false));
  drawHeads(cards);
  drawRows(cards, lineage, clicked);
  canvas.on("click", () => clicked(null));
}

function drawLinks(links, areDim) {
  return stage
    .append("g")
    .selectAll("path")
    .data(links)
    .enter()
    .append("path")
    .attr("class", (link) => classes("link", link.kind, link.assumed && "assumed", areDim && "dim"))
    .attr("marker-end", (link) => `url(#arrow-${ARROWS.includes(link.kind) ? link.kind : "plain"})`)
    .attr("d", (link) => curve(link.points));
}

function drawLabels(links) {
  const labels = stage
    .append("g")
    .selectAll("g")
    .data(links)
    .enter()
    .append("g")
    .attr({ class: "label", transform: (link) => `translate(${link.middle.x},${link.middle.y})` });
  const width = (link) => widthOf(link.label, LABEL_FONT) + 6;
  labels.append("rect").attr({ x: (link) => -width(link) / 2, y: -8, width, height: 16 });
  labels
    .append("text")
    .attr({ "text-anchor": "middle", y: 4 })
    .text((link) => link.label);
  labels.append("title").text((link) => link.text);
}

const isBare = (card) => ["icon", "text"].includes(card.style?.shape);

/** The colour of a card's text, where the usual one will not do. */
function inkOf(card) {
  const { font, color } = card.style ?? {};
  const isDark = color?.background && !isBare(card) && d3.lab(color.background).l < 60;
  return font?.color ?? (isDark ? "white" : null);
}

function drawHeads(cards) {
  cards.append("title").text((card) => `${card.title}\n${placeOf(card.node)}`);
  cards
    .append("path")
    .attr({ class: "outline", d: outline })
    .style("fill", (card) => (isBare(card) ? "transparent" : card.style?.color?.background))
    .style("stroke", (card) => (isBare(card) ? "none" : card.style?.color && (card.style.color.border ?? "#7c8797")));
  for (const [part, aboveEnd] of [
    ["title", 24],
    ["subtitle", 9],
  ]) {
    cards
      .append("text")
      .attr({ class: part, x: (card) => card.inset, y: (card) => card.head - aboveEnd })
      .style({ font: (card) => card.fonts[part], fill: inkOf })
      .text((card) => shortened(card[part], card.fonts[part], card.textWidth));
  }
  cards
    .filter((card) => card.style?.icon)
    .append("text")
    .attr({ class: "icon", x: (card) => card.inset - 15, y: (card) => card.head - 15, "text-anchor": "middle" })
    .style("font-family", ({ style }) => style.icon.face)
    .style("font-size", ({ style }) => `${Math.min(style.icon.size ?? 18, 24)}px`)
    .style("fill", (card) => card.style.icon.color ?? inkOf(card))
    .text(({ style }) => style.icon.code);
}

function drawRows(cards, lineage, clicked) {
  const rows = cards
    .selectAll("g")
    .data((card) => card.rows.map((value, at) => ({ card, value, at })))
    .enter()
    .append("g")
    .attr("class", ({ value }) =>
      value.more
        ? "row more"
        : classes(
            "row",
            value.properties.passthrough ? "passes" : value.role === "field" && "made",
            lineage?.sideOf(value),
          ),
    )
    .attr("transform", ({ card, at }) => `translate(0,${card.head + at * ROW})`)
    .on("click", ({ card, value }) => clicked(value.more ? card.node : value));
  rows.append("rect").attr({ x: 3, rx: 3, width: ({ card }) => card.innerWidth - 6, height: ROW - 1 });
  const text = (value) => (value.more ? `${value.more} more` : value.name);
  rows
    .append("text")
    .attr({ x: ({ card }) => card.inset, y: 13.5, "font-size": 12 })
    .style("fill", ({ card, value }) => (lineage?.sideOf(value) ? null : inkOf(card)))
    .text(({ card, value }) => shortened(text(value), card.fonts.row, card.textWidth));
  rows.append("title").text(({ value }) => text(value));
}

/** From row to row, for the values that are lit. A link passes over those that the scene does not show. */
function rowLinks(scene, lineage) {
  const places = new Map();
  for (const card of scene.cards) {
    card.rows.forEach((value, at) => {
      if (lineage.sideOf(value)) places.set(value, { card, y: card.y + (card.head + (at + 0.5) * ROW) * card.scale });
    });
  }
  return [...places].flatMap(([value, to]) => {
    const side = lineage.origins.has(value) ? lineage.origins : lineage.impact;
    const isPassed = (node) => node === value || (!places.has(node) && node.role === "field");
    const before = (node) => (isPassed(node) ? sources(node, ...FLOW).filter((each) => side.has(each)) : []);
    return [...reach([value], before).keys()]
      .filter((node) => node !== value && places.has(node))
      .map((node) => {
        const from = places.get(rowOfWriter(node, value)) ?? places.get(node);
        const [start, end] = [from.card.x + from.card.width, to.card.x];
        return {
          kind: side === lineage.origins ? "origin" : "impact",
          assumed: arriving(value, ...FLOW).some((edge) => edge.assumed && edge.source === node),
          points: [
            { x: start, y: from.y },
            { x: start + 24, y: from.y },
            { x: end - 24, y: to.y },
            { x: end, y: to.y },
          ],
        };
      });
  });
}

/** A column is written from a step's incoming field, but the link reads better from that step's own row. */
function rowOfWriter(field, column) {
  const writer = arriving(column, "populates").find((edge) => edge.source === field)?.step;
  return targets(field, "derives").find((each) => each.owner.id === writer && each.properties.passthrough);
}

function moveTo(x, y, scale) {
  zoom.scale(scale).translate([x, y]).event(canvas);
}

/** Show the whole scene, or, if that would be smaller than `smallest`, the part around a card. */
function frame(scene, smallest, card) {
  const { width, height } = windowSize();
  const whole = Math.min((width - 2 * MARGIN) / scene.width, (height - 2 * MARGIN) / scene.height);
  const scale = Math.min(1.15, Math.max(whole, smallest));
  const first = d3.min(scene.cards, (each) => (scene.downwards ? each.y : each.x));
  const focus = card ?? scene.cards.find((each) => (scene.downwards ? each.y : each.x) === first);
  const offset = (room, size, middle) =>
    size * scale <= room - 2 * MARGIN + 1
      ? (room - size * scale) / 2
      : Math.min(MARGIN, Math.max(room - MARGIN - size * scale, room / 2 - middle * scale));
  const middle =
    focus && (card || !scene.isOverview) ? [focus.x + focus.width / 2, focus.y + focus.height / 2] : [0, 0];
  moveTo(offset(width, scene.width, middle[0]), offset(height, scene.height, middle[1]), scale);
}

function isInSight(card) {
  const { width, height } = windowSize();
  const [x, y] = [card.x + card.width / 2, card.y + card.height / 2].map(
    (at, axis) => at * zoom.scale() + zoom.translate()[axis],
  );
  return x > 0 && x < width && y > 0 && y < height;
}

function zoomBy(factor) {
  const { width, height } = windowSize();
  const [least, most] = zoom.scaleExtent();
  const scale = Math.min(most, Math.max(least, zoom.scale() * factor));
  const [x, y] = [width / 2, height / 2].map((at, axis) => at - ((at - zoom.translate()[axis]) * scale) / zoom.scale());
  moveTo(x, y, scale);
}

function drawLegend(scene) {
  const legend = d3.select("#legend").text("");
  for (const [kind, meaning] of scene.legend) {
    const item = legend.append("span");
    item
      .append("svg")
      .attr({ width: 22, height: 8 })
      .append("path")
      .attr({ class: `link ${kind}`, d: "M0,4 H22" });
    item.append("span").text(meaning);
  }
  if (scene.note) legend.append("strong").text(scene.note);
}
