// The panels beside the graph: contents, search results and details.

const MOST_LISTED = 200;
const MOST_RESULTS = 60;

/** An element. Strings among its children become text, and empty ones are left out. */
function element(tag, attributes, ...children) {
  const made = Object.assign(document.createElement(tag), attributes);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const small = (text) => element("small", {}, text);
const anchor = (href, ...children) => element("a", { href }, ...children);
const button = (href, text) => element("a", { href, className: "button" }, text);
const warning = (text) => element("p", { className: "warning" }, text);
const fill = (id, ...children) => document.getElementById(id).replaceChildren(...children.flat().filter(Boolean));

/** The address of the view that shows a node best. */
function addressOf(node) {
  if (node.role === "document") return `#steps=${node.id}`;
  if (node.role === "datasource") return `#around=${node.id}`;
  return node.role === "column" ? `#trace=${node.id}` : `#steps=${documentOf(node).id}&select=${node.id}`;
}

const titleOf = (node) => (node.role === "document" ? fileName(node.properties.path) : node.name);
const mention = (node) => [
  anchor(addressOf(node), titleOf(node)),
  placeOf(node) !== titleOf(node) && small(placeOf(node)),
];
const mentionFeed = (feed) => mention(feed.node);

function section(title, items, show = mention, className = "") {
  if (!items.length) return [];
  const listed = items.slice(0, MOST_LISTED).map((item) => element("li", {}, show(item)));
  const rest = items.length > MOST_LISTED && small(`and ${items.length - MOST_LISTED} more; search for them`);
  return [element("h3", { className }, title), element("ul", {}, listed), rest];
}

function showContents(currentArea, currentFeed) {
  const link = (href, isCurrent, title, note) =>
    element("a", { href, title, className: isCurrent ? "current" : "" }, title, note);
  const feedItem = (feed) => element("li", {}, link(addressOf(feed.node), feed === currentFeed, fileName(feed.path)));
  const areaItem = (area) => {
    const above = area.folders.slice(0, -1).join("/");
    const note = small([counted(area.feeds.length, "feed"), above].filter(Boolean).join(" · "));
    const head = link(`#area=${area.number}`, area === currentArea && !currentFeed, area.name, note);
    return element(
      "li",
      { className: "area" },
      head,
      area === currentArea && element("ul", {}, area.feeds.map(feedItem)),
    );
  };
  const whole = element(
    "li",
    { className: "area" },
    link("#all", !currentArea, "Everything", small(counted(feeds.size, "feed"))),
  );
  fill("contents", element("ul", {}, areas.length > 1 && whole, areas.map(areaItem)));
  document.querySelector("#contents .current")?.scrollIntoView({ block: "nearest" });
}

const SEARCH_ORDER = ["document", "datasource", "column", "field", "step"];
// A field is found where it is made, not at each step that it passes, and in the first call of its file.
const searchable = nodes.filter(
  (node) =>
    SEARCH_ORDER.includes(node.role) && !node.properties.passthrough && (documentOf(node)?.properties.call ?? 1) === 1,
);

function showResults(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  document.getElementById("results").hidden = !words.length;
  document.getElementById("contents").hidden = words.length > 0;
  if (!words.length) return;
  const found = searchable.filter((node) => {
    const own = (node.searchedName ??= `${titleOf(node)} ${node.role === "document" ? node.name : ""}`.toLowerCase());
    return (
      words.some((word) => own.includes(word)) &&
      words.every((word) => own.includes(word) || placeOf(node).toLowerCase().includes(word))
    );
  });
  const rank = (node) => (words.includes(titleOf(node).toLowerCase()) ? 0 : 10) + SEARCH_ORDER.indexOf(node.role);
  const best = found.sort((one, other) => rank(one) - rank(other)).slice(0, MOST_RESULTS);
  const summary =
    found.length > best.length ? `The best ${best.length} of ${found.length}` : counted(found.length, "result");
  fill(
    "results",
    small(summary),
    element(
      "ul",
      {},
      best.map((node) => element("li", {}, mention(node))),
    ),
  );
}

function showDetails(node, lineage, { view, area }) {
  const details = { document: documentDetails, datasource: datasourceDetails, step: stepDetails };
  if (!node) fill("details", projectDetails(area));
  else {
    const kind = isValue(node) ? node.properties.kettleType : node.properties.pluginId;
    const head = [element("h2", {}, titleOf(node)), small([placeOf(node), kind].filter(Boolean).join(" · "))];
    fill("details", head, lineage ? valueDetails(lineage, view) : details[node.role](node));
  }
  document.getElementById("details").scrollTop = 0;
}

function projectDetails(area) {
  const ends = area ? touchedBy(area.feeds).filter((node) => !node.properties.unresolved) : [];
  const { exact, assumed } = data.coverage;
  const datasources = nodes.filter((node) => node.role === "datasource");
  const lacking = datasources.flatMap((node) => node.properties.unresolved?.split(", ") ?? []);
  const times = (name) => lacking.filter((other) => other === name).length;
  const unset = distinct(lacking)
    .map((name) => [name, times(name)])
    .sort((one, other) => other[1] - one[1])
    .map(([name]) => name);
  const apart = datasources.filter((node) => node.properties.unresolved).length;
  return [
    element("h2", {}, `${counted(feeds.size, "feed")}, ${counted(datasources.length, "datasource")}`),
    element("p", {}, `Lineage is exact for ${exact.toLocaleString("en")} of ${counted(exact + assumed, "step")}.`),
    element("p", {}, "Click a feed for its steps, then a field for its origins and impact. Drag and scroll to move."),
    apart > 0 &&
      warning(
        `${counted(apart, "datasource")} (dashed) cannot be matched between feeds, for lack of a value ` +
          `for ${unset.slice(0, 3).join(", ")}${unset.length > 3 ? ` and ${unset.length - 3} more` : ""}.`,
      ),
    ...profileDetails(),
    data.problems.length > 0 &&
      element(
        "details",
        { open: data.problems.length < 6 },
        element("summary", {}, counted(data.problems.length, "problem")),
        element(
          "ul",
          {},
          data.problems.map((problem) => element("li", {}, small(problem))),
        ),
      ),
    ...section(
      "Read here, written by no feed",
      ends.filter((node) => !writersOf(node).length),
    ),
    ...section(
      "Written here, read by no feed",
      ends.filter((node) => !readersOf(node).length),
    ),
  ];
}

function profileDetails() {
  const run = data.profile;
  if (!run) return [];
  return [
    element("h3", {}, "Run"),
    element(
      "p",
      {},
      `${run.status} after ${run.seconds} s${run.engine ? ` on ${run.engine}` : ""}`,
      small(run.startTime),
    ),
    ...run.errors.map((error) => warning(error.message)),
  ];
}

function documentDetails(node) {
  const { feed, properties } = node;
  const parameters = Object.entries(properties).filter(([key]) => key.startsWith("parameter_"));
  const callers = (call) =>
    sources(call, "executes")
      .map((step) => `${step.name} · ${placeOf(step)}`)
      .join(", ");
  const call = (each) => [
    each === node ? `Call ${each.properties.call}` : anchor(addressOf(each), `Call ${each.properties.call}`),
    small(callers(each)),
  ];
  return [
    properties.description && element("p", {}, properties.description),
    button(`#around=${feed.node.id}`, "Connected feeds"),
    ...(node.id === 0 ? profileDetails() : []),
    ...section("Reads", feed.reads),
    ...section("Writes", feed.writes),
    ...section("Runs", feed.runs, mentionFeed),
    ...section("Run by", feed.runBy, mentionFeed),
    ...section("Depends on", feed.after, mentionFeed),
    ...section("Runs before", feed.before, mentionFeed),
    ...section("Parameters", parameters, ([key, value]) => [key.slice("parameter_".length), small(value)]),
    ...section("Analysed for each call", feed.calls.length > 1 ? feed.calls : [], call),
    ...section(
      "Problems",
      data.problems.filter((problem) => problem.startsWith(`${feed.path}: `)),
      small,
    ),
  ];
}

function datasourceDetails(node) {
  const { unresolved, identity } = node.properties;
  return [
    unresolved
      ? warning(`It cannot be matched between feeds, for lack of a value for ${unresolved}.`)
      : small(identity),
    ...section("Columns", node.parts, (column) => anchor(addressOf(column), column.name)),
    ...section("Written by", sources(node, "writesto")),
    ...section("Read by", targets(node, "isreadby")),
  ];
}

function stepDetails(step) {
  const { lineage, reason, query } = step.properties;
  const counts = rowCounts(step);
  const made = (field) => distinct([field.properties.operation, ...field.arriving.map((edge) => edge.operation)]);
  const field = (each) => [anchor(addressOf(each), each.name), small(made(each).filter(Boolean).join("; "))];
  return [
    lineage === "assumed" && warning(`Its lineage is assumed: ${reason}.`),
    lineage === "idle" && warning("It does not run."),
    counts && element("p", {}, `Rows: ${counts.read} read, ${counts.written} written, ${counts.rejected} rejected.`),
    ...section("Runs", targets(step, "executes")),
    ...section("Connection", sources(step, "dependencyof"), (each) => [each.name, small(each.properties.address)]),
    ...section("Reads", sources(step, "isreadby")),
    ...section("Writes", targets(step, "writesto")),
    ...(query ? [element("h3", {}, "SQL"), element("pre", {}, query)] : []),
    ...section(
      "Makes or changes",
      step.parts.filter((each) => !each.properties.passthrough),
      field,
    ),
    ...section(
      "Passes on",
      step.parts.filter((each) => each.properties.passthrough),
      field,
    ),
  ];
}

function valueDetails(lineage, view) {
  const { node } = lineage;
  const { columns, steps, rowsOf: datasources } = consequences(lineage);
  const origin = ({ start, way, assumed }) => [
    ...mention(start),
    way !== start.name && element("code", {}, way),
    assumed && small("assumed"),
  ];
  return [
    view !== "trace" && button(`#trace=${node.id}`, "Trace across files"),
    view === "trace" &&
      (node.role === "field"
        ? button(addressOf(node), "Show its step")
        : button(addressOf(node.owner), "Show its feeds")),
    node.name === "*" && element("p", {}, "This stands for any others that no file names."),
    ...section("Origins", beginnings(lineage), origin, "origin"),
    ...section("Impact: columns", columns, mention, "impact"),
    ...section("Impact: steps that use it", steps, mention, "impact"),
    ...section("Impact: rows that it decides", datasources, mention, "impact"),
    !columns.length && !steps.length && element("p", {}, "Nothing depends on it."),
  ];
}
