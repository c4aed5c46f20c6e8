// Origins and impact, with the same meaning as in queries.py.

/** What a field or column comes from, and what is made from it. */
function lineageOf(node) {
  const origins = reach([node], (each) => sources(each, ...FLOW));
  const impact = reach([node], (each) => targets(each, ...FLOW));
  const sideOf = (each) => (each === node ? "selected" : origins.has(each) ? "origin" : impact.has(each) && "impact");
  return { node, origins, impact, sideOf };
}

/** Each origin, with the path from there, as in `Middle Name → substring[0, 1] → MI`. */
function originsOf({ origins }) {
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
    return { start, path: words.join(" → "), assumed };
  });
}

const rowsGoTo = (node) =>
  leaving(node, "hops_to", "writesto", "isreadby")
    .filter((edge) => !edge.disabled && !(edge.label === "hops_to" && node.type === "Job Entry"))
    .map((edge) => edge.target);

/** The columns that get the value, the steps that use it, the datasources whose rows it decides, and their feeds. */
function impactOf({ node, impact }) {
  const reached = [...impact.keys()];
  const uses = reached.flatMap((each) => arriving(each, "uses"));
  const fields = reached.filter((each) => each.role === "field" && each !== node);
  const makers = fields.filter((each) => !each.properties.passthrough).map((each) => each.owner);
  const writers = node.role === "column" ? arriving(node, "populates").map((edge) => nodes[edge.step]) : [];
  const steps = distinct([...makers, ...uses.map((use) => use.source), ...writers]);
  const deciding = uses.filter((use) => use.kind !== "value").map((use) => use.source);
  const rowsReach = [...reach(deciding, rowsGoTo).keys()];
  const affected = [...steps, ...fields, ...rowsReach.filter((each) => each.role === "step")];
  return {
    columns: reached.filter((each) => each.role === "column" && each !== node),
    steps,
    rowsOf: rowsReach.filter((each) => each.role === "datasource"),
    feeds: distinct(affected.map((each) => documentOf(each).feed)).sort(byPath),
  };
}

const stopNumbered = (number) => ({ node: nodes[data.stops.all[number][0]], reason: data.stops.all[number][1] });

/** Why a trace through these nodes may have missed something `before` or `after` them. */
function stopsAt(side, reached) {
  const places = [...reached, ...reached.filter((node) => node.role === "column").map((node) => node.owner)];
  return distinct(places.flatMap((node) => data.stops[side][node.id] ?? [])).map(stopNumbered);
}

function stopsOf({ node, origins, impact }) {
  const reached = [...impact.keys()];
  const isWritten = reached.some((each) => each.role === "column" && each !== node);
  const ends = isWritten ? [] : reached.filter((each) => each.role === "field" && !leaving(each, ...FLOW).length);
  return [
    ...ends.map((end) => ({ node: end, reason: "it goes no further" })),
    ...stopsAt("after", reached),
    ...stopsAt("before", [...origins.keys()]),
  ];
}
