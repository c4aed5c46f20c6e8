// The files of this folder are joined into one function, which scripts cannot look into.
// A field may be named `Date` or `Error`, so nothing here reads a global once a script has run.
const scope = globalThis;
const { Array, Boolean, Date, Error, Function, InternalError, JSON, Map, Math, Number, Object } = scope;
const { Proxy, RangeError, Reflect, RegExp, String, Symbol, WeakSet, parseInt } = scope;
const { defineProperty, hasOwn, is, keys } = Object;
const { parse: fromJson, stringify: toJson } = JSON;
const { isFinite, isNaN, isSafeInteger } = Number;
const { trunc } = Math;
const { repeat } = String.prototype;
const { isArray } = Array;

const FUEL = 200;
let refusal = null;
let rowsRead = 0;
let timedRow = -1;
let thrownByScript;
let thrownByEngine;

// Ends the run. Every `catch` and every loop passes it on, so that a script cannot carry on with wrong values.
function refuse(what) {
  refusal ??= what;
  throw new Error(refusal);
}

// An error that PDI raises too, and that a script may catch.
function fail(message) {
  throw new Error(message);
}

function ask(service, ...values) {
  const answer = fromJson(host(service, toJson(values)));
  if (answer.length === 1) return answer[0];
  return (answer[0] === "refuse" ? refuse : fail)(answer[1]);
}

// Adds members as built-in ones are: `for in` does not list them.
function define(target, members) {
  for (const name of Reflect.ownKeys(members)) {
    defineProperty(target, name, { value: members[name], writable: true, configurable: true });
  }
}

// Members that PDI has and we do not. A script may still define its own.
function lacking(target, owner, names) {
  for (const name of names.split(" ")) {
    defineProperty(target, name, {
      configurable: true,
      get: () => refuse(owner + name),
      set(value) {
        defineProperty(this, name, { value, writable: true, configurable: true });
      },
    });
  }
}

function noteExhaustion(error) {
  if (error === thrownByScript && error !== thrownByEngine) return;
  if (error === null || error instanceof InternalError) refusal ??= "a script that needs this much memory";
  else if (error instanceof RangeError && /call stack/.test(error.message)) refusal ??= "recursion this deep";
}

// What the rewritten scripts call.
const hooks = {
  refuel() {
    if (refusal !== null) refuse();
    ask("check_time", timedRow !== rowsRead);
    timedRow = rowsRead;
    return FUEL;
  },
  thrown(value) {
    return (thrownByScript = value);
  },
  caught(error, inspected) {
    noteExhaustion(error);
    if (refusal !== null) refuse();
    if (error === thrownByScript && error !== thrownByEngine) return;
    thrownByEngine = error;
    if (inspected) refuse("reading a caught error, whose text is Rhino's own,");
  },
};
