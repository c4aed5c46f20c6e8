// The panel on the right: all that is known of what is selected.

const FIRST_LISTED = 8;
const MOST_LISTED = 300;

const mention = (node) => [
  anchor(addressOf(node), titleOf(node)),
  placeOf(node) && placeOf(node) !== titleOf(node) && small(placeOf(node)),
];
const mentionFeed = (feed) => mention(feed.node);
const paragraph = (...children) => element("p", {}, ...children);

/** A list under a heading. Rows that would read alike, as for several calls of one file, stand once. */
function section(title, items, show = mention, className = "") {
  const made = items.slice(0, MOST_LISTED).map((item) => element("li", {}, show(item)));
  const rows = distinctBy(made, (row) => row.textContent);
  if (!rows.length) return [];
  const shown = rows.length > FIRST_LISTED + 2 ? FIRST_LISTED : rows.length;
  const unlisted = items.length > MOST_LISTED && small(`and ${items.length - MOST_LISTED} more; search for them`);
  const rest = [element("summary", {}, `${rows.length - shown} more`), element("ul", {}, rows.slice(shown)), unlisted];
  return element(
    "section",
    { ariaLabel: title },
    element("h3", { className }, title),
    element("ul", {}, rows.slice(0, shown)),
    rows.length > shown ? element("details", {}, rest) : unlisted,
  );
}

/** It is never empty, so that no answer can be taken for "nothing, anywhere". */
function stopsSection(stops) {
  const all = [...stops, ...data.stops.everywhere.map(stopNumbered)];
  const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
  const show = ({ node, reason }) => [node && mention(node), element("div", {}, sentence(reason))];
  return section("Where the trace stopped", all, show);
}

function showDetails(view, lineage) {
  const node = view.selected;
  const details = {
    folder: folderDetails,
    document: documentDetails,
    datasource: datasourceDetails,
    step: stepDetails,
  };
  const place = node.role === "datasource" ? identityOf(node) : placeOf(node);
  const head = [
    element("h2", { tabIndex: -1 }, titleOf(node)),
    small(dotted(place !== titleOf(node) && place, node.properties?.kettleType ?? node.properties?.pluginId)),
  ];
  fill("details", head, lineage ? valueDetails(lineage, view) : details[node.role](node, view));
  byId("details").scrollTop = 0;
}

/** A step that is exact for some of its callers only is assumed. */
function coverageOf(some) {
  const steps = some.flatMap((feed) => feed.calls.filter((call) => call.type !== "Job")).flatMap((call) => call.parts);
  const running = steps.filter((step) => step.properties.lineage !== "idle");
  const calls = [...groupBy(running, (step) => `${placeOf(step)}\n${step.name}`).values()];
  const exact = calls.filter((all) => all.every((step) => step.properties.lineage === "exact")).length;
  return calls.length > 0 && `Lineage is exact for ${exact.toLocaleString("en")} of ${counted(calls.length, "step")}.`;
}

function folderDetails(folder) {
  const [stores, problems] = [touchedBy(folder.feeds), problemsIn(folder)];
  const unresolved = stores.filter((node) => node.properties.unresolved);
  const unset = [
    ...groupBy(
      unresolved.flatMap((node) => node.properties.unresolved.split(", ")),
      String,
    ).values(),
  ]
    .sort((one, other) => other.length - one.length)
    .map(([name]) => name);
  const totals = [
    counted(folder.feeds.length, "feed"),
    counted(stores.length, "datasource"),
    counted(problems.length, "problem"),
  ];
  const withStops = (side) => (node) => {
    const others = stopsAt(side, [node]).filter((stop) => stop.node !== node).length;
    return [
      mention(node),
      others > 0 && small(`The trace stopped at ${counted(others, "place")}; open it to see where.`),
    ];
  };
  const [unwritten, unread] = [writersOf, readersOf].map((users) => stores.filter((node) => !users(node).length));
  return [
    element("p", { id: "totals" }, element("strong", {}, totals.join(", "))),
    paragraph(coverageOf(folder.feeds)),
    paragraph("Open a feed for its steps, then a field for its origins and impact. Drag and scroll to move."),
    unresolved.length > 0 &&
      warning(
        `${counted(unresolved.length, "datasource")} (dashed) lack${unresolved.length === 1 ? "s" : ""} a value for ` +
          `${unset.slice(0, 3).join(", ")}${unset.length > 3 ? ` and ${unset.length - 3} more` : ""}. ` +
          "Where only the server, database or folder is unknown, those spelt alike are assumed to be one.",
      ),
    folder === root && runDetails(data.profile),
    section("Problems", problems, small),
    section("Read here; no writer was found", unwritten, withStops("before")),
    section("Written here; no reader was found", unread, withStops("after")),
    stopsSection([]),
  ];
}

function runDetails(run) {
  if (!run) return [];
  const outcome = `${run.status} after ${run.seconds} s${run.engine ? ` on ${run.engine}` : ""}`;
  return [
    element("h3", {}, "Run"),
    paragraph(outcome, small(run.startTime)),
    run.errors.map((error) => warning(error.message)),
  ];
}

function documentDetails(node, view) {
  const { feed, properties } = node;
  const parameters = Object.entries(properties).filter(([key]) => key.startsWith("parameter_"));
  const call = (each) => [
    each === node ? `Call ${each.properties.call}` : anchor(addressOf(each), `Call ${each.properties.call}`),
    small(viaOf(each)),
  ];
  return [
    properties.description && paragraph(properties.description),
    view.kind === "around"
      ? button(addressOf(node), "Show its steps")
      : button(addressOf(node, "around"), "Connected feeds"),
    runDetails(runOf(node)),
    section("Problems", problemsOf(feed), (problem) => small(problem.slice(feed.path.length + 2))),
    section("Reads", feed.reads),
    section("Writes", feed.writes),
    section("Runs", feed.runs, mentionFeed),
    section("Run by", feed.runBy, mentionFeed),
    section("Depends on", feed.after, mentionFeed),
    section("Runs before", feed.before, mentionFeed),
    section("Parameters", parameters, ([key, value]) => [key.slice("parameter_".length), small(value)]),
    section("Analysed for each call", feed.calls.length > 1 ? feed.calls : [], call),
  ];
}

function datasourceDetails(node, view) {
  const { unresolved, assumed } = node.properties;
  const consequence = assumed ? " Its feeds spell it alike, so they are assumed to mean the same." : "";
  return [
    unresolved && warning(`There is no value for ${unresolved}.${consequence}`),
    view.subject !== node && button(addressOf(node), "Show its feeds"),
    node.properties.description && paragraph(node.properties.description),
    section("Written by", sources(node, "writesto")),
    section("Read by", targets(node, "isreadby")),
    section("Possibly the same", possiblySame(node), (other) => [
      anchor(addressOf(other), other.name),
      small(identityOf(other)),
    ]),
    section("Columns", node.parts, (column) => anchor(addressOf(column), column.name)),
    stopsSection([...stopsAt("before", [node]), ...stopsAt("after", [node])]),
  ];
}

function stepDetails(step) {
  const { lineage, reason, query } = step.properties;
  const counts = rowCounts(step);
  const made = (field) => distinct([field.properties.operation, ...field.arriving.map((edge) => edge.operation)]);
  const field = (each) => [anchor(addressOf(each), each.name), small(made(each).filter(Boolean).join("; "))];
  const byPassing = groupBy(step.parts, (each) => Boolean(each.properties.passthrough));
  return [
    lineage === "assumed" && warning(`Its lineage is assumed: ${reason}.`),
    lineage === "idle" && warning("It does not run."),
    counts && paragraph(`Rows: ${counts.read} read, ${counts.written} written, ${counts.rejected} rejected.`),
    section("Runs", targets(step, "executes")),
    section("Connection", sources(step, "dependencyof"), (each) => [each.name, small(each.properties.address)]),
    section("Reads", sources(step, "isreadby")),
    section("Writes", targets(step, "writesto")),
    section("Makes or changes", byPassing.get(false) ?? [], field),
    section("Passes on", byPassing.get(true) ?? [], field),
    query && [element("h3", {}, "SQL"), element("pre", {}, query)],
  ];
}

function valueDetails(lineage, view) {
  const { node } = lineage;
  const { columns, steps, rowsOf, feeds: affected } = impactOf(lineage);
  const origin = ({ start, path, assumed }) => [
    mention(start),
    path !== start.name && element("code", {}, path),
    assumed && small("assumed"),
  ];
  return [
    view.kind !== "trace" && button(addressOf(node, "trace"), "Trace across files"),
    view.kind !== "impact" && affected.length > 0 && button(addressOf(node, "impact"), "Show its feeds"),
    view.kind !== "steps" && node.role === "field" && button(addressOf(node), "Show its step"),
    node.role === "column" && button(addressOf(node.owner), `Show ${node.owner.name}`),
    node.name === "*" && paragraph("This stands for any others that no file names."),
    !columns.length && !steps.length && warning("No use of it was found. See where the trace stopped, below."),
    section("Origins", originsOf(lineage), origin, "origin"),
    section("Impact: feeds", affected, mentionFeed, "impact"),
    section("Impact: columns", columns, mention, "impact"),
    section("Impact: steps that use it", steps, mention, "impact"),
    section("Impact: rows that it decides", rowsOf, mention, "impact"),
    stopsSection(stopsOf(lineage)),
  ];
}
