// Shows the view that the address names, and keeps the title, breadcrumb, focus and theme in step with it.

const cameras = new Map(); // by view, so that Back returns to the same pan and zoom
let shown = {};

const VIEW_WORDS = { around: "Around ", trace: "Trace of ", impact: "Feeds affected by " };
const fullTitleOf = (node) => (isValue(node) ? `${node.owner.name}: ${node.name}` : titleOf(node));

function sceneOf(view, room) {
  if (view.kind === "folder") return folderScene(view, room);
  const trace = (node) => traceScene(lineageOf(node));
  const scenes = { steps: documentScene, around: neighbourhoodScene, impact: impactScene, trace };
  return layOut(scenes[view.kind](view.subject), room);
}

/** From the project down through the folders and the callers of the file. */
function crumbs({ kind, subject }) {
  const call = documentOf(subject);
  const files = call ? [...callersOf(call), call] : [];
  const above = foldersDownTo(
    subject.role === "folder" ? subject : ((files[0] && documentOf(files[0]).feed.folder) ?? root),
  );
  const trail = [...above, ...files, ...(subject.role === "column" ? [subject.owner] : [])];
  const link = (node) => anchor(addressOf(node), titleOf(documentOf(node) ?? node));
  const last = element("strong", {}, (VIEW_WORDS[kind] ?? "") + titleOf(subject));
  return [...trail.filter((node) => node !== subject).map(link), last];
}

function titleOfView({ kind, subject, selected, names }) {
  const own = (VIEW_WORDS[kind] ?? "") + (subject.path || fullTitleOf(subject));
  const notes = [
    names.part && `part ${names.part}`,
    "all" in names && "everything",
    names.via && `through ${names.via}`,
  ];
  return dotted(selected !== subject && fullTitleOf(selected), own, ...notes, "Lineage");
}

function pager({ subject }, { part, parts, isSummary }) {
  const to = (names, text) => button(address({ ...namesOf(subject), ...names }), text);
  return [
    parts > 1 && [
      part > 1 && to({ part: part - 1 }, "Previous"),
      `Part ${part} of ${parts}`,
      part < parts && to({ part: part + 1 }, "Next"),
    ],
    isSummary && to({ all: "" }, "Show everything"),
  ];
}

function render() {
  const view = viewAt(location.hash);
  const { selected } = view;
  const lineage = isValue(selected) ? lineageOf(selected) : null;
  const [focused, isNew] = [document.activeElement, view.key !== shown.key];
  const wasInGraph = canvas.contains(focused);
  document.title = titleOfView(view);
  fill("gone", view.gone && `${view.gone} It may have been renamed or removed. This is the nearest that is left.`);
  fill("crumbs", crumbs(view));
  markInTree(view.subject.role === "folder" ? view.subject : documentOf(view.subject)?.feed);
  showDetails(view, lineage);
  const [scene, before] = [isNew ? sceneOf(view, roomForScene()) : shown.scene, shown.selected];
  shown = { ...view, scene };
  fill("pager", pager(view, scene));
  const elements = draw(scene, selected, lineage, choose);
  drawLegend(scene);
  const card = scene.cards.find((each) => each.node === selected || each.values?.includes(selected));
  if (isNew) {
    const last = cameras.get(view.key);
    if (last) moveTo(last.camera);
    else frame(scene, "all" in view.names ? 0 : READABLE, card);
    if (card && last?.selected !== selected) bringIntoSight(card);
  } else if (card && selected !== before && !wasInGraph) bringIntoSight(card);
  remember();
  // What had the focus may just have been replaced.
  if (!focused.isConnected) {
    const inGraph = wasInGraph && (elements.get(selected) ?? (isNew ? null : elements.get(before)));
    const kept = camera;
    (inGraph || byId("details").querySelector("h2")).focus({ preventScroll: true });
    moveTo(kept);
  }
}

function remember() {
  cameras.set(shown.key, { camera, selected: shown.selected });
  const size = windowSize();
  const outside = shown.scene.cards.filter((card) => !isInSight(card, size)).length;
  byId("outside").textContent = outside ? `${counted(outside, "card")} out of view` : "";
}

/** Feeds and folders open. Anything else is selected where it is, unless the view is of one such thing. */
function choose(node) {
  if (shown.kind === "trace" && node) location.hash = addressOf(node, "trace");
  else if (!node) location.hash = shown.key;
  else if (["folder", "document"].includes(node.role) || !["folder", "document"].includes(shown.subject.role)) {
    location.hash = addressOf(node);
  } else location.hash = address({ ...shown.names, ...namesOf(node) });
}

function chooseTheme(theme) {
  document.documentElement.style.colorScheme = theme ?? "";
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  Object.assign(byId("theme"), { textContent: isDark ? "Light" : "Dark", value: isDark ? "light" : "dark" });
}

/** A notebook's frame has no storage. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** When the page comes from the service, it loads again once the project has changed. */
async function followChanges() {
  let trouble = "";
  try {
    const status = await (await fetch(`api/status${location.search}`)).json();
    if (status.revision && status.revision !== data.revision) return location.reload();
    trouble = status.error;
  } catch {
    trouble = "the service does not answer.";
  }
  fill("stale", trouble && `This page may be out of date: ${trouble}`);
  setTimeout(followChanges, 2000);
}

// In a notebook's frame, a plain link would lead to the notebook's own address.
document.addEventListener("click", (event) => {
  const href = event.target.closest("a")?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = href;
});
canvas.addEventListener("click", () => wasDragged || choose(null));
canvas.addEventListener("moved", remember);
byId("fit").addEventListener("click", () => frame(shown.scene, 0));
byId("to-graph").addEventListener("click", () => canvas.querySelector(".card")?.focus());
byId("to-details").addEventListener("click", () => byId("details").querySelector("h2").focus());
byId("theme").addEventListener("click", ({ target: { value } }) => {
  withStorage((storage) => storage.setItem("lineage-theme", value));
  chooseTheme(value);
});
window.addEventListener("hashchange", render);
window.addEventListener("resize", () => {
  cameras.clear();
  shown = {};
  render();
});
chooseTheme(withStorage((storage) => storage.getItem("lineage-theme")));
render();
if (data.revision) setTimeout(followChanges, 2000);
