// Compatibility mode, in which each field is one of Kettle 2's Value objects.
const VALUE_DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS";
const LENGTH = Symbol("length"),
  PRECISION = Symbol("precision"),
  NAME = Symbol("name");

const padded = (text, width) => (text + repeat.call(" ", width)).slice(0, width);
const zeros = (count) => repeat.call("0", count);

function numberMask(number, length, precision) {
  const sign = number >= 0 ? " " : "";
  if (precision < 0) return `${sign}${zeros(length)}.00`;
  const mask = sign + zeros(length + 1),
    point = length - precision + sign.length;
  return point >= 0 && point < mask.length ? `${mask.slice(0, point)}.${mask.slice(point + 1)}` : mask;
}

function textOf(value) {
  const held = value[HELD];
  if (held === null) return null;
  switch (value[TYPE]) {
    case "Number":
      return ask("double_text", exactText(held));
    case "Date":
      return ask("format_date", held, VALUE_DATE_MASK);
    case "Boolean":
      return held ? "Y" : "N";
    default:
      return `${held}`;
  }
}

// A long may be too large for a number, and is text then.
function longOf(value) {
  const held = value[HELD];
  if (held === null) return 0;
  switch (value[TYPE]) {
    case "String":
      return fromLongText(ask("long_or_zero", held));
    case "Number":
      return longFrom(Math.round(held));
    case "BigNumber":
      return fromLongText(ask("decimal_to_long", held));
    case "Integer":
      return held;
    default:
      return +held;
  }
}

function assign(value, type, held) {
  if (type !== value[TYPE]) value[LENGTH] = value[PRECISION] = -1;
  value[TYPE] = type;
  value[HELD] = held;
  return value;
}

function changeText(value, change) {
  if (value[HELD] !== null) return assign(value, "String", change(textOf(value)));
  return value[TYPE] === "String" ? value : refuse("a text method on a null Value of another type");
}

// Kettle makes empty text null here.
const cutText = (value, cut) => changeText(value, (text) => (text === "" ? null : cut(text)));

// The mask and symbols that str2num and num2str take, as the host's number format. Any may be null or empty.
function numberFormat(given) {
  withArguments(given, 0, 1, 2, 3, 4);
  const [mask, decimal, grouping, currency] = given.map((part) => (part === null ? "" : textArgument(part)));
  return [mask || "#,##0.###", locale, decimal?.[0] ?? null, grouping?.[0] ?? null, currency || null];
}

function changeDate(value, change) {
  if (value[TYPE] !== "Date" || value[HELD] === null) fail("this method only works on a date that is not null");
  return assign(value, "Date", change(value[HELD]));
}

class Value extends JavaObject {
  constructor(held, { name, type, length, precision }) {
    super(held);
    this[NAME] = name;
    this[TYPE] = type;
    this[LENGTH] = length;
    this[PRECISION] = precision;
  }

  [TEXT]() {
    const held = this[HELD],
      type = this[TYPE],
      length = this[LENGTH];
    if (type === "String") return length > 0 ? padded(held ?? "", Math.min(length, 16384)) : (held ?? "");
    if (held === null) return length > 0 && (type === "Number" || type === "Integer") ? padded("", length) : "";
    switch (type) {
      case "Number":
        return ask(
          "format_number",
          exactText(held),
          length < 1 ? " ##########0.0########;-#########0.0########" : numberMask(held, length, this[PRECISION]),
        );
      case "Integer":
        return ask(
          "format_long",
          `${held}`,
          length < 1 ? " ###############0;-###############0" : (held >= 0 ? " " : "") + zeros(length),
        );
      case "Date":
        return ask("format_date", held, VALUE_DATE_MASK, "en");
      case "BigNumber":
        return replace.call(held, ".", ask("decimal_separator"));
      default:
        return `${held}`;
    }
  }

  toString() {
    withArguments(arguments, 0);
    return super.toString();
  }

  getName() {
    return new JavaString(this[NAME]);
  }
  getTypeDesc() {
    return new JavaString(this[TYPE]);
  }
  isNull() {
    return this[HELD] === null;
  }
  isEmpty() {
    return false;
  }
  isNumeric() {
    return /Number|Integer/.test(this[TYPE]);
  }
  getString() {
    return javaText(textOf(this));
  }
  getStringLength() {
    return textOf(this)?.length ?? 0;
  }
  getInteger() {
    return isSafeInteger(longOf(this)) ? longOf(this) : refuse("getInteger() of a number this large");
  }

  getNumber() {
    return this[TYPE] === "String" && this[HELD] !== null ? +ask("double_or_zero", this[HELD]) : +this[HELD];
  }

  getBoolean() {
    if (this[TYPE] === "String") return /^(y|yes|true|1)$/i.test(this[HELD]);
    return this[TYPE] !== "Date" && +this[HELD] !== 0;
  }

  getDate() {
    if (this[HELD] === null || this[TYPE] === "Boolean") return null;
    return this[TYPE] === "Date" ? new JavaDate(this[HELD]) : refuse(`getDate() of a ${this[TYPE]}`);
  }

  getBigNumber() {
    if (this[HELD] === null) return null;
    const exact = this[TYPE] === "BigNumber" || this[TYPE] === "Integer";
    return exact ? new JavaNumber(`${this[HELD]}`, "BigNumber") : refuse(`getBigNumber() of a ${this[TYPE]}`);
  }

  Clone() {
    return new Value(this[HELD], {
      name: this[NAME],
      type: this[TYPE],
      length: this[LENGTH],
      precision: this[PRECISION],
    });
  }

  setNull() {
    withArguments(arguments, 0);
    this[HELD] = null;
  }

  setValue(fresh) {
    if (fresh === null) fail("setValue cannot take null; use setNull");
    if (typeof fresh === "string" || fresh instanceof JavaString) assign(this, "String", `${fresh}`);
    else if (typeof fresh === "number") assign(this, "Number", fresh);
    else if (typeof fresh === "boolean") assign(this, "Boolean", fresh);
    else if (fresh instanceof Date || fresh instanceof JavaDate) assign(this, "Date", dateArgument(fresh));
    else if (fresh instanceof Value) {
      for (const part of [HELD, TYPE, LENGTH, PRECISION]) this[part] = fresh[part];
    } else refuse("setValue() of such a value");
  }

  nvl(other) {
    if (!(other instanceof Value)) refuse("nvl() of anything but a field");
    if (this[HELD] === null) this.setValue(other);
    return this;
  }

  trim() {
    return changeText(this, kettleTrim);
  }
  upper() {
    return changeText(this, javaUpper);
  }
  lower() {
    return changeText(this, javaLower);
  }

  substr(start, end = -1) {
    const from = intArgument(start),
      to = intArgument(end);
    return changeText(this, (text) => (from < 0 ? text : javaSubstring(text, from, to < 0 ? undefined : to)));
  }

  replace(old, fresh) {
    if (fresh === null && typeof old === "string") return changeText(this, () => null);
    const texts = [old, fresh].map((each) => (each instanceof Value ? each.getString() : each));
    if (old instanceof Value !== fresh instanceof Value) refuse("replace with one field and one text");
    return changeText(this, (text) => `${new JavaString(text).replace(...texts)}`);
  }

  dat2str(mask) {
    withArguments(arguments, 1);
    if (this[HELD] === null) return assign(this, "String", null);
    if (this[TYPE] !== "Date") fail("dat2str only works on a date");
    return assign(this, "String", ask("format_date", this[HELD], textArgument(mask)));
  }

  str2dat(mask) {
    withArguments(arguments, 1);
    if (this[TYPE] !== "String") refuse(`str2dat() of a ${this[TYPE]}`);
    const text = this[HELD],
      pattern = textArgument(mask);
    assign(this, "Date", null); // what a script that catches the failure finds
    if (text === null) return this;
    // Kettle passes the date through text once more, which loses its era and its offset.
    const stored = ask("format_date", ask("parse_date", text, pattern), VALUE_DATE_MASK);
    return assign(this, "Date", ask("parse_date", stored, VALUE_DATE_MASK));
  }

  str2num(...given) {
    const format = numberFormat(given);
    if (this[HELD] === null) return assign(this, "String", null);
    if (this[TYPE] !== "String") fail("str2num only works on text");
    return assign(this, "Number", +ask("java_parse_number", this[HELD], ...format)[0]);
  }

  num2str(...given) {
    const format = numberFormat(given);
    if (this[HELD] === null) return assign(this, "String", null);
    if (this[TYPE] !== "Number" && this[TYPE] !== "Integer") fail("num2str only works on a Number or an Integer");
    return assign(this, "String", ask("java_format_number", exactText(this.getNumber()), "Number", ...format));
  }

  leftstr(count) {
    withArguments(arguments, 1);
    const length = intArgument(count);
    return cutText(this, (text) => javaSubstring(text, 0, Math.min(length, text.length)));
  }

  rightstr(count) {
    withArguments(arguments, 1);
    const length = intArgument(count);
    return cutText(this, (text) => javaSubstring(text, Math.max(text.length - length, 0)));
  }

  first_day() {
    withArguments(arguments, 0);
    return changeDate(this, (time) => ask("end_of_month", time, false));
  }

  last_day() {
    withArguments(arguments, 0);
    return changeDate(this, (time) => ask("end_of_month", time, true));
  }
}

for (const type of ["String", "Number", "Integer", "BigNumber", "Date", "Boolean", "Binary"]) {
  define(Value.prototype, {
    [`is${type}`]() {
      return this[TYPE] === type;
    },
  });
}
lacking(Value.prototype, "a Value's ", refusedValueMembers.join(" "));
