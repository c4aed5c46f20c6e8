// Regular expressions, translated from Rhino's dialect by the host.
const { exec } = RegExp.prototype;
const { match, search } = String.prototype;
const MOST_CACHED_REGEXES = 1000;
const compiledRegexes = new Map();
let lastMatch = null;

function execRemembering(text) {
  const found = exec.call(this, text);
  lastMatch = found ?? lastMatch;
  return found;
}

function makeRegex(source, flags) {
  const key = `${flags}/${source}`;
  if (!compiledRegexes.has(key)) {
    if (compiledRegexes.size >= MOST_CACHED_REGEXES) compiledRegexes.clear();
    const [translated, mayRunAway] = ask("translate_pattern", source, flags);
    compiledRegexes.set(key, [new RegExp(translated, flags), mayRunAway]);
  }
  const [compiled, mayRunAway] = compiledRegexes.get(key);
  const regex = new RegExp(compiled);
  if (compiled.source !== source) define(regex, { source });
  if (mayRunAway) {
    // A match cannot be interrupted here, so it is first tried where it can.
    define(regex, {
      exec(text) {
        ask("try_pattern", compiled.source, flags, `${text}`, this.global ? this.lastIndex : 0);
        return execRemembering.call(this, text);
      },
    });
  }
  return regex;
}

function RhinoRegExp(source = "", flags) {
  if (source instanceof RegExp) return flags === undefined ? makeRegex(source.source, source.flags) : fail("bad flags");
  const text = isOldRhino ? `${source}` : replace.call(`${source}`, /(?<!\\)\//g, "\\/");
  return makeRegex(text, flags === undefined ? "" : `${flags}`);
}

RhinoRegExp.prototype = RegExp.prototype;
define(RhinoRegExp, { [Symbol.species]: RegExp });
define(scope, { RegExp: RhinoRegExp });
define(RegExp.prototype, {
  toString() {
    return `/${this.source || "(?:)"}/${this.flags}`;
  },
});
lacking(RegExp.prototype, "a regular expression's ", "compile prefix");
lacking(RhinoRegExp, "RegExp.", "$' $` $+ $& $_ $* rightContext leftContext lastParen lastMatch input multiline");
define(String.prototype, {
  match(pattern) {
    return match.call(this, pattern instanceof RegExp ? pattern : RhinoRegExp(pattern));
  },
  search(pattern) {
    return search.call(this, pattern instanceof RegExp ? pattern : RhinoRegExp(pattern));
  },
});

if (remembersMatches) {
  define(RegExp.prototype, { exec: execRemembering });
  for (let group = 1; group <= 9; group++) {
    defineProperty(RhinoRegExp, `$${group}`, { get: () => lastMatch?.[group] ?? "" });
  }
} else {
  lacking(RhinoRegExp, "RegExp.", "$1 $2 $3 $4 $5 $6 $7 $8 $9");
}

hooks.regex = makeRegex;
