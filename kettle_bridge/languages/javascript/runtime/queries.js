// The objects of a JDBC driver, in fields and in the rows that fireToDB gives.
class JavaDay extends JavaDate {
  [TEXT]() {
    return ask("format_date", this[HELD], "yyyy-MM-dd", "en");
  }
}
lacking(JavaDay.prototype, "a database date's ", "getHours getMinutes getSeconds hours minutes seconds");

// A Date field that was read from a database.
class DatabaseDate extends JavaDate {
  [TEXT]() {
    return new JavaTimestamp([this[HELD], 0])[TEXT]();
  }
}

function databaseValue(sent) {
  if (sent === null) return null;
  const [kind, held] = sent;
  if (kind === "Other") return new JavaObject(null);
  return kind === "Day" ? new JavaDay(held) : FIELD_MAKERS[kind].java(held);
}

function queried(connection, sql) {
  return javaArray(ask("query", `${connection}`, `${sql}`).map((row) => javaArray(row.map(databaseValue))));
}
