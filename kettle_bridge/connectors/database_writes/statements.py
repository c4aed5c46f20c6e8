"""The statements that PDI's steps run once for each row. They work on any database, and define the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kettle_bridge.connectors.database_writes.values import Values
from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import Parameters, SqlColumn
from kettle_bridge.connectors.databases.fields import fields_of
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import DATE, INTEGER, NUMBER, STRING, TIMESTAMP, to_values

NULL_SAFE = "= ~NULL"
_CASTS_LONE_PARAMETERS = ("POSTGRESQL", "DB2", "LUCIDDB", "VERTICA", "VERTICA5")
_MOST_REMEMBERED = 10_000

Assigned = Sequence[tuple[str, Values]]  # columns, each with its new values


@dataclass(frozen=True)
class Match:
    """One part of a WHERE clause."""

    column: str
    condition: str
    operands: tuple[Values, ...]

    @property
    def is_equality(self) -> bool:
        return self.condition in ("=", NULL_SAFE)

    def take(self, rows: np.ndarray) -> "Match":
        return replace(self, operands=tuple(values.take(rows) for values in self.operands))


class Statement:
    """An INSERT, UPDATE or DELETE, with the values that it has for each row of a batch."""

    def __init__(
        self, database: Database, verb: str, table: str, assigned: Assigned = (), matches: Sequence[Match] = ()
    ) -> None:
        self.database, self.verb, self.assigned, self.matches = database, verb, assigned, matches
        columns = [database.connection.quote(column) for column, _ in assigned]
        where, operands = where_clause(database, matches)
        self._sources = [*(values for _, values in assigned), *operands]
        self.sql = {
            "INSERT": f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
            "UPDATE": f"UPDATE {table} SET {', '.join(f'{column} = ?' for column in columns)} WHERE {where}",
            "DELETE": f"DELETE FROM {table} WHERE {where}",
        }[verb]

    def parameters(self, row: int) -> Parameters:
        return [values.parameter(row) for values in self._sources]

    def run(self, row: int) -> None:
        self.database.execute(self.sql, self.parameters(row))

    def run_each(self, rows: np.ndarray) -> None:
        if len(rows):
            self.database.execute_many(self.sql, list(map(self.parameters, rows.tolist())))

    def run_for_key(self, row: int) -> int | None:
        return self.database.insert(self.sql, self.parameters(row))


class FirstRow:
    """A lookup's first row, as Kettle's values. `fields` are those of the last lookup, since SQLite's can vary."""

    def __init__(self, database: Database, sql: str, operands: Sequence[Values], dates_at_end: int = 0) -> None:
        """The last `dates_at_end` columns are read as Dates, which can be infinite."""
        self.database, self.sql, self.operands, self.dates_at_end = database, sql, operands, dates_at_end
        self.fields = RowMeta()
        self._columns: list[SqlColumn] = []
        self._decoded: dict[tuple[int, Any], Any] = {}

    @classmethod
    def matching(cls, database: Database, table: str, columns: Sequence[str], matches: Sequence[Match]) -> "FirstRow":
        where, operands = where_clause(database, matches)
        selected = ", ".join(map(database.connection.quote, columns))
        return cls(database, f"SELECT {selected} FROM {table} WHERE {where}", operands)

    def find(self, row: int) -> list[Any] | None:
        parameters = [values.parameter(row) for values in self.operands]
        with self.database.driver(read_only=True) as driver:
            columns, found = driver.fetch(self.sql, parameters, 1)
            if not found:
                return None
            if columns != self._columns:
                fields, dates = fields_of(columns, self.database.connection), len(columns) - self.dates_at_end
                self.fields = RowMeta((*fields[:dates], *(holder.changed(type=DATE) for holder in fields[dates:])))
                self._columns, self._decoded = columns, {}
            return [None if cell is None else self._value(driver, at, cell) for at, cell in enumerate(found[0])]

    def _value(self, driver: Any, at: int, cell: Any) -> Any:
        """Decoding is made for whole columns, and is slow for one cell."""
        holder, given = self.fields[at], type(cell)
        if (holder.type, given) in ((STRING, str), (INTEGER, int), (NUMBER, float)):
            return cell
        if holder.type is INTEGER and given in (str, bytes) and cell.isdigit():
            return int(cell)
        if holder.type in (DATE, TIMESTAMP) and given is int and self.database.connection.protocol == "sqlite":
            return cell if holder.type is DATE else cell * 1000
        if (at, cell) not in self._decoded:
            if len(self._decoded) > _MOST_REMEMBERED:
                self._decoded.clear()
            (array,) = self.database.decoded(driver, [[cell]], [self._columns[at]], RowMeta([holder]))
            self._decoded[at, cell] = to_values(array, holder.type)[0]
        return self._decoded[at, cell]


def where_clause(database: Database, matches: Sequence[Match]) -> tuple[str, list[Values]]:
    """The SQL, and the values for its marks."""
    connection, parts = database.connection, []
    operands: list[Values] = []
    for match in matches:
        column = connection.quote(match.column)
        if match.condition == NULL_SAFE:
            mark = "CAST(? AS VARCHAR(256))" if connection.dialect.family in _CASTS_LONE_PARAMETERS else "?"
            parts.append(f"(({column} IS NULL AND {mark} IS NULL) OR ({column} = ?))")
            operands += match.operands * 2
        else:
            parts.append(f"({column} {match.condition} {' AND '.join('?' * len(match.operands))})")
            operands += match.operands
    return " AND ".join(parts), operands
