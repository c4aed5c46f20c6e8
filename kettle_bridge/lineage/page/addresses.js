// The address says what is shown, by name, so that a bookmark opens the same thing after the project has changed.
//
// view        steps, around, trace or impact; with none, a folder
// folder      a path, perhaps with `part` or `all`
// feed, via   a file, and its callers if it has several calls
// step, field, datasource, column    what is selected; `n` counts from 2 where one name stands twice

const identityOf = (datasource) => datasource.properties.identity;
const datasourcesByIdentity = groupBy(datasources, identityOf);
const viaOf = (call) =>
  callersOf(call)
    .map((step) => `${placeOf(step)}: ${step.name}`)
    .join(" > ");
const partsNamed = (owner, name) => owner.parts.filter((part) => part.name.toLowerCase() === name.toLowerCase());

function namesOf(node) {
  if (node.role === "folder") return node === root ? {} : { folder: node.path };
  if (node.role === "document")
    return { feed: node.feed.path, ...(node.feed.calls.length > 1 && { via: viaOf(node) }) };
  const isDatasource = node.role === "datasource";
  const alike = isDatasource ? datasourcesByIdentity.get(identityOf(node)) : partsNamed(node.owner, node.name);
  const own = isDatasource ? { datasource: identityOf(node) } : { ...namesOf(node.owner), [node.role]: node.name };
  return alike[0] === node || node.role === "step" ? own : { ...own, n: alike.indexOf(node) + 1 };
}

const address = (names) => `#${new URLSearchParams(names)}`.replaceAll("%2F", "/");

/** The address of a view of a node; by default, of the view that shows it best. */
function addressOf(node, view) {
  view ??= { folder: "", datasource: "around", column: "trace" }[node.role] ?? "steps";
  return address({ ...(view && { view }), ...namesOf(node) });
}

/** What an address names, as far as that exists. `gone` says which part does not. */
function find(names) {
  const found = {};
  const lookUp = (key, among) => {
    if (found.gone || !names.has(key)) return;
    found[key] = among(names.get(key));
    if (!found[key]) found.gone = `The ${key} '${names.get(key)}' is no longer in this lineage.`;
  };
  const nth = (alike = []) => alike[(names.get("n") ?? 1) - 1];
  lookUp("folder", (path) => folders.get(path));
  lookUp("feed", (path) => feeds.get(path)?.node);
  if (found.feed && names.has("via")) {
    const { calls } = found.feed.feed;
    const call = calls.length === 1 ? calls[0] : calls.find((each) => viaOf(each) === names.get("via"));
    if (call) found.feed = call;
    else found.gone = `The call through '${names.get("via")}' is no longer in this lineage.`;
  }
  lookUp("step", (name) => found.feed?.parts.find((step) => step.name === name));
  lookUp("field", (name) => found.step && nth(partsNamed(found.step, name)));
  lookUp("datasource", (identity) => nth(datasourcesByIdentity.get(identity)));
  lookUp("column", (name) => found.datasource && partsNamed(found.datasource, name)[0]);
  if (["area", "steps", "around", "trace", "select"].some((key) => names.has(key))) {
    found.gone = "This address holds a number from an earlier page, so what it meant is no longer known.";
  }
  return found;
}

/** The view at an address: its kind, what it is of, what is selected in it, and the names that stand for it. */
function viewAt(hash) {
  const names = new URLSearchParams(hash.slice(1));
  const { folder, feed, step, field, datasource, column, gone } = find(names);
  const [asked, value, item] = [names.get("view"), column ?? field, column ?? field ?? datasource ?? step];
  const view = (kind, subject, selected) => {
    const own = { ...(kind !== "folder" && { view: kind }), ...namesOf(subject) };
    for (const key of kind === "folder" ? ["part", "all"] : []) if (names.has(key)) own[key] = names.get(key);
    return { kind, subject, selected: selected ?? subject, names: own, key: address(own), gone };
  };
  if (value && ["trace", "impact"].includes(asked)) return view(asked, value);
  if (feed) return view(asked === "around" ? "around" : "steps", feed, item);
  if (asked && datasource) return view("around", datasource, item);
  return view("folder", folder ?? root, item);
}
