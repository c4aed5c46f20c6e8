// The address says what is shown, so that the back button and bookmarks work:
// #area=N, #all, #around=NODE, #steps=NODE or #trace=NODE, and perhaps &select=NODE.

let shown = {};

function viewAt(address) {
  const [view, argument = ""] = [...address][0] ?? [];
  const node = argument === "" ? null : nodes[argument];
  const isFor = (...roles) => roles.includes(node?.role);
  if (view === "steps" && isFor("document")) return { view, node, scene: () => documentScene(node) };
  if (view === "around" && isFor("document", "datasource"))
    return { view, node, scene: () => neighbourhoodScene(node) };
  if (view === "trace" && isValue(node)) return { view, node, scene: () => traceScene(lineageOf(node)) };
  if (view === "all") return { view, scene: () => ({ ...areaScene([...feeds.values()]), isOverview: true }) };
  const area = (view === "area" && areas[Number(argument)]) || firstArea;
  return { view: "area", area, scene: () => ({ ...areaScene(area.feeds), isOverview: true }) };
}

function crumbs({ view, node }, area) {
  const trail = [
    area
      ? anchor(`#area=${area.number}`, areas.length > 1 ? area.name : "Feeds and datasources")
      : anchor("#all", "Everything"),
  ];
  const last = { steps: "", around: "Around ", trace: "Trace of " }[view];
  return node ? [...trail, element("strong", {}, last + titleOf(node))] : trail;
}

function areaOf(node) {
  const datasource = node.role === "column" ? node.owner : node;
  return (documentOf(node)?.feed ?? [...writersOf(datasource), ...readersOf(datasource)][0])?.area;
}

function render() {
  const address = new URLSearchParams(location.hash.slice(1));
  const picked = nodes[Number(address.get("select") ?? NaN)];
  const view = viewAt(address);
  const key = view.view === "all" ? "all" : `${view.view}=${view.node?.id ?? view.area.number}`;
  const isNew = key !== shown.key;
  const selected = picked && picked.role !== "connection" ? picked : view.node;
  const lineage = isValue(selected) ? lineageOf(selected) : null;
  const area = view.node ? areaOf(view.node) : view.area;
  fill("crumbs", crumbs(view, area));
  showContents(area, view.node?.feed);
  showDetails(selected, lineage, view);
  if (isNew) {
    const { width, height } = windowSize();
    shown = { ...view, key, scene: layOut(view.scene(), width / height) };
  }
  drawLegend(shown.scene);
  draw(shown.scene, selected, lineage, clicked);
  const card = shown.scene.cards.find((each) => each.node === selected || each.values?.includes(selected));
  if (isNew || (card && !isInSight(card))) frame(shown.scene, view.view === "all" ? 0 : SMALLEST_START, card);
}

function clicked(node) {
  if (node?.role === "document") location.hash = addressOf(node);
  else if (node && shown.view === "trace") location.hash = `#trace=${node.id}`;
  else location.hash = node ? `${shown.key}&select=${node.id}` : shown.key;
}

const search = document.getElementById("search");
search.addEventListener("input", () => showResults(search.value));
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && search.value.trim()) document.querySelector("#results a")?.click();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
document.getElementById("zoom-in").addEventListener("click", () => zoomBy(1.3));
document.getElementById("zoom-out").addEventListener("click", () => zoomBy(1 / 1.3));
document.getElementById("fit").addEventListener("click", () => frame(shown.scene, 0));
window.addEventListener("hashchange", render);
render();
