"""The process that holds a JVM and one JDBC connection. It needs only JPype, and talks over its standard streams.

Each request is a pickled method name and arguments, and each answer is (failure, result).
"""

import os
import pickle
import sys
import threading
import time
from contextlib import suppress
from typing import Any

_WHOLE = ("TINYINT", "SMALLINT", "INTEGER")
_FLOATING = ("DOUBLE", "FLOAT", "REAL")
_GETTERS = {
    **dict.fromkeys(("BIGINT", "DECIMAL", "NUMERIC"), "decimal"),
    **dict.fromkeys(_WHOLE, "long"),
    **dict.fromkeys(_FLOATING, "double"),
    **dict.fromkeys(("BOOLEAN", "BIT"), "boolean"),
    **dict.fromkeys(("DATE", "TIME", "TIMESTAMP"), "timestamp"),
    **dict.fromkeys(("BINARY", "VARBINARY", "LONGVARBINARY", "BLOB"), "bytes"),
}
_NULL_TYPES = {
    "string": 12,
    "long": 4,
    "double": 8,
    "decimal": 3,
    "boolean": 16,
    "bytes": -2,
    "date": 91,
    "timestamp": 93,
}
_KEPT_STATEMENTS = 50


class Worker:
    def start(self, jars: list[str], zone: str, labels: bool) -> None:
        import jpype

        options = ("-Xrs", "-XX:+UseSerialGC", "-Djava.awt.headless=true", "-Dfile.encoding=UTF-8")
        jpype.startJVM(*options, f"-Duser.timezone={zone}", classpath=jars, convertStrings=True)
        self.java, self.labels = jpype.JClass, labels
        self.type_names = {
            each.getVendorTypeNumber(): each.getName() for each in self.java("java.sql.JDBCType").values()
        }
        self.statements: dict[str, Any] = {}
        self.savepoints: dict[str, Any] = {}

    def connect(self, driver: str, url: str, options: dict[str, str], timeout: int) -> None:
        manager, properties = self.java("java.sql.DriverManager"), self.java("java.util.Properties")()
        if driver:
            with suppress(TypeError):  # a newer jar may have another class for the URL
                self.java(driver)
        for name, text in options.items():
            properties.setProperty(name, text)
        manager.setLoginTimeout(timeout)
        self.connection = manager.getConnection(url, properties)

    def begin(self) -> None:
        self.connection.setAutoCommit(False)

    def commit(self) -> None:
        self.connection.commit()
        self.connection.setAutoCommit(True)

    def close(self) -> None:
        if not self.connection.getAutoCommit():
            self.connection.rollback()  # some drivers commit when they close
        self.connection.close()

    def savepoint(self, action: str, name: str) -> None:
        if action == "SAVEPOINT":
            self.savepoints[name] = self.connection.setSavepoint()
        elif action.startswith("ROLLBACK"):
            self.connection.rollback(self.savepoints[name])
        else:
            with suppress(self.java("java.sql.SQLException")):  # not every database has it
                self.connection.releaseSavepoint(self.savepoints.pop(name))

    def execute_many(self, sql: str, rows: list[Any]) -> list[int]:
        if len(rows) > 1 and rows[0] and sql[:6].upper() == "INSERT" and "VALUES" in sql.upper():
            statement = self._prepared(sql, rows[0])
            try:
                for row in rows:
                    self._prepared(sql, row).addBatch()
                return [1 if count < 0 else int(count) for count in statement.executeBatch()]
            finally:
                statement.clearBatch()
        return [self._execute(sql, row) for row in rows]

    def insert(self, sql: str, parameters: Any) -> int | None:
        statement = self._prepared(sql, parameters, returns_keys=True)
        statement.executeUpdate()
        with statement.getGeneratedKeys() as keys:
            return int(keys.getLong(1)) if keys.next() else None

    def describe(self, sql: str, parameters: Any) -> list[Any]:
        described = self._prepared(sql, parameters).getMetaData()
        return self._columns(described) if described else self.fetch_each(sql, [parameters], 1)[0][0]

    def fetch_each(self, sql: str, rows: list[Any], limit: int) -> list[Any]:
        columns, results = None, []
        for row in rows:
            self._open(sql, row, limit)
            columns = columns or self._columns(self.result.getMetaData())
            results.append((columns, self.fetch(columns, -1)))
        return results

    def open(self, sql: str, parameters: Any, limit: int) -> list[Any]:
        self._open(sql, parameters, limit)
        return self._columns(self.result.getMetaData())

    def fetch(self, columns: list[Any], most: int) -> list[Any]:
        result = self.result
        rows: list[Any] = []
        getters = [(at, _getter(column)) for at, column in enumerate(columns, 1)]
        while len(rows) != most and result.next():
            rows.append([_get(result, at, getter) for at, getter in getters])
        if len(rows) != most:
            result.close()
        return rows

    def call(self, sql: str, parameters: list[Any], taken: dict[int, tuple[int, str]]) -> list[Any]:
        with self.connection.prepareCall(sql) as statement:
            for at, (kind, _) in taken.items():
                statement.registerOutParameter(at, kind)
            self._bind(statement, parameters)
            statement.execute()
            return [_get(statement, at, getter) for at, (_, getter) in taken.items()]

    def _execute(self, sql: str, parameters: Any) -> int:
        if parameters:
            statement = self._prepared(sql, parameters)
            statement.execute()
            return max(0, int(statement.getUpdateCount()))
        with self.connection.createStatement() as statement:
            statement.execute(sql)
            return max(0, int(statement.getUpdateCount()))

    def _open(self, sql: str, parameters: Any, limit: int) -> None:
        statement = self._prepared(sql, parameters)
        statement.setMaxRows(limit)
        with suppress(self.java("java.sql.SQLException")):
            statement.setFetchSize(min(limit or 5000, 5000))
        self.result = statement.executeQuery()

    def _prepared(self, sql: str, parameters: Any, returns_keys: bool = False) -> Any:
        key = f"{returns_keys} {sql}"
        if key not in self.statements:
            if len(self.statements) >= _KEPT_STATEMENTS:
                self.statements.pop(next(iter(self.statements))).close()
            self.statements[key] = self.connection.prepareStatement(sql, *[1] * returns_keys)
        self._bind(self.statements[key], parameters)
        return self.statements[key]

    def _bind(self, statement: Any, parameters: Any) -> None:
        for at, parameter in enumerate(parameters, 1):
            if parameter is None:  # it only comes out of a procedure
                continue
            setter, value, zone = parameter
            if value is None:
                statement.setNull(at, _NULL_TYPES[setter])
            elif setter == "decimal":
                statement.setBigDecimal(at, self.java("java.math.BigDecimal")(value))
            elif setter in ("date", "timestamp"):
                moment = self.java(f"java.sql.{setter.title()}")(value // 1000)
                if setter == "timestamp":
                    moment.setNanos(value % 1_000_000 * 1000)
                calendar = self.java("java.util.Calendar").getInstance(
                    self.java("java.util.TimeZone").getTimeZone(zone)
                )
                getattr(statement, f"set{setter.title()}")(at, moment, calendar)
            else:
                getattr(statement, f"set{setter.title()}")(at, value)

    def _columns(self, facts: Any) -> list[Any]:
        def is_signed(at: int) -> bool:
            with suppress(self.java("java.sql.SQLException")):
                return bool(facts.isSigned(at))
            return False

        return [
            (
                (facts.getColumnLabel(at) if self.labels else facts.getColumnName(at)) or "",
                self.type_names.get(facts.getColumnType(at), "OTHER"),
                facts.getColumnTypeName(at) or "",
                *map(int, (facts.getPrecision(at), facts.getScale(at), facts.getColumnDisplaySize(at))),
                is_signed(at),
            )
            for at in range(1, facts.getColumnCount() + 1)
        ]


def _getter(column: Any) -> str:
    _, kind, own, precision, scale, *_ = column
    is_big = kind in _FLOATING and 15 < max(precision, scale) < 126 and own != "float8"
    return "decimal" if is_big else "string" if own == "RAW" else _GETTERS.get(kind, "string")


def _get(source: Any, at: int, getter: str) -> Any:
    """Numbers come as text, and moments as microseconds."""
    if getter == "string":
        return source.getString(at)
    if getter in ("long", "double", "boolean"):
        value = (
            source.getLong(at)
            if getter == "long"
            else source.getDouble(at)
            if getter == "double"
            else source.getBoolean(at)
        )
        if not value and source.wasNull():
            return None
        return bool(value) if getter == "boolean" else str(int(value)) if getter == "long" else repr(float(value))
    if getter == "decimal":
        return None if (value := source.getBigDecimal(at)) is None else value.toString()
    if getter == "bytes":
        return None if (value := source.getBytes(at)) is None else bytes(value)
    value = source.getTimestamp(at)
    return None if value is None else int(value.getTime()) * 1000 + int(value.getNanos()) // 1000 % 1000


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    worker = Worker()
    with suppress(EOFError):
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer: Any = None, getattr(worker, method)(*arguments)
            except Exception as error:
                is_sql = hasattr(error, "getSQLState")
                text, state = (error.getMessage(), error.getSQLState()) if is_sql else (None, None)  # type: ignore[attr-defined]
                kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
                answer = (text or str(error), state or "", kinds), None
            pickle.dump(answer, answers)
            answers.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
