// Search, by a name alone or with what it is in: `orders`, `orders.amount`, `report.csv: revenue`.

const MOST_RESULTS = 60;
const SEARCH_ORDER = ["folder", "document", "datasource", "column", "field", "step"];
const searchBox = byId("search");
const wordsOf = (text) =>
  text
    .toLowerCase()
    .split(/[\s.:/\\]+/)
    .filter(Boolean);
let searchIndex;

/** A field is found where it is made, not at each step that it passes, and once for all the calls of its file. */
function indexed() {
  const named = nodes.filter((node) => SEARCH_ORDER.includes(node.role) && !node.properties.passthrough);
  const isFirst = (node) => (documentOf(node) ? [node.role, placeOf(node), node.name].join("\n") : node);
  return [...folders.values(), ...distinctBy(named, isFirst)].map((node) => {
    const store = [node, node.owner].find((each) => each?.role === "datasource");
    const also = { document: `${node.name} ${placeOf(node)}`, folder: node.path }[node.role] ?? "";
    return {
      node,
      name: wordsOf(titleOf(node)).join(" "),
      own: `${titleOf(node)} ${also}`.toLowerCase(),
      place: `${placeOf(node)} ${store ? identityOf(store) : ""}`.toLowerCase(),
    };
  });
}

function search(query) {
  const words = wordsOf(query);
  const typed = words.join(" ");
  const rank = ({ node, name }) => {
    const qualified = node.owner ? ` ${wordsOf(titleOf(node.owner)).join(" ")} ${name}` : "";
    const isQualified =
      typed.length > name.length && qualified && (qualified.endsWith(` ${typed}`) || ` ${typed}`.endsWith(qualified));
    const closeness = [name === typed || isQualified, words.includes(name), name.includes(typed), true].findIndex(
      Boolean,
    );
    return 10 * closeness + SEARCH_ORDER.indexOf(node.role);
  };
  return (searchIndex ??= indexed())
    .filter(({ own }) => words.some((word) => own.includes(word)))
    .filter(({ own, place }) => words.every((word) => own.includes(word) || place.includes(word)))
    .map((entry) => [rank(entry), entry.node])
    .sort(([one], [other]) => one - other)
    .map(([, node]) => node);
}

/** The feeds that write and read a datasource or a column. */
function usersOf(node) {
  const ofSteps = (steps) => distinct(steps.map((step) => documentOf(step).feed));
  const isColumn = node.role === "column";
  const writers = isColumn ? ofSteps(sources(node, "populates")) : writersOf(node);
  const readers = isColumn ? ofSteps([...targets(node, "populates"), ...sources(node, "uses")]) : readersOf(node);
  const line = (verb, some) => {
    const names = some.slice(0, 3).map((feed) => fileName(feed.path));
    const text = `${verb} ${names.join(", ")}${some.length > 3 ? ` and ${some.length - 3} more` : ""}`;
    return some.length > 0 && element("small", { title: some.map((feed) => feed.path).join("\n") }, text);
  };
  return [line("Written by", writers), line("Read by", readers)];
}

function searchResult(node) {
  const kind = { document: node.type, datasource: node.type, step: node.type === "Job Entry" ? "entry" : "step" };
  return [
    element("span", { className: "kind" }, (kind[node.role] ?? node.role).toLowerCase().replace("database ", "")),
    mention(node),
    node.role === "folder" && small(counted(node.feeds.length, "feed")),
    ["datasource", "column"].includes(node.role) && usersOf(node),
  ];
}

function showResults() {
  const isSearching = searchBox.value.trim() !== "";
  byId("results").hidden = !isSearching;
  byId("contents").hidden = isSearching;
  const found = isSearching ? search(searchBox.value) : [];
  const total =
    found.length > MOST_RESULTS ? `The best ${MOST_RESULTS} of ${found.length}` : counted(found.length, "result");
  fill("results", element("small", { role: "status" }, total), list(found.slice(0, MOST_RESULTS), searchResult));
}

function clearSearch() {
  searchBox.value = "";
  showResults();
  searchBox.focus();
}

searchBox.addEventListener("input", showResults);
document.querySelector("nav").addEventListener("keydown", (event) => {
  const stops = [searchBox, ...byId("results").querySelectorAll("a")];
  const [at, by] = [stops.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (at < 0) return;
  if (event.key === "Escape") clearSearch();
  if (by || (event.key === "Enter" && at === 0)) {
    event.preventDefault();
    stops[at + (by ?? 1)]?.focus();
    if (!by) stops[1]?.click();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== searchBox && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    clearSearch();
  }
});
