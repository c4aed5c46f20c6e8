// What the host calls.
// Text travels faster joined into one string than as JSON. Its place in the JSON then says where the nulls are.
const SEPARATOR = "\x01";

function unpacked({ nulls }, joined) {
  const texts = joined.split(SEPARATOR);
  for (const index of nulls) texts[index] = null;
  return texts;
}

function nullsIn(values) {
  const nulls = [];
  for (let index = values.indexOf(null); index >= 0; index = values.indexOf(null, index + 1)) nulls.push(index);
  return { nulls };
}

// The code here relies on these, so a script that redefines one would change more than it does in PDI.
const RELIED_ON = [
  [Array.prototype, "indexOf push shift map filter forEach join slice reduce reverse"],
  [String.prototype, "indexOf lastIndexOf slice split charCodeAt toUpperCase toLowerCase"],
  [Math, "abs min max floor ceil round"],
  [RegExp.prototype, "test exec"],
];
const originals = new Map();
for (const [owner, names] of RELIED_ON) {
  for (const name of names.split(" ")) originals.set([owner, name], owner[name]);
}

function checkBuiltIns() {
  for (const [[owner, name], original] of originals) {
    if (owner[name] !== original) refuse(`redefining ${name}`);
  }
}

const requests = {
  process: (count, batch, ...texts) =>
    answer(() => {
      columns = fromJson(batch).map((column) => (isArray(column) ? column : unpacked(column, texts.shift())));
      try {
        processBatch(count);
      } finally {
        checkBuiltIns();
      }
      const sent = results.map((values, index) => (resultTypes[index] === "String" ? nullsIn(values) : values));
      return [keepsRows ? null : parents, sent];
    }),
  joined(index) {
    const text = results[index].join(SEPARATOR);
    // The host would get only what comes before a zero.
    return text.indexOf("\0") < 0 ? text : null;
  },
  evaluate: (given) => answer(() => evaluateEntry(fromJson(given))),
  // What the scripts have asked of the run around them, such as setting a variable, in order.
  actions: () => toJson([...actions, ...variablesSet.values()]),
  listed: (index) => toJson(results[index]),
  finish: () =>
    answer(() => {
      parents = null;
      timedRow = -1;
      if (rowsRead > 0) end();
      return null;
    }),
};

return (request, ...values) => requests[request](...values);
