// The functions that Kettle adds to a script's scope.
const CALENDAR_UNITS = { y: "year", m: "month", d: "day", w: "week", hh: "hour", mi: "minute", ss: "second" };

// A function of `counts` arguments. If one of the first `checked` is null it gives `ifNull`; if undefined, undefined.
// Those declared to give text fail on undefined instead.
function lenient(counts, checked, ifNull, body, givesText = false) {
  return (...values) => {
    if (counts !== null && counts.indexOf(values.length) < 0) fail(`a function got ${values.length} arguments`);
    const count = checked < values.length ? checked : values.length;
    let lacksOne = false;
    for (let at = 0; at < count; at++) {
      if (values[at] === null) return ifNull;
      if (values[at] === undefined) lacksOne = true;
    }
    if (lacksOne) return givesText ? fail("a function's argument is undefined") : undefined;
    return body(...values);
  };
}

const textual = (counts, checked, body) => lenient(counts, checked, null, body, true);
const strict = (counts, body) => lenient(counts, 0, null, body);
const numeric = (body) => lenient([1], 1, NaN, body);
const byHost = (...service) => strict([1], (text) => ask(...service, `${text}`));
const javaInt = (number) => Math.max(-(2 ** 31), Math.min(2 ** 31 - 1, trunc(number) || 0));
const roundedInt = (number) =>
  Math.abs(number) >= 2 ** 31 ? refuse("a position this large") : Math.round(number) || 0;
const isWorkingDay = (time) => calendarFields(time)[3] % 6 !== 0;

const present = (value) => (value == null ? fail(`a function's argument is ${value}`) : `${value}`);

// Rhino makes no Java number from a field's wrapper object.
function boxedNumber(value) {
  if (value instanceof Number || value instanceof String) fail("this function cannot take a field; add 0 to it first");
  return typeof value === "number" || typeof value === "string" ? +value : refuse("this argument for a Java number");
}

function unaryText(body) {
  const checked = textual([1], 1, (value) => body(`${value}`));
  return (value, extra) => {
    if (extra !== undefined) return checked(value, extra);
    return typeof value === "string" ? body(value) : checked(value);
  };
}

function kettleTrim(text) {
  const first = text.charCodeAt(0),
    last = text.charCodeAt(text.length - 1);
  if (first > 32 && last > 32 && first < 0x1680 && last < 0x1680) return text;
  return replace.call(text, KETTLE_SPACE_AT_ENDS, "");
}

const KETTLE_SPACE = "[\\t-\\r\\x1c- \\u1680\\u2000-\\u2006\\u2008-\\u200a\\u2028\\u2029\\u205f\\u3000]";
const KETTLE_SPACE_AT_ENDS = new RegExp(`^${KETTLE_SPACE}+|(?<!${KETTLE_SPACE})${KETTLE_SPACE}+$`, "g");

function pad(value, filler, size, join) {
  const text = `${value}`,
    piece = `${filler}`,
    missing = javaInt(+size) - text.length;
  if (missing <= 0) return text;
  if (piece === "") refuse("padding with empty text, which never ends,");
  return join(text, repeat.call(piece, Math.ceil(missing / piece.length)));
}

// Null where the function gives up on a language that is not two letters.
function language(code) {
  return code === undefined ? undefined : `${code}`.length === 2 ? `${code}`.toLowerCase() : null;
}

function dateFormatArguments(mask, code, zone) {
  if (language(code) === null) fail(`'${code}' is not a language of two letters`);
  return [mask, language(code), zone].map((each) => (each === undefined ? null : `${each}`));
}

function orNull(body) {
  return (...values) => {
    try {
      return body(...values);
    } catch (error) {
      hooks.caught(error, false);
      return null;
    }
  };
}

// Java's equals, by which a field's wrapper object equals nothing but itself.
function javaEquals(candidate, value) {
  if (candidate === null) fail("decode cannot compare with null");
  if (typeof value === "number" && is(candidate, value)) refuse("decode of a number");
  return candidate === value || (candidate instanceof BareDate && value instanceof BareDate && candidate.equals(value));
}

function log(level, message) {
  if (logs) ask("log", level, `${message}`);
}

const kettleFunctions = {
  ltrim: unaryText((text) => replace.call(text, /^[ \t-\r]+/, "")),
  rtrim: unaryText((text) => replace.call(text, /(?<![ \t-\r])[ \t-\r]+(?=[\x85\u2028\u2029]?$)/, "")),
  trim: unaryText(kettleTrim),
  upper: unaryText(hasOwnCasing ? javaUpper : (text) => text.toUpperCase()),
  lower: unaryText(javaLower),
  removeCRLF: unaryText((text) => replace.call(text, /[\r\n]/g, "")),
  lpad: (...values) => (values.length === 3 ? padLeft(...values) : null),
  rpad: (...values) => (values.length === 3 ? padRight(...values) : null),
  fillString: textual([2], 2, (filler, count) =>
    `${filler}`.length !== 1 || javaInt(+count) < 0
      ? fail("fillString needs one character and a count")
      : repeat.call(`${filler}`, javaInt(+count)),
  ),
  substr: textual([2, 3], 1, (value, start, ...rest) => {
    const text = `${value}`,
      from = roundedInt(+start);
    if (rest.length === 0) return javaSubstring(text, from);
    return javaSubstring(text, from, Math.min(text.length, (from + Math.max(0, roundedInt(+rest[0]))) | 0));
  }),
  indexOf: strict([2, 3], (text, part, ...rest) =>
    text == null || part === null || rest[0] === null
      ? -1
      : `${text}`.indexOf(`${part}`, rest.length ? roundedInt(+rest[0]) : 0),
  ),
  replace: textual(null, 2, (value, ...pairs) => {
    if (pairs.length === 0 || pairs.length % 2) fail("replace needs pairs of a pattern and its replacement");
    let text = `${value}`;
    for (let at = 0; at < pairs.length; at += 2) {
      const pattern = `${pairs[at]}`,
        fresh = `${pairs[at + 1]}`;
      const isPlain = /^[\w ,;:'"/@#%&=<>!~-]+$/.test(pattern) && !/[$\\]/.test(fresh);
      text = isPlain ? text.split(pattern).join(fresh) : ask("replace_all", text, pattern, fresh);
    }
    return text;
  }),
  str2RegExp: lenient([2], 2, null, (text, pattern) => {
    const groups = ask("match_groups", `${text}`, `${pattern}`);
    return groups?.length ? javaArray(groups.map(javaText)) : null;
  }),
  isRegExp: (...values) => (values.length < 2 ? -1 : firstMatching(...values)),
  getOcuranceString: lenient(
    [2],
    2,
    0,
    (text, pattern) => (`${text}` ? ask("count_matches", `${text}`, `${pattern}`) : 0),
    true,
  ),
  getDigitsOnly: strict([1], (text) =>
    isAscii(`${text}`) && `${text}` ? replace.call(`${text}`, /\D/g, "") : ask("digits_only", `${text}`),
  ),
  removeDigits: byHost("remove_digits"),
  initCap: byHost("init_cap"),
  escapeXml: byHost("escape", "xml"),
  unEscapeXml: byHost("unescape", "xml"),
  escapeHtml: byHost("escape", "html"),
  unEscapeHtml: byHost("unescape", "html"),
  escapeSQL: strict([1], (text) => `${text}`.split("'").join("''")),
  protectXMLCDATA: strict([1], (text) => `${text}` && `<![CDATA[${text}]]>`),
  isEmpty: strict([1], (value) => present(value) === ""),
  isMailValid: strict([1], (value) => /@/.test(present(value)) && /\./.test(value)),
  LuhnCheck: strict([1], (value) => {
    if (value == null) return false;
    if (/(?!\d)\p{Nd}/u.test(value)) refuse("LuhnCheck of such digits");
    const doubled = (digit, at) => (at % 2 ? [0, 2, 4, 6, 8, 1, 3, 5, 7, 9][digit] : +digit);
    return (
      /^\d*$/.test(value) &&
      `${value}`
        .split("")
        .reverse()
        .map(doubled)
        .reduce((a, b) => a + b, 0) %
        10 ===
        0
    );
  }),
  decode: lenient(null, 2, null, (value, ...cases) => {
    if (cases.length === 0) fail("decode needs more arguments");
    for (let at = 0; at + 1 < cases.length; at += 2) {
      if (javaEquals(cases[at], value)) return cases[at + 1];
    }
    return cases.length % 2 ? cases[cases.length - 1] : value;
  }),

  abs: numeric((value) => Math.abs(value)),
  ceil: numeric((value) => Math.ceil(value)),
  floor: numeric((value) => Math.floor(value)),
  trunc: lenient([1], 1, null, (value) => Math.floor(boxedNumber(value))),
  isNum: lenient([1], 1, null, (value) => !isNaN(toNumber(value))),
  num2str: textual([1, 2, 3], 3, (value, mask, code) => {
    if (isNaN(+value)) fail("num2str needs a number");
    return language(code) === null
      ? ""
      : ask("format_number", exactText(+value), mask === undefined ? null : `${mask}`, language(code));
  }),
  str2num: lenient([1, 2, 3], 3, NaN, (text, mask, code) => {
    if (mask !== undefined && code === undefined && (`${text}` === "null" || `${mask}` === "null")) return null;
    return language(code) === null
      ? 0
      : +ask("parse_number", `${text}`, mask === undefined ? null : `${mask}`, language(code));
  }),

  isDate: lenient([1], 1, null, (value) => value instanceof Date || value instanceof JavaDate),
  year: numeric((date) => calendarFields(dateArgument(date))[0]),
  month: numeric((date) => calendarFields(dateArgument(date))[1]),
  quarter: numeric((date) => trunc(calendarFields(dateArgument(date))[1] / 3) + 1),
  week: numeric((date) => ask("week", dateArgument(date))),
  isWorkingDay: lenient(
    [1],
    1,
    null,
    orNull((date) => isWorkingDay(dateArgument(date))),
  ),
  getDayNumber: lenient(
    [2],
    1,
    NaN,
    orNull((date, unit) => {
      const [, , day, weekday] = calendarFields(dateArgument(date));
      switch (`${unit}`.toLowerCase()) {
        case "m":
          return day;
        case "w":
          return weekday + 1;
        case "wm":
          return trunc((day - 1) / 7) + 1;
        default:
          return ask("day_of_year", dateArgument(date));
      }
    }),
  ),
  getNextWorkingDay: lenient([1], 1, null, (date) => new BareDate(ask("add_working_days", dateArgument(date), 1))),
  dateAdd: lenient([3], 3, null, (date, unit, amount) => {
    const time = dateArgument(date),
      name = `${unit}`.toLowerCase(),
      count = javaInt(+amount);
    if (name === "wd") return new BareDate(ask("add_working_days", time, count));
    return new BareDate(hasOwn(CALENDAR_UNITS, name) ? ask("add_to_date", time, CALENDAR_UNITS[name], count) : time);
  }),
  dateDiff: lenient([3], 3, NaN, (from, to, unit) =>
    ask("date_difference", dateArgument(from), dateArgument(to), `${unit}`.toLowerCase()),
  ),
  truncDate: lenient(
    [2],
    1,
    null,
    (date, level) => new BareDate(ask("truncate_date", dateArgument(date), intArgument(boxedNumber(level)))),
  ),
  getFiscalDate: lenient(
    [2],
    2,
    null,
    (date, start) => new BareDate(ask("fiscal_date", dateArgument(date), `${start}`)),
  ),
  date2str: lenient([1, 2, 3, 4], 4, null, (date, ...format) =>
    ask("format_date", dateArgument(date), ...dateFormatArguments(...format)),
  ),
  str2date: lenient(
    [1, 2, 3, 4],
    4,
    null,
    (text, ...format) => new BareDate(ask("parse_date", `${text}`, ...dateFormatArguments(...format))),
  ),

  getVariable: strict([2], (name, otherwise) => variable(`${name}`) ?? `${otherwise}`),
  getEnvironmentVar: strict([1], (name) => variable(`${name}`) ?? ""),
  setVariable: strict([3], (name, value, level) => {
    if (!/^[srpg]$/.test(level)) fail(`setVariable has no level '${level}'`);
    variables.set(`${name}`, `${value}`);
    variablesSet.delete(`${level}${name}`);
    variablesSet.set(`${level}${name}`, [`${name}`, `${value}`, `${level}`]);
  }),
  fireToDB: (...given) => (given.length === 2 ? queried(...given) : fail("fireToDB takes 2 arguments")),
  getTransformationName: () => `${scope._TransformationName_}`,
  getProcessCount: strict(
    [1],
    (kind) => ({ r: rowsRead, w: rowsWritten, e: rowsRejected })[`${kind}`.toLowerCase()] ?? 0,
  ),
  writeToLog: strict([1, 2], (...values) => {
    if (values[0] != null && values[1] !== null)
      log(values.length === 2 ? `${values[0]}` : "d", values[values.length - 1]);
  }),
  print: (...values) => log("b", logs && values.join("")),
  println: (...values) => log("b", logs && values.join("")),
  Alert: () => "",
  LoadScriptFromTab(...names) {
    orNull(() => names.forEach((name) => (tabs.get(`${name}`) ?? refuse(`loading the script '${name}'`))()))();
  },
};

const padLeft = textual(null, 3, (value, filler, size) => pad(value, filler, size, (text, piece) => piece + text));
const padRight = textual(null, 3, (value, filler, size) => pad(value, filler, size, (text, piece) => text + piece));
const firstMatching = lenient(null, 2, null, (text, ...patterns) => {
  for (let at = 0; at < patterns.length; at++) {
    if (ask("match_groups", `${text}`, `${patterns[at]}`) !== null) return at + 1;
  }
  return -1;
});

const variables = new Map();
const variablesSet = new Map();

function variable(name) {
  if (!variables.has(name)) variables.set(name, ask("variable", name));
  return variables.get(name);
}
