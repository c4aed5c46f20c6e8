// What the script of a JavaScript job entry finds: the previous result, its job and the entry itself.
const actions = [];

function evaluateEntry({ result, fileCount, rows, jobs, entry }) {
  const known = (members) =>
    new Proxy(members, {
      get: (_, name) => (hasOwn(members, name) ? members[name] : refuse(`a job entry's ${String(name)}`)),
      set: () => refuse("changing a Java object"),
    });
  const asText = (value) => (value === null ? null : `${value}`);
  const listOf = (size, members) => known({ size: () => size, isEmpty: () => size === 0, ...members });

  function rowOf({ names, values }) {
    const getter = (form, made) => (field, otherwise) => {
      const index = typeof field === "number" ? intArgument(field) : names.indexOf(textArgument(field).toLowerCase());
      if (otherwise === undefined) refuse("reading a result row without a default");
      const value = (values[index] ?? fail(`the result rows have no field ${field}`))[form];
      return value === false ? fail(`field ${field} cannot be converted`) : made(value ?? otherwise);
    };
    const whole = (value) => (isSafeInteger(+value) ? +value : refuse("so large an Integer"));
    return known({
      size: () => names.length,
      getString: getter(0, (value) => javaText(asText(value))),
      getInteger: getter(1, whole),
      getNumber: getter(2, (value) => (isNaN(+value) ? refuse("this Number") : +value)),
    });
  }

  const spaceOf = (variables, level) => ({
    getVariable(name, otherwise = null) {
      const value = hasOwn(variables, `${name}`) ? variables[name] : ask("variable", `${name}`);
      return javaText(value ?? asText(otherwise));
    },
    setVariable(name, value) {
      actions.push(["variable", level, `${name}`, (variables[name] = asText(value))]);
    },
  });

  const jobAt = (level) =>
    known({
      ...spaceOf(jobs[level].variables, level),
      getJobname: () => javaText(jobs[level].name),
      getParameterValue: (name) => javaText(hasOwn(jobs[level].parameters, name) ? jobs[level].parameters[name] : null),
      getParentJob: () => (level + 1 < jobs.length ? jobAt(level + 1) : null),
    });

  const logger = (level) => (message) => void actions.push(["log", `${message}`, level]);
  const rowObjects = rows.map(rowOf);
  const counters = {};
  for (const name of keys(result.lines)) {
    counters[`getNrLines${name[0].toUpperCase()}${name.slice(1)}`] = () => result.lines[name];
    if (name !== "deleted") scope[`lines_${name}`] = result.lines[name];
  }
  define(scope, {
    errors: result.errors,
    files_retrieved: result.files_retrieved,
    exit_status: result.exit_status,
    nr: result.entry_number,
    is_windows: false,
    rows: javaArray(rowObjects),
    parent_job: jobAt(0),
    _value_: undefined,
    _entry_: known({
      ...spaceOf(entry.variables, -1),
      getName: () => javaText(entry.name),
      ...{ logError: logger(40), logMinimal: logger(25), logBasic: logger(20) },
      ...{ logDetailed: logger(15), logDebug: logger(10) },
    }),
    previous_result: known({
      ...counters,
      getResult: () => result.success,
      getNrErrors: () => result.errors,
      getEntryNr: () => result.entry_number,
      getNrFilesRetrieved: () => result.files_retrieved,
      getExitStatus: () => result.exit_status,
      setExitStatus: (status) => void actions.push(["exit_status", (result.exit_status = intArgument(status))]),
      getRows: () => listOf(rows.length, { get: (index) => rowObjects[intArgument(index)] ?? fail(`no row ${index}`) }),
      getResultFiles: () => listOf(fileCount),
      getResultFilesList: () => listOf(fileCount),
    }),
  });
  main();
  return !!scope._value_;
}
