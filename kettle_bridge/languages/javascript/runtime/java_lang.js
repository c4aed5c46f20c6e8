// The classes of java.lang, java.net and Kettle that a script may name. java_classes.py lists all such classes.
const javaClasses = {};

// Java's objects have far more members than ours, and Rhino adds a property for each getter.
function guarded(object, owner) {
  return new Proxy(object, {
    get: (_, name) => (name in object ? object[name] : refuse(`${owner}.${String(name)}`)),
    set: (_, name) => refuse(`setting ${owner}.${String(name)}`),
  });
}

// Rhino makes an object with or without `new`.
function javaClass(name, make, statics = {}) {
  const made = (values) => (make ? make(...values) : refuse(`new ${name}`));
  const get = (_, member) => (hasOwn(statics, member) ? statics[member] : refuse(`${name}.${String(member)}`));
  javaClasses[name] = new Proxy(function () {}, {
    construct: (_, values) => made(values),
    apply: (_, __, values) => (typeof values[0] === "object" ? refuse(`${name}() without new`) : made(values)),
    get,
    set: () => refuse(`changing ${name}`),
  });
}

function taking(counts, method) {
  return (...values) => {
    withArguments(values, ...counts);
    return method(...values);
  };
}

const isText = (value) => typeof value === "string" || value instanceof String || value instanceof JavaString;
const someText = (value) => (value === null ? fail("a Java method got null") : textArgument(value));

// Rhino would pick another overload for a field's Number object, so only plain numbers pass where there are several.
const plainNumber = (value) => (typeof value === "number" ? value : refuse("this argument for a Java number"));
const anyNumber = (value) => (value instanceof Number || value instanceof JavaNumber ? +value : plainNumber(value));

function longArgument(value) {
  return isSafeInteger(trunc(value)) ? trunc(value) + 0 : refuse("a long this large");
}

function parseWhole(text, bits, radix = 10) {
  const digits = "0123456789abcdefghijklmnopqrstuvwxyz".slice(0, intArgument(radix));
  if (text !== null && /(?![0-9])\p{Nd}|[\uff21-\uff5a]/u.test(someText(text))) refuse("digits that are not ASCII");
  if (!new RegExp(`^[-+]?[${digits}]+$`, "i").test(someText(text))) fail(`'${text}' is not a whole number`);
  const number = parseInt(`${text}`, digits.length) + 0;
  return bits === 32 && (number | 0) !== number ? fail(`'${text}' is too large`) : longArgument(number);
}

// Java's text of a value, as `String.valueOf` and `StringBuilder.append` give it.
function javaTextOf(value) {
  if (typeof value === "number") return ask("double_text", exactText(value));
  if (typeof value === "string" || typeof value === "boolean" || value instanceof String) return `${value}`;
  return value instanceof JavaObject ? value[TEXT]() : refuse("Java's text of this value");
}

function wholeNumberClass(name, bits, type, statics) {
  const narrowed = (number) => (bits === 32 ? intArgument(number) + 0 : longArgument(number));
  const box = taking([1, 2], (value, ...radix) => {
    const number = isText(value) ? parseWhole(value, bits, ...radix) : narrowed(plainNumber(value));
    return new JavaNumber(number, type);
  });
  javaClass(`java.lang.${name}`, box, {
    valueOf: box,
    [bits === 32 ? "parseInt" : "parseLong"]: taking([1, 2], (text, ...radix) => parseWhole(text, bits, ...radix)),
    toString: taking([1], (number) => new JavaString(`${narrowed(anyNumber(number))}`)),
    ...statics,
  });
}

const unsignedText = (radix) => taking([1], (number) => new JavaString((intArgument(number) >>> 0).toString(radix)));

// Kettle has no type for a java.lang.Integer, so none may be put into a row.
wholeNumberClass("Integer", 32, "int", {
  toHexString: unsignedText(16),
  toBinaryString: unsignedText(2),
  MAX_VALUE: 2 ** 31 - 1,
  MIN_VALUE: -(2 ** 31),
});
wholeNumberClass("Long", 64, "Integer", {});

const parseDouble = (text) => +ask("parse_double", someText(text));
const boxDouble = taking(
  [1],
  (value) => new JavaNumber(isText(value) ? parseDouble(value) : plainNumber(value), "Number"),
);
javaClass("java.lang.Double", boxDouble, {
  valueOf: boxDouble,
  parseDouble: taking([1], parseDouble),
  toString: taking([1], (number) => new JavaString(javaTextOf(anyNumber(number)))),
  isNaN: taking([1], (number) => isNaN(anyNumber(number))),
});

const parseBoolean = (text) => text !== null && textArgument(text).toLowerCase() === "true";
const boxBoolean = taking([1], (value) => new JavaBoolean(typeof value === "boolean" ? value : parseBoolean(value)));
javaClass("java.lang.Boolean", boxBoolean, {
  valueOf: boxBoolean,
  parseBoolean: taking([1], parseBoolean),
  TRUE: new JavaBoolean(true),
  FALSE: new JavaBoolean(false),
});

const onNumbers = (count, method) => taking([count], (...values) => method(...values.map(anyNumber)));
javaClass("java.lang.Math", null, {
  abs: onNumbers(1, Math.abs),
  ceil: onNumbers(1, Math.ceil),
  floor: onNumbers(1, Math.floor),
  max: onNumbers(2, Math.max),
  min: onNumbers(2, Math.min),
  random: onNumbers(0, Math.random),
  round: onNumbers(1, (number) =>
    isNaN(number) ? 0 : longArgument(Math.floor(number) + (number - Math.floor(number) >= 0.5)),
  ),
  sqrt: onNumbers(1, Math.sqrt),
  PI: Math.PI,
});

javaClass(
  "java.lang.String",
  taking([0, 1], (text = "") => new JavaString(textArgument(text))),
  { valueOf: taking([1], (value) => new JavaString(javaTextOf(value))) },
);

class JavaTextBuffer extends JavaObject {
  [TEXT]() {
    return this[HELD].text;
  }
  append(value) {
    withArguments(arguments, 1);
    this[HELD].text += javaTextOf(value);
    return this;
  }
  length() {
    return this[HELD].text.length;
  }
  reverse() {
    this[HELD].text = [...this[HELD].text].reverse().join("");
    return this;
  }
  substring(...ends) {
    return new JavaString(this[HELD].text).substring(...ends);
  }
  setLength(size) {
    const { text } = this[HELD];
    this[HELD].text =
      intArgument(size) > text.length
        ? refuse("lengthening a StringBuffer")
        : javaSubstring(text, 0, intArgument(size));
  }
}

for (const name of ["StringBuffer", "StringBuilder"]) {
  const make = (text = "") =>
    guarded(new JavaTextBuffer({ text: typeof text === "number" ? "" : textArgument(text) }), name);
  javaClass(`java.lang.${name}`, taking([0, 1], make));
}

const printLine = taking([0, 1], (value = "") => void ask("log", "b", `${value}`));
const printStream = guarded({ print: printLine, println: printLine }, "PrintStream");
javaClass("java.lang.System", null, { currentTimeMillis: taking([0], Date.now), out: printStream, err: printStream });
javaClass("java.lang.Thread", null, {
  sleep: taking(
    [1],
    (time) => void (anyNumber(time) < 0 ? fail("a negative time") : ask("java_sleep", longArgument(anyNumber(time)))),
  ),
});

const urlCoding = (service) =>
  taking([1, 2], (text, encoding = "UTF-8") => new JavaString(ask(service, someText(text), textArgument(encoding))));
javaClass("java.net.URLEncoder", null, { encode: urlCoding("java_url_encode") });
javaClass("java.net.URLDecoder", null, { decode: urlCoding("java_url_decode") });

javaClass("org.pentaho.di.core.util.StringUtil", null, {
  generateRandomString: taking([4], (length, prefix, suffix, isUpper) => {
    if (typeof isUpper !== "boolean") refuse("this argument for a Java boolean");
    let text = textArgument(prefix === null ? "" : prefix);
    for (let left = intArgument(length); left > 0; left--)
      text += "abcdefghijklmnopqrstuvwxyz"[trunc(Math.random() * 26)];
    text += textArgument(suffix === null ? "" : suffix);
    return new JavaString(isUpper ? javaUpper(text) : text);
  }),
});
