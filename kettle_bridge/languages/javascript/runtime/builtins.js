// Cuts the standard library back to Rhino's, and gives it Rhino's habits.
const STANDARD_MEMBERS = [
  [scope, standardGlobals.join(" ")],
  [
    Object,
    "getPrototypeOf keys getOwnPropertyNames getOwnPropertyDescriptor defineProperty defineProperties create" +
      " isExtensible preventExtensions isSealed isFrozen seal freeze",
  ],
  [Array, "isArray"],
  [
    Array.prototype,
    "toLocaleString join reverse sort push pop shift unshift splice concat slice indexOf lastIndexOf" +
      " every filter forEach map some reduce reduceRight",
  ],
  [String, "fromCharCode"],
  [
    String.prototype,
    "charAt charCodeAt indexOf lastIndexOf split substring toLowerCase toUpperCase substr concat slice" +
      " bold italics fixed strike small big blink sup sub fontsize fontcolor link anchor match search replace trim",
  ],
  [Math, "abs ceil floor max min random round sqrt E PI LN10 LN2 LOG2E LOG10E SQRT1_2 SQRT2"],
  [JSON, "parse stringify"],
  [Error, ""],
];
// What Rhino 1.7.13 has besides, and does as the standard says.
const LATER_MEMBERS = new Map([
  [Object, "is assign"],
  [Array, "of from"],
  [Array.prototype, "fill find findIndex includes copyWithin"],
  [String, "fromCodePoint"],
  [
    String.prototype,
    "codePointAt startsWith endsWith includes normalize padStart padEnd repeat trimStart trimEnd trimLeft trimRight",
  ],
  [Math, "sign trunc fround imul"],
]);
for (const [owner, names] of STANDARD_MEMBERS) {
  const later = isOldRhino ? "" : (LATER_MEMBERS.get(owner) ?? "");
  const kept = `${names} ${later} prototype constructor name length toString valueOf`.split(" ");
  for (const name of Object.getOwnPropertyNames(owner)) {
    if (kept.indexOf(name) < 0) delete owner[name];
  }
}

lacking(scope, "", refusedGlobals.join(" "));
lacking(Math, "Math.", inexactMath.join(" "));
lacking(Object.prototype, "", "toSource __parent__");
lacking(
  Array,
  "Array.",
  "join reverse sort push pop shift unshift splice concat slice indexOf lastIndexOf every filter" +
    " forEach map some reduce reduceRight",
);
lacking(
  String,
  "String.",
  "charAt charCodeAt indexOf lastIndexOf split substring toLowerCase toUpperCase substr concat" +
    " slice equalsIgnoreCase match search replace localeCompare toLocaleLowerCase",
);
lacking(Error.prototype, "an error's ", "fileName lineNumber stack javaException rhinoException");

// Code made at run time would escape the limit on time.
function NoFunction() {
  refuse("Function()");
}
NoFunction.prototype = Function.prototype;
define(Function.prototype, { constructor: NoFunction, toString: () => refuse("the text of a function") });
defineProperty(Function.prototype, Symbol.toPrimitive, {
  value(hint) {
    return hint === "number" ? NaN : this.toString();
  },
});

// QuickJS lists an object's whole-number keys in ascending order, and Rhino in the order of their making.
function inKnownOrder(value) {
  if (value instanceof JavaObject) refuse("listing the members of a Java object");
  if (typeof value !== "object" || value === null || isArray(value) || value instanceof String) return value;
  const names = keys(value);
  if (names.length > 1 && /^(0|[1-9]\d*)$/.test(names[0])) refuse("listing an object's numeric keys");
  return value;
}

const { sort } = Array.prototype;
const { replace, toLowerCase } = String.prototype;
const { toFixed } = Number.prototype;
const { round } = Math;

// Rhino reads a signed hexadecimal number, and no binary or octal one.
function toNumber(value) {
  if (typeof value === "number") return value;
  const isText = typeof value === "string" || value instanceof String || value instanceof JavaString;
  const [, sign, rest] = (isText && /^\s*([-+]?)(0[xbo][^]*)/i.exec(value)) || [];
  if (rest === undefined) return +value;
  return /^0x/i.test(rest) ? (sign === "-" ? -rest : +rest) : NaN;
}

function RhinoNumber(value) {
  const number = arguments.length ? toNumber(value) : 0;
  return new.target ? new Number(number) : number;
}

RhinoNumber.prototype = Number.prototype;
for (const name of ["NaN", "POSITIVE_INFINITY", "NEGATIVE_INFINITY", "MAX_VALUE", "MIN_VALUE"]) {
  define(RhinoNumber, { [name]: Number[name] });
}

define(Math, {
  pow: (base, exponent) => (+exponent === 2 ? base * base : +ask("power", exactText(+base), exactText(+exponent))),
  round(value) {
    const rounded = round(value);
    return isFinite(rounded) && Math.abs(rounded) > 2 ** 63 ? (rounded > 0 ? 2 ** 63 : -(2 ** 63)) : rounded;
  },
});
define(scope, {
  Number: RhinoNumber,
  isNaN: (value) => isNaN(toNumber(value)),
  Function: NoFunction,
  eval(code) {
    if (typeof code !== "string") return code;
    try {
      return fromJson(/^\s*\(([^]*)\)\s*;?\s*$/.exec(code)?.[1] ?? (/^\s*\{/.test(code) ? "" : code));
    } catch {
      return refuse("eval of anything but JSON");
    }
  },
  parseInt(value, radix) {
    const text = `${value}`;
    const octal = (radix | 0) === 0 && /^\s*([-+]?)0(\d+)/.exec(text);
    return octal ? parseInt(octal[1] + octal[2], 8) : parseInt(text, radix);
  },
});
define(Object, { keys: (value) => (Object(value) === value ? keys(inKnownOrder(value)) : fail("not an object")) });
define(JSON, {
  parse(value, reviver) {
    const text = `${value}`;
    try {
      return fromJson(text, reviver);
    } catch (error) {
      if (/,\s*[\]}]|\d\.(?!\d)[\s,\]}]|^\s*-?\d+\.\s*$/.test(text)) refuse("JSON that only Rhino might accept");
      throw error;
    }
  },
  stringify(value, replacer, indent) {
    if (isArray(replacer)) return toJson(value, replacer, indent);
    return toJson(
      value,
      function (key, member) {
        return inKnownOrder(typeof replacer === "function" ? replacer.call(this, key, member) : member);
      },
      indent,
    );
  },
});
define(Array.prototype, {
  sort(compare) {
    if (compare === undefined) return sort.call(this);
    return sort.call(this, (left, right) => {
      const order = compare(left, right);
      if (typeof order !== "number" || isNaN(order) || (order !== 0 && !(order * compare(right, left) < 0))) {
        // Equal plain values are alike in any order.
        if (left !== right || typeof left === "object") refuse("sorting by an inconsistent comparison");
      }
      return order;
    });
  },
});
define(Number.prototype, {
  constructor: RhinoNumber,
  toLocaleString: Number.prototype.toString,
  toFixed(digits) {
    return digits < 0 ? refuse("toFixed with negative digits") : toFixed.call(this, digits);
  },
});
define(String.prototype, {
  // Java has its own idea of where a sigma is final.
  toLowerCase() {
    const text = `${this}`;
    return text.indexOf("Σ") < 0 ? toLowerCase.call(text) : ask("lower_anywhere", text);
  },
  toLocaleLowerCase() {
    return javaLower(`${this}`);
  },
  toLocaleUpperCase() {
    return javaUpper(`${this}`);
  },
  equals(other) {
    return `${this}` === `${other}`;
  },
  equalsIgnoreCase(other) {
    return sameIgnoringCase(`${this}`, `${other}`);
  },
  localeCompare(other) {
    const left = `${this}`,
      right = `${other}`;
    if (left === right) return 0;
    if (!/^([0-9a-z]*|[0-9A-Z]*)$/.test(left + right) || !/^(en|de|fr|pt|it|nl|es)/.test(locale)) refuse("localeCompare of such text");
    return left < right ? -1 : 1;
  },
  replace(pattern, replacement, flags) {
    if (flags !== undefined && !(pattern instanceof RegExp)) {
      pattern = makeRegex(replace.call(`${pattern}`, /[\\^$.*+?()[\]{}|]/g, "\\$&"), `${flags}`);
    }
    if (typeof replacement !== "function") {
      replacement = `${replacement}`;
      if (replacement.indexOf("$+") >= 0) refuse("$+ in a replacement");
    }
    return replace.call(this, pattern, replacement);
  },
});

if (isOldRhino) {
  define(Error.prototype, {
    toString() {
      return `${this.name}: ${this.message}`;
    },
  });
}

// Rhino 1.7R3 takes an undefined end or length for 0.
for (const name of isOldRhino ? ["slice", "substr"] : []) {
  const standard = String.prototype[name];
  define(String.prototype, {
    [name](start, end) {
      return standard.call(this, start, end === undefined && arguments.length > 1 ? 0 : end);
    },
  });
}

// Where Java's String has no such method, JavaScript's applies.
for (const name of "substr slice match search charCodeAt localeCompare toLocaleLowerCase toLocaleUpperCase".split(" ")) {
  define(JavaString.prototype, {
    [name](...values) {
      return String.prototype[name].apply(this, values);
    },
  });
}

function isAscii(text) {
  return /^[\0-\x7f]*$/.test(text);
}

function sameIgnoringCase(left, right) {
  return isAscii(left + right) ? left.toLowerCase() === right.toLowerCase() : ask("equals_ignore_case", left, right);
}

hooks.listed = inKnownOrder;
hooks.values = (object) => {
  const values = [];
  for (const name in inKnownOrder(object)) values.push(object[name]);
  return values;
};
