// Cuts a large project into areas that can each be read on one screen: by folder, and then by what is connected.

const MOST_CARDS_IN_AN_AREA = 48;

const cardCount = (some) => some.length + distinct(some.flatMap((feed) => [...feed.reads, ...feed.writes])).length;

function neighbouringFeeds(feed) {
  const meeting = [...feed.reads.flatMap(writersOf), ...feed.writes.flatMap(readersOf)];
  return distinct([...feed.runs, ...feed.runBy, ...feed.after, ...feed.before, ...meeting]);
}

function areasIn(folder, inside) {
  if (cardCount(inside) <= MOST_CARDS_IN_AN_AREA) return inside.length ? [{ folder, feeds: inside }] : [];
  const below = new Map();
  for (const feed of inside) {
    const name = feed.path.slice(0, feed.path.indexOf("/", folder.length) + 1);
    if (!below.has(name)) below.set(name, []);
    below.get(name).push(feed);
  }
  // Folders too small for an area of their own stay with the folder above.
  const apart = [...below].filter(([name, some]) => name && cardCount(some) > MOST_CARDS_IN_AN_AREA / 4);
  const placed = new Set(apart.flatMap(([, some]) => some));
  const others = inside.filter((feed) => !placed.has(feed));
  return [...partsOf(folder, others), ...apart.flatMap(([name, some]) => areasIn(name, some))];
}

function partsOf(folder, inside) {
  const left = new Set(inside);
  const parts = [];
  for (const first of left) {
    for (const feed of reach([first], (each) => neighbouringFeeds(each).filter((other) => left.has(other))).keys()) {
      left.delete(feed);
      if (!parts.length || cardCount([...parts.at(-1), feed]) > MOST_CARDS_IN_AN_AREA) parts.push([]);
      parts.at(-1).push(feed);
    }
  }
  return parts.map((some, at) => ({ folder, feeds: some, part: parts.length > 1 && `${at + 1} of ${parts.length}` }));
}

function commonStart(one, other) {
  const differing = one.findIndex((name, at) => name !== other[at]);
  return differing < 0 ? one : one.slice(0, differing);
}

const byPath = (one, other) => one.path.localeCompare(other.path, "en", { numeric: true });
const areas = areasIn("", [...feeds.values()].sort(byPath));
areas.forEach((area, number) => {
  area.number = number;
  area.feeds.sort(byPath).forEach((feed) => (feed.area = area));
  area.folders = area.feeds.map((feed) => feed.path.split("/").slice(0, -1)).reduce(commonStart);
  area.name = (area.folders.at(-1) ?? "Project") + (area.part ? ` (${area.part})` : "");
});

// The page opens where most data passes from feed to feed.
const sharing = (area) =>
  distinct(area.feeds.flatMap((feed) => feed.writes)).filter((each) => readersOf(each).length).length;
const firstArea = areas.reduce((best, area) => (sharing(area) > sharing(best) ? area : best));
