// The view of a folder: the most detail that can be read without moving. That is its feeds with their datasources,
// else its feeds alone, else its subfolders and own feeds, a part at a time if need be.

const MOST_CARDS_THAT_FIT = 48;

function folderCard(folder) {
  const problems = problemsIn(folder).length;
  const subtitle = dotted(counted(folder.feeds.length, "feed"), problems && counted(problems, "problem"));
  return { node: folder, title: `${folder.name}/`, subtitle };
}

/** Feeds and folders, linked where a feed in one hands data to a feed in another, or runs it. */
function summaryScene(units) {
  const isFolder = (unit) => unit.role === "folder";
  const nodeOf = new Map(units.flatMap((unit) => (unit.feeds ?? [unit]).map((feed) => [feed, unit.node ?? unit])));
  const linksTo = (related, kind) =>
    [...nodeOf].flatMap(([feed, source]) =>
      related(feed)
        .filter((other) => nodeOf.has(other))
        .map((other) => ({ source, target: nodeOf.get(other), kind })),
    );
  const readers = (isAssumed) => (feed) =>
    feed.writes.filter((store) => Boolean(store.properties.assumed) === isAssumed).flatMap(readersOf);
  return {
    cards: units.map((unit) => (isFolder(unit) ? folderCard(unit) : feedCard(unit))),
    links: [
      ...linksTo(readers(false), ""),
      ...linksTo(readers(true), "assumed"),
      ...linksTo((feed) => feed.runs, "runs"),
      ...linksTo((feed) => feed.before, "order"),
    ],
    legend: FEED_LEGEND,
    isSummary: true,
  };
}

/** The feeds, with those that are connected next to each other. */
function connectedOrder(some) {
  const left = new Set(some);
  const ordered = [];
  for (const first of left) {
    for (const feed of reach([first], (each) => neighbouringFeeds(each).filter((other) => left.has(other))).keys()) {
      left.delete(feed);
      ordered.push(feed);
    }
  }
  return ordered;
}

function partsOf(folder, room) {
  while (!folder.own.length && folder.children.length === 1) [folder] = folder.children;
  const units = [...folder.children, ...connectedOrder(folder.own)];
  const parts = [];
  for (let start = 0; start < units.length; start += parts.at(-1).cards.length) {
    let count = Math.min(MOST_CARDS_THAT_FIT, units.length - start);
    let scene;
    do {
      scene = layOut(summaryScene(units.slice(start, start + count)), room);
      count = Math.floor(count * 0.85);
    } while (!scene.fits && count);
    parts.push(scene);
  }
  return parts;
}

function folderScene({ subject: folder, names }, room) {
  const stores = touchedBy(folder.feeds);
  if ("all" in names || folder.feeds.length + stores.length <= MOST_CARDS_THAT_FIT) {
    const whole = layOut(feedScene(folder.feeds, stores), room);
    if (whole.fits || "all" in names) return whole;
  }
  const alone = folder.feeds.length <= MOST_CARDS_THAT_FIT && layOut(summaryScene(folder.feeds), room);
  if (alone.fits) return alone;
  const parts = partsOf(folder, room);
  const part = Math.min(Math.max(parseInt(names.part) || 1, 1), parts.length);
  return { ...parts[part - 1], part, parts: parts.length };
}
