// Values on their way between the host's columns, as JSON, and a script.
// What a JSON number cannot hold travels as text: NaN, infinities, negative zero and large longs.
const exactText = (number) => (is(number, -0) ? "-0" : `${number}`);
const sentNumber = (number) => (isFinite(number) && !is(number, -0) ? number : exactText(number));
const fromLongText = (text) => (isSafeInteger(+text) ? +text + 0 : text);
const longFrom = (number) =>
  isSafeInteger(trunc(number)) ? trunc(number) + 0 : fromLongText(ask("double_to_long", `${number}`));
const receivedNumber = (value) => (value === null ? null : +value);

// For each type, what a field is in a script: wrapped as in PDI, or plain where the script cannot tell.
const FIELD_MAKERS = {
  String: { wrapped: (value) => new String(value), java: javaText },
  Number: { wrapped: (value) => new Number(value), java: (value) => new JavaNumber(+value, "Number") },
  Integer: { wrapped: (value) => new Number(value), java: (value) => new JavaNumber(value, "Integer") },
  BigNumber: { wrapped: (value) => new Number(value), java: (value) => new JavaNumber(value, "BigNumber") },
  Boolean: { wrapped: (value) => new Boolean(value), java: (value) => new JavaBoolean(value) },
  Date: { java: (value) => new JavaDate(value) },
  Timestamp: { java: (value) => new JavaTimestamp(value) },
  Binary: { java: (value) => new JavaBytes(value) },
};

function fieldMaker(field) {
  if (isCompatible) return (value) => new Value(field.type === "Number" ? receivedNumber(value) : value, field);
  const { wrapped, java } = FIELD_MAKERS[field.type];
  if (field.plain && wrapped) return /String|Boolean/.test(field.type) ? null : receivedNumber;
  const make = field.fromDatabase ? (value) => new DatabaseDate(value) : (wrapped ?? java);
  return (value) => (value === null ? null : make(value));
}

function unconvertible(value, type) {
  return fail(`cannot convert ${value instanceof Object ? "an object" : `the ${typeof value} '${value}'`} to ${type}`);
}

function parseLong(text) {
  return /^[-+]?\d{1,15}$/.test(text) ? +text + 0 : fromLongText(ask("parse_long", text));
}

// What Kettle makes of a script's variable that is not null, for each type of field.
const CONVERTERS = {
  String: (value) => `${value}`,
  Number(value) {
    if (typeof value === "number" || value instanceof Number) return sentNumber(+value);
    if (value instanceof Value) return sentNumber(value.getNumber());
    if (value instanceof JavaObject && !(value instanceof BareDate)) return ask("parse_double", kettleTrim(`${value}`));
    return value === undefined ? null : unconvertible(value, "Number");
  },
  Integer(value) {
    if (typeof value === "number" && (value | 0) === value) return value;
    if (typeof value === "number" || value instanceof Number) return longFrom(+value);
    if (typeof value === "string" || value instanceof String) return parseLong(`${value}`);
    if (value instanceof Value) return longOf(value);
    if (value instanceof JavaObject) return parseLong(kettleTrim(`${value}`));
    return value === undefined ? null : unconvertible(value, "Integer");
  },
  BigNumber(value) {
    if (typeof value === "number" || value instanceof Number) return ask("double_to_decimal", exactText(+value));
    if (typeof value === "string") {
      // With Rhino 1.7.13 Kettle fails on text that came from `+`, and only on that.
      const whole = `${parseLong(value)}`;
      return isOldRhino ? whole : refuse("a BigNumber field made from text, with Rhino 1.7.13,");
    }
    if (value instanceof Value) return value.getBigNumber()?.[HELD] ?? null;
    if (value instanceof JavaObject) return ask("parse_decimal", `${value}`);
    return value === undefined ? null : unconvertible(value, "BigNumber");
  },
  Date(value) {
    if (value === undefined) return null;
    if (value instanceof Date || value instanceof JavaDate) return dateArgument(value);
    if (value instanceof Value) return value.getDate()?.[HELD] ?? null;
    if (value instanceof JavaObject) refuse("a Date field made from such a Java object");
    const time = Math.round(typeof value === "number" ? value : +ask("parse_double", `${value}`)) || 0;
    return isSafeInteger(time) ? time : refuse("a date this far away");
  },
  Boolean: (value) =>
    typeof value === "boolean" ? value : storedAs("Boolean", value instanceof JavaBoolean ? {} : value),
  Timestamp: (value) => storedAs("Timestamp", value),
  Binary: (value) => storedAs("Binary", value),
};

// Kettle puts these into a row unconverted. What later steps make of a value of the wrong class is anyone's guess.
function storedAs(type, value) {
  if (value === null) return null;
  if (type === "String" && (typeof value === "string" || value instanceof String)) return `${value}`;
  if (type === "Number" && typeof value === "number") return sentNumber(value);
  if (type === "Boolean" && typeof value === "boolean") return value;
  if (value instanceof JavaNumber && value[TYPE] === type)
    return type === "Number" ? sentNumber(value[HELD]) : value[HELD];
  if (value instanceof JavaTimestamp) {
    if (type === "Timestamp") return [value[HELD], value[MICROSECONDS]];
  } else if (
    value instanceof
    ({ String: JavaString, Boolean: JavaBoolean, Date: JavaDate, Binary: JavaBytes }[type] ?? NoFunction)
  ) {
    return value[HELD];
  }
  return refuse(`a ${type} field whose value is of another type`);
}

// A field's Value after a script in compatibility mode, for the field's own type.
function writtenBack(value, type) {
  if (value[HELD] === null) return null;
  if (type === "String") return textOf(value);
  return type === "Boolean" ? value.getBoolean() : CONVERTERS[type](value);
}
