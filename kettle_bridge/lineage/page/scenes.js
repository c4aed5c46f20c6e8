// What each view shows: cards, which may have a row for each field, and the links between them.

const MOST_CARDS_IN_A_TRACE = 300;

function styleOf(node, isCurrent) {
  if (node.role === "document") {
    return { ...data.styles[node.type === "Job" ? "job" : "feed"], ...(isCurrent ? data.styles.currentFeed : {}) };
  }
  const type = node.properties.datasourceType;
  return Object.hasOwn(data.styles, type) ? data.styles[type] : data.styles.datasource;
}

function feedCard(feed, isCurrent) {
  const { node } = feed;
  const subtitle = node.type === "Job" ? "Job" : counted(node.parts.length, "step");
  return { node, title: fileName(feed.path), subtitle, style: styleOf(node, isCurrent) };
}

function datasourceCard(node) {
  const { connection, datasourceType } = node.properties;
  const subtitle = connection ?? (node.type === "External Connection" ? datasourceType : node.type);
  return { node, title: node.name, subtitle, style: styleOf(node), doubtful: node.properties.unresolved };
}

function stepCard(step) {
  const { pluginId, lineage } = step.properties;
  const counts = rowCounts(step);
  const subtitle = dotted(pluginId, lineage === "assumed" && "assumed", counts && counted(counts.written, "row"));
  return { node: step, title: step.name, subtitle, doubtful: lineage === "assumed", idle: lineage === "idle" };
}

/** The last run of this call of a file, if the page shows a profile. */
const runOf = (call) => (call.id === 0 ? data.profile : data.profile?.runs?.findLast((run) => run.node === call.id));

function rowCounts(step) {
  const steps = runOf(step.owner)?.steps;
  return steps && Object.hasOwn(steps, step.name) ? steps[step.name] : null;
}

const FEED_LEGEND = [
  ["", "data"],
  ["assumed", "data, assumed"],
  ["runs", "runs"],
  ["order", "runs before"],
  ["maybe", "possibly the same"],
];

/** Feeds, with the `stores` among the datasources that they read and write. */
function feedScene(shown, stores, current) {
  const has = new Set([...shown, ...stores]);
  const among = (items) => items.filter((item) => has.has(item));
  const dataKind = (store) => (store.properties.assumed ? "assumed" : "");
  const links = shown.flatMap((feed) => [
    ...among(feed.reads).map((source) => ({ source, target: feed.node, kind: dataKind(source) })),
    ...among(feed.writes).map((target) => ({ source: feed.node, target, kind: dataKind(target) })),
    ...among(feed.runs).map((other) => ({ source: feed.node, target: other.node, kind: "runs" })),
    ...among(feed.before).map((other) => ({ source: feed.node, target: other.node, kind: "order" })),
  ]);
  const cards = [...shown.map((feed) => feedCard(feed, feed === current)), ...stores.map(datasourceCard)];
  return { cards, links, legend: FEED_LEGEND };
}

function neighbouringFeeds(feed) {
  const meeting = [...feed.reads.flatMap(writersOf), ...feed.writes.flatMap(readersOf)];
  return distinct([...feed.runs, ...feed.runBy, ...feed.after, ...feed.before, ...meeting]);
}

function neighbourhoodScene(node) {
  if (node.role === "document") {
    return feedScene(distinct([node.feed, ...neighbouringFeeds(node.feed)]), touchedBy([node.feed]), node.feed);
  }
  const others = possiblySame(node).slice(0, 3);
  const scene = feedScene(distinct([...writersOf(node), ...readersOf(node)]), [node, ...others]);
  const links = scene.links.filter((link) => [link.source, link.target].includes(node));
  return { ...scene, links: [...links, ...others.map((target) => ({ source: node, target, kind: "maybe" }))] };
}

/** Every feed that a change to a value affects, with the datasources through which it does. */
function impactScene(node) {
  const { columns, rowsOf, feeds: affected } = impactOf(lineageOf(node));
  const own = node.role === "column" ? [node] : [];
  const stores = distinct([...[...own, ...columns].map((column) => column.owner), ...rowsOf]);
  const scene = feedScene(distinct([...(own.length ? [] : [documentOf(node).feed]), ...affected]), stores);
  return { ...scene, links: scene.links.filter((link) => link.kind !== "order") };
}

function documentScene(shown) {
  const steps = shown.parts;
  const own = (label, side) => steps.flatMap((step) => side(step, label));
  const hops = own("hops_to", leaving).filter((hop) => hop.target.owner === shown && hop.kind !== "handover");
  const [reads, writes, calls] = [own("isreadby", arriving), own("writesto", leaving), own("executes", leaving)];
  const stores = distinct([...reads.map((edge) => edge.source), ...writes.map((edge) => edge.target)]);
  const called = distinct(calls.map((edge) => edge.target)).filter((each) => each !== shown);
  const withRows = (card) => ({ ...card, values: card.node.parts });
  const isJob = shown.type === "Job";
  return {
    cards: [
      ...[...steps.map(stepCard), ...stores.map(datasourceCard)].map(withRows),
      ...called.map((each) => ({ ...feedCard(each.feed), node: each })),
    ],
    links: [
      ...hops.map((hop) => ({ ...hop, kind: hop.disabled ? "disabled" : hop.kind })),
      ...reads,
      ...writes,
      ...calls.filter((call) => call.target !== shown).map((call) => ({ ...call, kind: "runs" })),
    ],
    downwards: isJob,
    legend: isJob
      ? [
          ["", "always"],
          ["success", "on success"],
          ["failure", "on failure"],
          ["runs", "runs"],
          ["disabled", "disabled"],
        ]
      : [
          ["", "hop"],
          ["origin", "origins"],
          ["impact", "impact"],
          ["assumed", "assumed"],
          ["error", "error hop"],
          ["runs", "runs"],
          ["disabled", "disabled"],
        ],
  };
}

/** The rows that a card has room for: those that are lit, then those that the step makes, then the others. */
function rowsShown(card, lineage) {
  const values = card.values ?? [];
  if (values.length <= card.rowCount) return values;
  const rank = (value) =>
    value === lineage?.node ? 0 : lineage?.sideOf(value) ? 1 : value.properties.passthrough ? 3 : 2;
  const chosen = new Set([...values].sort((one, other) => rank(one) - rank(other)).slice(0, card.rowCount - 1));
  return [...values.filter((value) => chosen.has(value)), { more: values.length - chosen.size }];
}

/** One value's origins and impact in all files, without the steps that it only passes through. */
function traceScene(lineage) {
  const isPlain = (node) => arriving(node, ...FLOW).every((edge) => !edge.operation && edge.source.name === node.name);
  const isEnd = (node) => !arriving(node, ...FLOW).length;
  const tells = (node) => node === lineage.node || node.role === "column" || isEnd(node) || !isPlain(node);
  const share = MOST_CARDS_IN_A_TRACE / 2;
  const [origins, impact] = [lineage.origins, lineage.impact].map((side) => [...side.keys()].filter(tells));
  const shown = new Set([...origins.slice(0, share), ...impact.slice(0, share)]);
  const links = [...shown].flatMap((target) => {
    const side = lineage.origins.has(target) ? lineage.origins : lineage.impact;
    return arriving(target, ...FLOW).flatMap((edge) => {
      const before = (node) => (tells(node) ? [] : sources(node, ...FLOW).filter((each) => side.has(each)));
      const passed = side.has(edge.source) ? [...reach([edge.source], before).keys()] : [];
      const assumed = edge.assumed || passed.some((node) => !tells(node) && node.arriving.some((each) => each.assumed));
      const kind = side === lineage.origins ? "origin" : "impact";
      const text = edge.operation?.replaceAll(" -> ", " → ");
      return passed.filter((node) => shown.has(node)).map((source) => ({ source, target, kind, assumed, text }));
    });
  });
  const cards = [...shown].map((node) => ({
    node,
    title: node.name,
    subtitle: node.role === "field" ? dotted(node.owner.name, titleOf(documentOf(node))) : placeOf(node),
    style: node.role === "column" ? styleOf(node.owner) : null,
  }));
  const isCut = Math.max(origins.length, impact.length) > share;
  const legend = [
    ["origin", "origins"],
    ["impact", "impact"],
    ["assumed", "assumed"],
  ];
  return { cards, links, legend, downwards: true, note: isCut && `Only the nearest ${share} on each side are drawn.` };
}
