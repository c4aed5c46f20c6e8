// The graph, its feeds and its folders, read from the data in the page.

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
const dotted = (...parts) => parts.filter(Boolean).join(" · ");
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

const datasources = nodes.filter((node) => node.role === "datasource");
const touchedBy = (some) => distinct(some.flatMap((feed) => [...feed.reads, ...feed.writes]));
const possiblySame = (datasource) => data.possiblySame[datasource.id].map((id) => nodes[id]);
const byPath = (one, other) => one.path.localeCompare(other.path, "en", { numeric: true });

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const distinctBy = (items, keyOf) => [...groupBy(items, keyOf).values()].map(([first]) => first);

// A folder's `feeds` are all those below it, and `own` those directly in it. The root's path is empty.
const folders = new Map();

function folderAt(path) {
  if (!folders.has(path)) {
    const parent = path ? folderAt(path.split("/").slice(0, -1).join("/")) : null;
    const name = fileName(path) || data.name;
    folders.set(path, { role: "folder", id: `/${path}`, path, name, parent, children: [], own: [], feeds: [] });
    parent?.children.push(folders.get(path));
  }
  return folders.get(path);
}

const root = folderAt("");
const foldersDownTo = (folder) => (folder ? [...foldersDownTo(folder.parent), folder] : []);
const problemsIn = (folder) => data.problems.filter((each) => folder === root || each.startsWith(`${folder.path}/`));
const problemsOf = (feed) => data.problems.filter((each) => each.startsWith(`${feed.path}: `));
for (const feed of [...feeds.values()].sort(byPath)) {
  feed.folder = folderAt(feed.path.split("/").slice(0, -1).join("/"));
  feed.folder.own.push(feed);
  for (const folder of foldersDownTo(feed.folder)) folder.feeds.push(feed);
}

/** The steps and entries through which this call of a file is reached, outermost first. */
function callersOf(call) {
  const seen = new Set([call]);
  const chain = [];
  for (let step; (step = sources(call, "executes").find((each) => !seen.has(each.owner))); call = step.owner) {
    seen.add(step.owner);
    chain.unshift(step);
  }
  return chain;
}

const titleOf = (node) => (node.role === "document" ? fileName(node.properties.path) : node.name);
const datasourcesByName = groupBy(datasources, (node) => node.name.toLowerCase());

/** Nothing if no other datasource has its name; else the least that tells it from those. */
function distinctionOf(datasource) {
  const alike = datasourcesByName.get(datasource.name.toLowerCase());
  const { connection, identity } = datasource.properties;
  if (alike.length === 1) return "";
  return connection && alike.filter((each) => each.properties.connection === connection).length === 1
    ? connection
    : identity;
}

/** Where a node is, in a few words. */
function placeOf(node) {
  if (node.role === "folder") return node.path;
  if (node.role === "document") return node.properties.path;
  if (node.role === "datasource")
    return distinctionOf(node) || (node.properties.connection ?? node.properties.identity);
  if (node.role === "step") return node.owner.properties.path;
  const further = node.role === "field" ? placeOf(node.owner) : distinctionOf(node.owner);
  return dotted(node.owner.name, further);
}
