// The rest of what the standard library of Rhino 1.7.13 has, or does, unlike that of 1.7R3.
const LONGEST_STABLE_SORT = 16;

function plainSource(value) {
  return value instanceof JavaObject || value instanceof String ? refuse("copying from such an object") : value;
}

function addLaterMembers() {
  const { assign } = Object;
  const { from } = Array;
  const { sort: checkedSort } = Array.prototype;
  const { sqrt } = Math;

  lacking(Object, "Object.", "getOwnPropertySymbols");
  lacking(Array, "Array.", "find findIndex");
  lacking(Array.prototype, "an array's ", "keys values entries");
  lacking(Error, "Error.", "captureStackTrace prepareStackTrace stackTraceLimit");
  lacking(Math, "Math.", "acosh asinh atanh cbrt clz32 cosh expm1 log10 log1p log2 sinh tanh");

  for (const name of "MAX_SAFE_INTEGER MIN_SAFE_INTEGER isFinite isInteger isNaN isSafeInteger".split(" ")) {
    define(RhinoNumber, { [name]: Number[name] });
  }
  define(RhinoNumber, { parseFloat: scope.parseFloat, parseInt: scope.parseInt });
  for (const name of "includes normalize padStart padEnd trimStart trimEnd trimLeft trimRight".split(" ")) {
    define(JavaString.prototype, { [name]: String.prototype[name] });
  }
  define(Object, {
    assign: (target, ...sources) =>
      assign(target, ...sources.map((each) => plainSource(typeof each === "string" ? new String(each) : each))),
  });
  define(Array, { from: (source, ...rest) => from(source instanceof String ? source : plainSource(source), ...rest) });
  define(Math, {
    hypot: (...sides) =>
      sides.some((side) => Math.abs(side) === Infinity) ? Infinity : sqrt(sides.reduce((sum, x) => sum + x * x, 0)),
  });

  // A longer array is sorted by quicksort, and a comparison that gives -0 counts as "less".
  define(Array.prototype, {
    sort(compare) {
      checkedSort.call(this, compare);
      for (let at = 1; at < this.length && this[at] !== undefined; at++) {
        const left = this[at - 1],
          right = this[at];
        if (is(left, right)) continue;
        const order = compare === undefined ? +(`${left}` !== `${right}`) : compare(left, right);
        if (is(order, -0) || (order === 0 && this.length > LONGEST_STABLE_SORT)) {
          refuse("sorting elements that compare as equal, which Rhino 1.7.13 may swap,");
        }
      }
      return this;
    },
  });
}

if (!isOldRhino) addLaterMembers();
