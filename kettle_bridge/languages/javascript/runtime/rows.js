// Runs the scripts over the rows.
const STATUSES = {
  CONTINUE_TRANSFORMATION: 0,
  SKIP_TRANSFORMATION: 1,
  ABORT_TRANSFORMATION: -1,
  ERROR_TRANSFORMATION: -2,
};
const TYPE_CODES = { Number: 1, String: 2, Date: 3, Boolean: 4, Integer: 5, BigNumber: 6, Binary: 8, Timestamp: 9 };
// Kettle allocates a row with this many spare elements.
const SPARE_ELEMENTS = 10;

const STOP = new Error("it set trans_Status to ERROR_TRANSFORMATION");

const tabs = new Map();
const sentRows = new WeakSet();
let rowsWritten = 0,
  rowsRejected = 0;
let hasStatus = null;
let columns, parents, results, at, converting;

class ValueMeta extends JavaObject {
  getName() {
    return new JavaString(this[HELD].name);
  }
  getTypeDesc() {
    return new JavaString(this[HELD].type);
  }
  getType() {
    return TYPE_CODES[this[HELD].type];
  }
  getLength() {
    return this[HELD].length;
  }
  getPrecision() {
    return this[HELD].precision;
  }
  isNumeric() {
    return /Number|Integer/.test(this[HELD].type);
  }
}
for (const type of keys(TYPE_CODES)) {
  define(ValueMeta.prototype, {
    [`is${type}`]() {
      return this[HELD].type === type || (type === "Date" && this[HELD].type === "Timestamp");
    },
  });
}

class RowMeta extends JavaObject {
  size() {
    return this[HELD].length;
  }
  getFieldNames() {
    return javaArray(this[HELD].map((field) => new JavaString(field.name)));
  }
  // The host sends each field's text too, after the fields themselves.
  getString(row, index, ...rest) {
    if (!readsTexts || rest.length || row !== scope.row || this[HELD] !== inputFields)
      refuse("getString of anything but a field of `row`, by its position,");
    if (!(intArgument(index) in inputFields)) fail(`the row has no field ${index}`);
    const text = columns[argumentFields.length + intArgument(index)][at];
    return text === null ? null : new JavaString(text);
  }
  searchValueMeta(name) {
    return this.getValueMeta(this.indexOfValue(name));
  }
  getValueMeta(index) {
    return intArgument(index) in this[HELD] ? onlyKnown(new ValueMeta(this[HELD][intArgument(index)])) : null;
  }
  indexOfValue(name) {
    return this[HELD].map((field) => field.name.toLowerCase()).indexOf(textArgument(name).toLowerCase());
  }
}

// These classes have far more members than we do.
function onlyKnown(object) {
  return new Proxy(object, {
    get: (_, name) => (name in object ? object[name] : refuse(`the row metadata's ${String(name)}`)),
    set: () => refuse("changing the row metadata"),
  });
}

const inputMeta = onlyKnown(new RowMeta(inputFields)),
  outputMeta = onlyKnown(new RowMeta(outputFields));

function asElement(value) {
  if (value === undefined || typeof value === "string") return new JavaString(`${value}`);
  if (typeof value === "number") return new JavaNumber(value, "Number");
  if (typeof value === "boolean") return new JavaBoolean(value);
  return value instanceof BareDate ? new JavaDate(value[HELD]) : value;
}

function elementsOf(row) {
  return isArray(row) ? (row[HELD] ?? row.map(asElement)) : fail("that is not a row");
}

function emit(values) {
  if (parents === null) refuse("putRow in the end script");
  for (let index = 0; index < results.length; index++) results[index][parents.length] = values[index] ?? null;
  parents.push(at);
}

define(kettleFunctions, {
  getInputRowMeta: strict([0], () => inputMeta),
  getOutputRowMeta: strict([0], () => outputMeta),
  createRowCopy: strict([1], (size) => {
    const source = elementsOf(scope.row),
      elements = [];
    for (let index = 0; index < roundedInt(+size) + SPARE_ELEMENTS; index++) elements.push(source[index] ?? null);
    const store = (value) => (sentRows.has(elements) ? refuse("changing a row after putRow") : asElement(value));
    return javaArray(elements, store, false);
  }),
  putRow: strict([1], (row) => {
    if (!putsRows) refuse("this way of calling putRow");
    const elements = elementsOf(row);
    if (elements.length < outputFields.length) refuse("putRow of too short a row");
    sentRows.add(elements);
    emit(outputFields.map((field, index) => storedAs(field.type, elements[index] ?? null)));
    rowsWritten++;
  }),
});

const bound = argumentFields.filter((field) => field.bound);
const makers = bound.map(fieldMaker);
const boundColumns = bound.map((field) => argumentFields.indexOf(field));
let boundValues, rowElements;

function bindRow() {
  if (readsRow) {
    const elements = argumentFields.map((field, index) =>
      columns[index][at] === null ? null : FIELD_MAKERS[field.type].java(columns[index][at]),
    );
    const store = (value) => (elements === rowElements ? asElement(value) : refuse("changing an earlier row"));
    scope.row = javaArray(elements, changesRow ? store : undefined, false);
    rowElements = elements;
  }
  bindFields(boundValues, at);
  if (readsMeta) scope.rowMeta = inputMeta;
}

function variableReader({ variable, type }) {
  const convert = CONVERTERS[type];
  return () => {
    const value = scope[variable];
    if (value === null) return value;
    converting = variable;
    if (value === undefined && !hasOwn(scope, variable)) {
      if (/Number|Integer|Date/.test(type)) fail("the script has no such variable");
      refuse(`the field '${variable}', for which the script has no variable,`);
    }
    const converted = convert(value);
    converting = null;
    return converted;
  };
}

// Each result comes from a variable, from a field's Value, from `row`, or unchanged from an argument.
const readers = resultSources.map((source) => {
  if ("variable" in source) return variableReader(source);
  if ("element" in source) return () => storedAs(source.type, rowElements[source.element]);
  if ("value" in source) return () => writtenBack(boundValues[boundColumns.indexOf(source.value)][at], source.type);
  const sent =
    source.type === "Number" ? (value) => (typeof value === "number" ? sentNumber(value) : value) : (value) => value;
  return () => sent(columns[source.argument][at]);
});
const checks = discardedVariables.map(variableReader);
const readerCount = readers.length;

// QuickJS interprets, so a loop over the fields of each row would cost as much as a short script. These are unrolled.
const NEEDS_NO_CONVERSION = {
  String: 'typeof value === "string"',
  Boolean: 'typeof value === "boolean"',
  Integer: 'typeof value === "number" && (value | 0) === value',
};

function unrolled(parameters, statements) {
  const source = `"use strict"; return (${parameters}) => { let value; ${statements.join("")} }`;
  return new Function("scope", "readers", source)(scope, readers);
}

const bindFields = unrolled(
  "values, at",
  bound.map(({ name }, index) => `scope[${toJson(name)}] = values[${index}][at];`),
);
const readResults = unrolled(
  "results, place",
  resultSources.map(({ variable, type }, index) => {
    const target = `results[${index}][place]`,
      converted = `readers[${index}]()`;
    if (variable === undefined || !(type in NEEDS_NO_CONVERSION)) return `${target} = ${converted};`;
    return `value = scope[${toJson(variable)}]; ${target} = ${NEEDS_NO_CONVERSION[type]} ? value : ${converted};`;
  }),
);

function keepsRow() {
  hasStatus ??= hasOwn(scope, "trans_Status");
  const status = hasStatus ? trunc(+scope.trans_Status) || 0 : 0;
  if (status === 0) return true;
  if (status === STATUSES.SKIP_TRANSFORMATION && !keepsRows) return false;
  if (status !== STATUSES.ERROR_TRANSFORMATION) refuse(`ending a run with trans_Status ${status}`);
  throw STOP;
}

function processRow(main) {
  bindRow();
  main();
  if (refusal !== null) refuse();
  if (hasStatus !== false && !keepsRow()) return;
  for (let index = 0; index < checks.length; index++) checks[index]();
  // If a conversion fails, the rejected row takes this place.
  const place = parents.length;
  readResults(results, place);
  if (catches) results[readerCount][place] = null;
  parents[place] = at;
  rowsWritten++;
}

function describe(error) {
  return (converting ? `field '${converting}': ` : "") + (error instanceof Error ? error.message : `${error}`);
}

function reject(error) {
  noteExhaustion(error);
  if (!catches || refusal !== null || error === STOP) throw error;
  // Whether Kettle has by then replaced fields of the rejected row depends on how that row was allocated.
  if (converting && failsAfterReplacing.indexOf(converting) >= 0)
    refuse("rejecting a row whose fields are partly replaced");
  emit({ [readers.length]: describe(error) });
  converting = null;
  rowsRejected++;
}

function begin(start) {
  for (const name of tabNames) scope[name] = onlyKnown(new JavaObject());
  scope._TransformationName_ = transformationName;
  bindRow();
  define(scope, kettleFunctions);
  define(scope, STATUSES);
  try {
    start();
  } catch (error) {
    if (catches) refuse("an error hop after a failed start script");
    throw error;
  }
}

// The outcome as JSON: [its value], or [what to do, why].
function answer(work) {
  try {
    const value = work();
    if (refusal === null) return toJson([value]);
  } catch (error) {
    noteExhaustion(error);
    if (refusal === null) return toJson(["fail", describe(error)]);
  }
  return toJson(["refuse", refusal]);
}

// Makes a script a function. Its variables come to exist when it first runs, and keep any value that they have.
function load(makeScript, declared) {
  const script = makeScript(hooks);
  let isFirst = true;
  return () => {
    if (isFirst)
      declared
        .filter((name) => !hasOwn(scope, name))
        .forEach((name) => {
          scope[name] = undefined;
        });
    isFirst = false;
    script();
  };
}

const [start, main, end] = scripts.slice(0, 3).map(([makeScript, declared]) => load(makeScript, declared));
loadedTabs.forEach((name, index) => tabs.set(name, load(...scripts[3 + index])));

function processBatch(count) {
  boundValues = boundColumns.map((column, index) =>
    makers[index] ? columns[column].map(makers[index]) : columns[column],
  );
  parents = [];
  results = resultTypes.map(() => []);
  for (at = 0; at < count; at++) {
    if (rowsRead++ === 0) begin(start);
    try {
      processRow(main);
    } catch (error) {
      reject(error);
    }
  }
}
