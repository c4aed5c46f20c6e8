// The Java objects that reach a script without its naming a class: dates, and what Java methods return.
const HELD = Symbol("held");
const TYPE = Symbol("type");
const TEXT = Symbol("text");
const { assign: copyMembers } = Object;

class JavaObject {
  constructor(held) {
    this[HELD] = held;
  }

  [Symbol.toPrimitive](hint) {
    return hint === "number" && this.doubleValue ? this.doubleValue() : this[TEXT]();
  }

  toString() {
    return new JavaString(this[TEXT]());
  }
}

define(JavaObject.prototype, { [TEXT]: () => refuse("the text of this Java object") });
lacking(JavaObject.prototype, "Java's ", "getClass class hashCode equals compareTo clone valueOf toJSON");

const javaText = (text) => (text === null ? null : new JavaString(text));

function intArgument(value) {
  const number = typeof value === "number" || value instanceof Number || value instanceof JavaNumber ? +value : NaN;
  return Math.abs(number) < 2 ** 31 ? trunc(number) : refuse("this argument for a Java int");
}

// For a CharSequence, which Rhino does not make from a field's String object.
function charactersArgument(value) {
  return typeof value === "string" || value instanceof JavaString ? `${value}` : refuse("this argument for Java text");
}

function textArgument(value) {
  return value instanceof String ? `${value}` : charactersArgument(value);
}

function withArguments(values, ...counts) {
  if (counts.indexOf(values.length) < 0) refuse(`a Java method with ${values.length} arguments`);
}

function javaSubstring(text, from, to = text.length) {
  return from < 0 || to > text.length || from > to
    ? fail(`no characters ${from} to ${to} in '${text}'`)
    : text.slice(from, to);
}

const javaUpper = (text) => (hasOwnCasing ? ask("upper", text) : text.toUpperCase());
const javaLower = (text) => (hasOwnCasing ? ask("lower", text) : text.toLowerCase());

class JavaString extends JavaObject {
  [TEXT]() {
    return this[HELD];
  }
  length() {
    return this[HELD].length;
  }
  isEmpty() {
    return this[HELD] === "";
  }
  charAt(at) {
    return javaSubstring(this[HELD], intArgument(at), intArgument(at) + 1).charCodeAt(0);
  }
  trim() {
    return new JavaString(replace.call(this[HELD], /^[\0- ]+|(?<![\0- ])[\0- ]+$/g, ""));
  }
  concat(other) {
    return new JavaString(this[HELD] + textArgument(other));
  }
  contains(part) {
    return this[HELD].indexOf(charactersArgument(part)) >= 0;
  }
  matches(pattern) {
    return ask("match_groups", this[HELD], textArgument(pattern)) !== null;
  }
  equals(other) {
    return (typeof other === "string" || other instanceof JavaString) && this[HELD] === `${other}`;
  }
  equalsIgnoreCase(other) {
    return other !== null && sameIgnoringCase(this[HELD], textArgument(other));
  }
  compareTo(other) {
    return ask("compare", this[HELD], charactersArgument(other));
  }
  substring(...ends) {
    return new JavaString(javaSubstring(this[HELD], ...ends.map(intArgument)));
  }
  indexOf(part, from = 0) {
    return this[HELD].indexOf(textArgument(part), intArgument(from));
  }

  toUpperCase() {
    withArguments(arguments, 0);
    return new JavaString(javaUpper(this[HELD]));
  }

  toLowerCase() {
    withArguments(arguments, 0);
    return new JavaString(javaLower(this[HELD]));
  }

  lastIndexOf(part) {
    withArguments(arguments, 1);
    return this[HELD].lastIndexOf(textArgument(part));
  }

  startsWith(part) {
    withArguments(arguments, 1);
    return this[HELD].lastIndexOf(textArgument(part), 0) === 0;
  }

  endsWith(part) {
    const end = textArgument(part);
    return end === "" || this[HELD].slice(-end.length) === end;
  }

  replace(old, fresh) {
    if (old instanceof RegExp) fail("Java's replace takes no regular expression; use replaceAll");
    if (charactersArgument(old) === "") refuse("replacing empty text");
    return new JavaString(this[HELD].split(`${old}`).join(charactersArgument(fresh)));
  }

  replaceAll(pattern, fresh) {
    return new JavaString(ask("replace_all", this[HELD], textArgument(pattern), textArgument(fresh)));
  }

  replaceFirst(pattern, fresh) {
    return new JavaString(ask("replace_first", this[HELD], textArgument(pattern), textArgument(fresh)));
  }

  split(pattern, limit = 0) {
    return javaArray(ask("split", this[HELD], textArgument(pattern), intArgument(limit)).map(javaText));
  }
}

lacking(
  JavaString.prototype,
  "Java's String.",
  "0 1 2 bytes getBytes empty blank isBlank toCharArray getChars intern" +
    " codePointAt codePointBefore codePointCount compareToIgnoreCase contentEquals regionMatches subSequence strip" +
    " stripLeading stripTrailing repeat lines chars format formatted join indent",
);

// An element of `row`. It holds its Kettle type and its value as the host sent it.
class JavaNumber extends JavaObject {
  constructor(held, type) {
    super(held);
    this[TYPE] = type;
  }

  [TEXT]() {
    return this[TYPE] === "Number" ? ask("double_text", exactText(this[HELD])) : `${this[HELD]}`;
  }
  [Symbol.toPrimitive](hint) {
    return hint === "string" || (hint === "default" && isOldRhino) ? this[TEXT]() : this.doubleValue();
  }
  doubleValue() {
    return +this[HELD];
  }
  longValue() {
    return isSafeInteger(trunc(this[HELD])) ? trunc(this[HELD]) + 0 : refuse("a long this large");
  }
  intValue() {
    return intArgument(this) + 0;
  }
}

lacking(
  JavaNumber.prototype,
  "a Java number's ",
  "floatValue shortValue byteValue isNaN isInfinite add subtract multiply" +
    " divide setScale scale precision round abs negate signum toPlainString stripTrailingZeros",
);

class JavaBoolean extends JavaObject {
  [TEXT]() {
    return `${this[HELD]}`;
  }
  booleanValue() {
    return this[HELD];
  }
  [Symbol.toPrimitive](hint) {
    return hint === "string" ? this[TEXT]() : this[HELD];
  }
}

class JavaBytes extends JavaObject {}
lacking(JavaBytes.prototype, "binary data's ", "length 0 1");

// The year, month from 0, day, weekday from 0, hour, minute and second in Java's calendar.
function calendarFields(time) {
  if (!isUtc || time < -12e12 || time > 8e15) return ask("calendar_fields", time);
  const date = new Date(time);
  return [
    date.getUTCFullYear(),
    date.getUTCMonth(),
    date.getUTCDate(),
    date.getUTCDay(),
    date.getUTCHours(),
    date.getUTCMinutes(),
    date.getUTCSeconds(),
  ];
}

function dateArgument(value) {
  if (value instanceof JavaDate) return value[HELD];
  return value instanceof Date ? getTime.call(value) || 0 : fail(`cannot convert ${typeof value} to a date`);
}

function comparedTime(date, other) {
  if (date instanceof JavaTimestamp || other instanceof JavaTimestamp) refuse("comparing a Timestamp by a Java method");
  return date[HELD] - dateArgument(other);
}

class JavaDate extends JavaObject {
  [TEXT]() {
    return ask("format_date", this[HELD], "EEE MMM dd HH:mm:ss zzz y", "en");
  }
  getTime() {
    return this[HELD];
  }
  before(other) {
    return comparedTime(this, other) < 0;
  }
  after(other) {
    return comparedTime(this, other) > 0;
  }
  equals(other) {
    return other instanceof JavaDate && comparedTime(this, other) === 0;
  }
  compareTo(other) {
    return (comparedTime(this, other) > 0) - (comparedTime(this, other) < 0);
  }
  get time() {
    return this[HELD];
  }
  set time(_) {
    refuse("changing a Java date");
  }
}

["Year", "Month", "Date", "Day", "Hours", "Minutes", "Seconds"].forEach((part, at) => {
  function get() {
    return calendarFields(this[HELD])[at] - (part === "Year" ? 1900 : 0);
  }
  define(JavaDate.prototype, { [`get${part}`]: get });
  defineProperty(JavaDate.prototype, part.toLowerCase(), { get, set: () => refuse("changing a Java date") });
});
lacking(
  JavaDate.prototype,
  "Java's Date.",
  "setTime setYear setMonth setDate setHours setMinutes setSeconds toGMTString" +
    " toLocaleString getTimezoneOffset timezoneOffset toInstant parse UTC",
);

// Kettle's functions return their dates without Rhino's wrapper, and those have no value as a number.
class BareDate extends JavaDate {
  [Symbol.toPrimitive](hint) {
    return hint === "number" ? NaN : this[TEXT]();
  }
}

const MICROSECONDS = Symbol("microseconds");

class JavaTimestamp extends JavaDate {
  constructor([time, microseconds]) {
    super(time);
    this[MICROSECONDS] = microseconds;
  }

  [TEXT]() {
    const fraction = replace.call(`${1e9 + this.getNanos()}`.slice(1), /(?!^)0+$/, "");
    return `${ask("format_date", this[HELD], "yyyy-MM-dd HH:mm:ss", "en")}.${fraction}`;
  }

  getNanos() {
    return (((this[HELD] % 1000) + 1000) % 1000) * 1e6 + this[MICROSECONDS] * 1e3;
  }
}
lacking(JavaTimestamp.prototype, "Java's Timestamp.", "nanos setNanos toLocalDateTime");

// `store` checks and converts what a script writes to an element.
function javaArray(elements, store = () => refuse("changing this Java array"), hasLength = true) {
  return new Proxy(elements, {
    get(_, name) {
      if (name === HELD) return elements;
      if (name === "length") return hasLength ? elements.length : refuse("the length of a row's array");
      if (name === "join" || name === "slice" || name === "forEach" || name === "map") return Array.prototype[name];
      if (typeof name === "symbol" || isNaN(+name)) return refuse(`a Java array's ${String(name)}`);
      return +name < elements.length || hasLength ? elements[name] : refuse("reading past the fields of a row");
    },
    set(_, name, value) {
      if (!hasOwn(elements, name) || name === "length") refuse("writing past the end of a Java array");
      elements[name] = store(value);
      return true;
    },
  });
}

const isBoxed = (value) => value instanceof JavaString || value instanceof JavaNumber || value instanceof JavaBoolean;
const unboxed = (value) => (value instanceof JavaNumber ? +value : value[HELD]);

hooks.equal = (left, right) =>
  typeof left === "object" && isBoxed(left) && isBoxed(right) ? unboxed(left) == unboxed(right) : left == right;
hooks.identical = (left, right) =>
  left === right ||
  (typeof left === "object" &&
    isBoxed(left) &&
    hooks.equal(left, right) &&
    isBoxed(right) &&
    refuse("=== on Java objects"));
hooks.besideText = (value) => (value instanceof JavaNumber ? value[TEXT]() : value);
hooks.typeOf = (type, value) => (value instanceof BareDate ? fail("typeof cannot take a function's date") : type);
