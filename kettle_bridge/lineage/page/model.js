// The graph, and the walks over it.

const data = JSON.parse(document.getElementById("data").textContent);

const ROLES = {
  Transformation: "document",
  Job: "document",
  "Transformation Step": "step",
  "Job Entry": "step",
  "Transformation Stream field": "field",
  "Database Column": "column",
  "File Field": "column",
  "Database Connection": "connection",
};
const FLOW = ["derives", "populates"];

const nodes = data.nodes.map(([shape, name], id) => {
  const [type, properties] = data.shapes[shape];
  return { id, name, type, properties, role: ROLES[type] ?? "datasource", parts: [], arriving: [], leaving: [] };
});
data.nodes.forEach(([, , owner], id) => {
  nodes[id].owner = nodes[owner];
  nodes[owner]?.parts.push(nodes[id]);
});
for (const [shape, from, to] of data.edges) {
  const [label, properties] = data.shapes[shape];
  const edge = { ...properties, label, source: nodes[from], target: nodes[to] };
  edge.source.leaving.push(edge);
  edge.target.arriving.push(edge);
}

const distinct = (items) => [...new Set(items)];
const arriving = (node, ...labels) => node.arriving.filter((edge) => labels.includes(edge.label));
const leaving = (node, ...labels) => node.leaving.filter((edge) => labels.includes(edge.label));
const sources = (node, ...labels) => distinct(arriving(node, ...labels).map((edge) => edge.source));
const targets = (node, ...labels) => distinct(leaving(node, ...labels).map((edge) => edge.target));
const isValue = (node) => node?.role === "field" || node?.role === "column";
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** All that can be reached, nearest first, each with the one that it was reached from. */
function reach(starts, neighbours) {
  const reached = new Map(starts.map((start) => [start, null]));
  for (const node of reached.keys()) {
    for (const next of neighbours(node)) if (!reached.has(next)) reached.set(next, node);
  }
  return reached;
}

// A file is one feed, however many of its calls were analysed.
const feeds = new Map();
for (const node of nodes.filter((each) => each.role === "document")) {
  const path = node.properties.path;
  if (!feeds.has(path)) feeds.set(path, { path, node, calls: [], after: [], before: [] });
  node.feed = feeds.get(path);
  node.feed.calls.push(node);
}
for (const feed of feeds.values()) {
  const steps = feed.calls.flatMap((call) => call.parts);
  const ofFeeds = (documents) => distinct(documents.map((each) => each.feed));
  feed.reads = distinct(steps.flatMap((step) => sources(step, "isreadby")));
  feed.writes = distinct(steps.flatMap((step) => targets(step, "writesto")));
  feed.runs = ofFeeds(steps.flatMap((step) => targets(step, "executes")));
  feed.runBy = ofFeeds(feed.calls.flatMap((call) => sources(call, "executes").map((step) => step.owner)));
}
for (const [earlier, later] of data.order) {
  feeds.get(later).after.push(feeds.get(earlier));
  feeds.get(earlier).before.push(feeds.get(later));
}

const writersOf = (datasource) => distinct(sources(datasource, "writesto").map((step) => step.owner.feed));
const readersOf = (datasource) => distinct(targets(datasource, "isreadby").map((step) => step.owner.feed));
const documentOf = (node) => (node.role === "document" ? node : node.owner && documentOf(node.owner));

/** What a field or column comes from, and what is made from it. */
function lineageOf(node) {
  const origins = reach([node], (each) => sources(each, ...FLOW));
  const impact = reach([node], (each) => targets(each, ...FLOW));
  const sideOf = (each) => (each === node ? "selected" : origins.has(each) ? "origin" : impact.has(each) && "impact");
  return { node, origins, impact, sideOf };
}

/** Each beginning, with the way from there, as in `Middle Name → substring[0, 1] → MI`. */
function beginnings({ origins }) {
  const all = [...origins.keys()];
  const starts = all.filter((node) => !arriving(node, ...FLOW).length);
  return (starts.length ? starts : all.filter((node) => node.role === "column")).map((start) => {
    const words = [start.properties.operation, start.name].filter(Boolean);
    let assumed = false;
    for (let at = start, next; (next = origins.get(at)); at = next) {
      const edge = arriving(next, ...FLOW).find((each) => each.source === at);
      if (edge.operation && edge.operation !== "rename") words.push(...edge.operation.split(" -> "));
      if (next.name !== words.at(-1)) words.push(next.name);
      assumed ||= edge.assumed;
    }
    return { start, way: words.join(" → "), assumed };
  });
}

/** The columns that get the value, the steps that read it, and the datasources whose rows it decides. */
function consequences({ node, impact }) {
  const reached = [...impact.keys()];
  const uses = reached.flatMap((each) => arriving(each, "uses"));
  const deciding = uses.filter((use) => use.kind !== "value").map((use) => use.source);
  const rowsGoTo = (each) =>
    leaving(each, "hops_to", "writesto", "isreadby")
      .filter((edge) => !edge.disabled && !(edge.label === "hops_to" && each.type === "Job Entry"))
      .map((edge) => edge.target);
  return {
    columns: reached.filter((each) => each.role === "column" && each !== node),
    steps: distinct(uses.map((use) => use.source)),
    rowsOf: [...reach(deciding, rowsGoTo).keys()].filter((each) => each.role === "datasource"),
  };
}

/** Where a node is, in a few words. */
function placeOf(node) {
  if (node.role === "document") return node.properties.path;
  if (node.role === "datasource") return node.properties.description ?? node.properties.identity;
  if (node.role === "step") return fileName(node.owner.properties.path);
  if (node.role === "field") return `${node.owner.name} · ${placeOf(node.owner)}`;
  // Namesakes that could not be matched differ only in their feed.
  const feed = node.owner.properties.unresolved && [...writersOf(node.owner), ...readersOf(node.owner)][0];
  return feed ? `${node.owner.name} · ${fileName(feed.path)}` : node.owner.name;
}
