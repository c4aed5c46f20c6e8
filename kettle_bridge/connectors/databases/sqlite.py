"""SQLite through Python's own module, with the types and parameters of its JDBC driver."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from decimal import Decimal, InvalidOperation
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from kettle_bridge.connectors.databases.binding import Bound
from kettle_bridge.connectors.databases.driver import (
    FETCH_ROWS,
    Cells,
    DatabaseError,
    Driver,
    Parameters,
    SqlColumn,
    refuse_option,
)
from kettle_bridge.connectors.databases.moments import instants_from
from kettle_bridge.connectors.databases.scripts import between_marks
from kettle_bridge.documents.database import Connection
from kettle_bridge.jdk.numbers import big_from_double, big_to_string, to_long
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, INTEGER, NUMBER, STRING, to_column

_DATES = {"DATE": "DATE", "DATETIME": "DATE", "TIMESTAMP": "TIMESTAMP"}
# For each storage class, what the declared types mean. The class's own type is under the empty name.
_TYPES: dict[type, dict[str, str]] = {
    int: {
        **{name: name for name in ("BOOLEAN", "TINYINT", "SMALLINT", "BIGINT")},
        "INT2": "SMALLINT",
        "INT8": "BIGINT",
        "UNSIGNED BIG INT": "BIGINT",
        **_DATES,
        **dict.fromkeys(("INT", "INTEGER", "MEDIUMINT", ""), "INTEGER"),
    },
    float: {
        **{name: name for name in ("DECIMAL", "DOUBLE", "NUMERIC", "REAL", "FLOAT")},
        "DOUBLE PRECISION": "DOUBLE",
        "": "FLOAT",
    },
    str: {
        **dict.fromkeys(("CHARACTER", "NCHAR", "NATIVE CHARACTER", "CHAR"), "CHAR"),
        **dict.fromkeys(("VARCHAR", "VARYING CHARACTER", "NVARCHAR", "TEXT", ""), "VARCHAR"),
        "CLOB": "CLOB",
        **_DATES,
    },
    bytes: {"BINARY": "BINARY", "BLOB": "BLOB", "": "BLOB"},
}
_CLASS_NAMES = {int: "INTEGER", float: "FLOAT", str: "TEXT", bytes: "BLOB"}
_CASTS = {STRING: (str, "TEXT"), INTEGER: (int, "INTEGER"), NUMBER: (float, "REAL"), BINARY: (bytes, "BLOB")}
_PRAGMAS = ("foreign_keys", "journal_mode", "synchronous", "cache_size", "case_sensitive_like", "busy_timeout")


def file_of(connection: Connection) -> str:
    name = connection.url.removeprefix("jdbc:sqlite:").partition("?")[0].removeprefix("file:")
    return name if name in ("", ":memory:") else str(Path(name).resolve())


class SQLite(Driver):
    errors = (sqlite3.Error, sqlite3.Warning)
    outside_transactions = r"vacuum|attach|detach|pragma\s+(foreign_keys|journal_mode|synchronous)"

    def connect(self) -> None:
        file, wait = file_of(self.connection), self.timeout("LOCK")
        self.native = sqlite3.connect(file, timeout=wait, isolation_level=None, check_same_thread=False)
        self.native.text_factory = lambda data: data.decode("utf-8", "replace")
        self._declared: dict[str, list[str]] = {}

    def configure(self, connection: Connection, statements: Sequence[str]) -> None:
        listed = (pair.partition("=") for pair in connection.url.partition("?")[2].split("&") if pair)
        options = {name: text for name, _, text in listed} | dict(connection.options)
        for name in options.keys() - set(_PRAGMAS):
            raise refuse_option(connection, name)
        super().configure(connection, [*(f"PRAGMA {name} = {text}" for name, text in options.items()), *statements])

    def explain(self, error: BaseException) -> tuple[str, bool]:
        cause = str(error)
        if "is locked" in cause:
            return f"{cause}: {self.lock_advice()}", True
        if "unable to open" in cause:
            cause = f"{cause} {file_of(self.connection)}"
        return cause, bool(re.search("unable to open|disk|readonly|not a database|savepoint", cause))

    def begin(self) -> None:
        if not self.native.in_transaction:
            self.native.execute("BEGIN")

    def commit(self) -> None:
        self.native.commit()

    def close(self, rolls_back: bool) -> None:
        with suppress(sqlite3.Error):
            self.native.rollback()
        self.native.close()

    def parameters(self, bound: Bound) -> list[Any]:
        """A date is stored as its milliseconds, and a BigNumber as text."""
        if bound.setter in ("date", "timestamp"):
            scale = 1000 if bound.values.type.unit == "us" else 1
            return [tick and tick // scale for tick in bound.values.view(pa.int64()).to_pylist()]
        values = bound.values.to_pylist()
        return [text and big_to_string(Decimal(text)) for text in values] if bound.setter == "decimal" else values

    def execute(self, sql: str, parameters: Parameters) -> int:
        cursor = self._run(sql, parameters)
        cursor.fetchall()
        if cursor.rowcount < 0:
            self._declared.clear()
        return max(0, cursor.rowcount)

    def insert(self, sql: str, parameters: Parameters) -> int | None:
        return self._run(sql, parameters).lastrowid

    def describe(self, sql: str, parameters: Parameters) -> list[SqlColumn]:
        """The types depend on the first row, so the query must run."""
        self.savepoint("SAVEPOINT", "kettle_describe")
        try:
            return self.fetch(sql, parameters, 1)[0]
        finally:
            self.savepoint("ROLLBACK TO SAVEPOINT", "kettle_describe")
            self.savepoint("RELEASE SAVEPOINT", "kettle_describe")

    def fetch(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Sequence[Sequence[Any]]]:
        declared = self._declared_types(sql)
        with closing(self._run(sql, parameters)) as cursor:
            rows = cursor.fetchmany(limit) if limit else cursor.fetchall()
            return _columns(cursor, declared, rows), rows

    def fetch_each(
        self, sql: str, rows: Sequence[Parameters], limit: int
    ) -> list[tuple[list[SqlColumn], Sequence[Sequence[Any]]]]:
        if not rows:
            return []
        first = self.fetch(sql, rows[0], limit)
        return [first, *((first[0], list(islice(self._run(sql, row), limit or None))) for row in rows[1:])]

    def stream(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Iterator[list[Cells]]]:
        declared = self._declared_types(sql)
        cursor = self._run(sql, parameters)
        first = cursor.fetchmany(1)

        def chunks() -> Iterator[list[Cells]]:
            rows = islice(chain(first, cursor), limit or None)
            while chunk := list(islice(rows, FETCH_ROWS)):
                yield list(zip(*chunk, strict=True))
            cursor.close()

        return _columns(cursor, declared, first), chunks()

    def decode(self, cells: Cells, column: SqlColumn, holder: FieldHolder) -> pa.Array:
        kind = holder.type
        if kind in _CASTS:
            wanted, name = _CASTS[kind]  # type: ignore[index]
            if set(map(type, cells)) - {wanted, type(None)}:
                cells = [cell if cell is None or type(cell) is wanted else self._cast(cell, name) for cell in cells]
            return to_column(cells, kind)
        if kind is BOOLEAN:
            return to_column(
                [cell if cell is None else self._cast(cell, "INTEGER") % 2**32 != 0 for cell in cells], kind
            )
        if kind is BIGNUMBER:
            return to_column([None if cell is None else _big_number(cell, holder) for cell in cells], kind)
        zone = holder.environment.timezone
        return pa.array([None if cell is None else _millis(cell, zone) for cell in cells], pa.timestamp("ms"))

    def _run(self, sql: str, parameters: Parameters) -> sqlite3.Cursor:
        return self.native.execute(sql, parameters)

    def _cast(self, cell: Any, name: str) -> Any:
        return self.native.execute(f"SELECT CAST(? AS {name})", [cell]).fetchone()[0]

    def _declared_types(self, sql: str) -> list[str]:
        """Python does not tell them, but a view of the query does."""
        if sql not in self._declared:
            self._declared[sql] = []
            with suppress(*self.errors):
                self.native.execute(f"CREATE TEMP VIEW kettle_query AS {'NULL'.join(between_marks(sql, ''))}")
                try:
                    self._declared[sql] = [row[2] for row in self.native.execute("PRAGMA table_info(kettle_query)")]
                finally:
                    self.native.execute("DROP VIEW temp.kettle_query")
        return self._declared[sql]


def _columns(cursor: sqlite3.Cursor, declared: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[SqlColumn]:
    if not cursor.description:
        raise DatabaseError("the statement gives no rows. Use a query.")
    return [
        _column(described[0], declared[at] if declared else "", rows[0][at] if rows else None)
        for at, described in enumerate(cursor.description)
    ]


def _column(name: str, declared: str, first: Any) -> SqlColumn:
    own = declared.partition("(")[0].strip().upper() or _CLASS_NAMES.get(type(first), "NUMERIC")
    if first is None:
        kind = next((types[own] for types in _TYPES.values() if own in types), "NUMERIC")
    else:
        kind = _TYPES[type(first)].get(own, _TYPES[type(first)][""])
    if kind == "INTEGER" and not -(2**31) <= (first or 0) < 2**31:
        kind = "BIGINT"
    precision, scale, *_ = *map(int, re.findall(r"\d+", declared.partition("(")[2])), 0, 0
    return SqlColumn(name, kind, own, precision, scale, 2**31 - 1, signed=own in ("NUMERIC", "INTEGER", "REAL"))


def _big_number(cell: Any, holder: FieldHolder) -> Decimal:
    with suppress(InvalidOperation, TypeError):
        number = big_from_double(cell) if isinstance(cell, float) else Decimal(cell)
        if number.is_finite():
            return number
    raise DatabaseError(f"column '{holder.name}' holds '{cell}', which is no BigNumber. Cast it in the query.")


def _millis(cell: Any, zone: str) -> int:
    """From milliseconds, or the wall clock as a Julian day or as text with a fraction, as the JDBC driver reads."""
    if isinstance(cell, int):
        return cell
    if isinstance(cell, float):
        cell = str(pa.scalar(to_long((cell - 2440587.5) * 86_400_000 + 0.5), pa.timestamp("ms")).cast(pa.string()))
    match = re.fullmatch(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.(\d+))?", cell) if isinstance(cell, str) else None
    if not match:
        raise DatabaseError(f"'{cell}' is no date of the form 2024-02-29 13:00:00.000. Cast it in the query.")
    return instants_from(pa.array([match[1]]), zone).view(pa.int64())[0].as_py() // 1000 + int(match[2] or 0)
