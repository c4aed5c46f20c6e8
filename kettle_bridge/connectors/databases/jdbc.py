"""Any database through the user's JDBC jar, in a process of its own that needs only a Java runtime."""

import os
import pickle
import pkgutil
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from kettle_bridge.connectors.databases.binding import Bound
from kettle_bridge.connectors.databases.driver import FETCH_ROWS, Cells, Driver, Parameters, Procedure, SqlColumn
from kettle_bridge.connectors.databases.text_cells import from_texts
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, to_column

JARS = "KETTLE_BRIDGE_JDBC_JARS"
# For a procedure's results: the number in java.sql.Types, and the worker's getter.
_TAKEN: dict[Any, tuple[int, str]] = {
    NUMBER: (8, "double"),
    BIGNUMBER: (3, "decimal"),
    INTEGER: (-5, "long"),
    STRING: (12, "string"),
    DATE: (93, "timestamp"),
    BOOLEAN: (16, "boolean"),
}
_LOCK_TIMEOUTS = {
    **dict.fromkeys(("h2", "sqlserver", "jtds:sqlserver"), "SET LOCK_TIMEOUT {seconds}000"),
    **dict.fromkeys(("mysql", "mariadb"), "SET innodb_lock_wait_timeout = {seconds}, lock_wait_timeout = {seconds}"),
    "postgresql": "SET lock_timeout = {seconds}000",
}
_FATAL_STATES = ("08", "28", "40", "55P03", "57", "HYT")


class JdbcError(Exception):
    """Its arguments are the message, the SQLSTATE, and the names of the exception's classes."""


def jars_for(connection: Connection) -> list[str]:
    listed = connection.environment.get(JARS) or os.environ.get(JARS) or os.environ.get("CLASSPATH") or ""
    places = [Path(text.removesuffix("*")).expanduser() for text in listed.split(os.pathsep) if text]
    jars = [jar for place in places for jar in (sorted(place.glob("*.jar")) if place.is_dir() else [place])]
    if not any(map(Path.is_file, jars)):
        raise _no_driver(connection)
    return [str(jar.absolute()) for jar in jars]


def _no_driver(connection: Connection) -> UnsupportedError:
    return UnsupportedError(
        f"connection '{connection.name}' needs its JDBC driver {connection.driver or 'class'}; "
        f"set the variable {JARS} to the jar that has it, or to that jar's folder",
        "a JDBC driver that is not installed",
    )


class Jdbc(Driver):
    errors = (JdbcError,)
    _began = False

    def connect(self) -> None:
        connection, environment = self.connection, {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        if java := shutil.which("java"):
            environment.setdefault("JAVA_HOME", str(Path(java).resolve().parent.parent))
        jars, source = jars_for(connection), (pkgutil.get_data(__name__, "jdbc_worker.py") or b"").decode()
        self._worker: Any = subprocess.Popen(
            [sys.executable, "-c", source],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        )
        self._waiting = False
        login = {name: text for name, text in (("user", connection.user), ("password", connection.password)) if text}
        try:
            self._ask("start", jars, connection.environment.timezone, connection.dialect.family == "MYSQL")
            self._ask(
                "connect", connection.driver, connection.url, {**connection.options, **login}, self.timeout("CONNECT")
            )
        except BaseException as error:
            self._stop()
            if isinstance(error, JdbcError) and "No suitable driver" in error.args[0]:
                raise _no_driver(connection) from None
            raise

    def configure(self, connection: Connection, statements: Sequence[str]) -> None:
        limits = [sql for product, sql in _LOCK_TIMEOUTS.items() if connection.url.startswith(f"jdbc:{product}:")]
        super().configure(connection, [*(sql.format(seconds=self.timeout("LOCK")) for sql in limits), *statements])

    def explain(self, error: BaseException) -> tuple[str, bool]:
        cause, state, kinds = error.args
        is_fatal = "SQLException" not in kinds or re.search("Timeout|Connection|Recoverable|Rollback", kinds)
        return cause, bool(is_fatal) or state.startswith(_FATAL_STATES)

    def begin(self) -> None:
        if not self._began:
            self._ask("begin")
            self._began = True

    def commit(self) -> None:
        self._ask("commit")
        self._began = False

    def savepoint(self, action: str, name: str) -> None:
        self._ask("savepoint", action, name)

    def close(self, rolls_back: bool) -> None:
        if not self._waiting:
            with suppress(JdbcError):
                self._ask("close")
        self._stop()

    def parameters(self, bound: Bound) -> list[Any]:
        values = bound.values
        if bound.setter in ("date", "timestamp"):
            scale = 1000 if values.type.unit == "ms" else 1
            return [(bound.setter, tick and tick * scale, bound.zone) for tick in values.view(pa.int64()).to_pylist()]
        return [(bound.setter, value, None) for value in values.to_pylist()]

    def execute(self, sql: str, parameters: Parameters) -> int:
        return self.execute_many(sql, [parameters])[0]

    def execute_many(self, sql: str, rows: Sequence[Parameters]) -> list[int]:
        return self._ask("execute_many", sql, list(rows))

    def insert(self, sql: str, parameters: Parameters) -> int | None:
        return self._ask("insert", sql, parameters)

    def describe(self, sql: str, parameters: Parameters) -> list[SqlColumn]:
        return [SqlColumn(*facts) for facts in self._ask("describe", sql, parameters)]

    def fetch(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Sequence[Sequence[Any]]]:
        return self.fetch_each(sql, [parameters], limit)[0]

    def fetch_each(
        self, sql: str, rows: Sequence[Parameters], limit: int
    ) -> list[tuple[list[SqlColumn], Sequence[Sequence[Any]]]]:
        results = self._ask("fetch_each", sql, list(rows), limit)
        columns = [SqlColumn(*facts) for facts in results[0][0]]
        return [(columns, found) for _, found in results]

    def stream(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Iterator[list[Cells]]]:
        columns = self._ask("open", sql, parameters, limit)

        def chunks() -> Iterator[list[Cells]]:
            while rows := self._ask("fetch", columns, FETCH_ROWS):
                yield list(zip(*rows, strict=True))
                if len(rows) < FETCH_ROWS:
                    return

        return [SqlColumn(*facts) for facts in columns], chunks()

    def call(
        self, procedure: Procedure, parameters: Parameters, results: Sequence[FieldHolder]
    ) -> tuple[list[SqlColumn], Sequence[Any]]:
        given, marks = iter(parameters), ", ".join("?" * len(procedure.directions))
        directions = ("OUT",) * procedure.has_result + procedure.directions
        places = [at for at, direction in enumerate(directions, 1) if direction != "IN"]
        sql = f"{{ {'? = ' * procedure.has_result}call {procedure.name} {f'({marks})' if marks else ''}}}"
        taken = {at: _TAKEN[holder.type] for at, holder in zip(places, results, strict=True)}
        row = self._ask("call", sql, [None if way == "OUT" else next(given) for way in directions], taken)
        return [SqlColumn(holder.name, "OTHER") for holder in results], row

    def decode(self, cells: Cells, column: SqlColumn, holder: FieldHolder) -> pa.Array:
        if holder.type in (DATE, TIMESTAMP):
            return pa.array(cells, pa.timestamp("us"))
        if holder.type in (BOOLEAN, BINARY):
            return to_column(cells, holder.type)
        return from_texts(to_column(cells, STRING), holder)

    def _ask(self, method: str, *arguments: Any) -> Any:
        self._waiting = True  # it stays so if the wait is interrupted
        try:
            pickle.dump((method, arguments), self._worker.stdin)
            self._worker.stdin.flush()
            failure, result = pickle.load(self._worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise JdbcError("the Java process of its JDBC driver has ended", "", "") from None
        self._waiting = False
        if failure:
            raise JdbcError(*failure)
        return result

    def _stop(self) -> None:
        self._worker.kill()
        with suppress(OSError), self._worker:
            pass
