"""Looks many keys up in few statements, with the result that one statement for each key would give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import SqlColumn
from kettle_bridge.connectors.databases.postgresql import typed
from kettle_bridge.connectors.databases.scripts import between_marks
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import INTEGER, to_column

Found = tuple[np.ndarray, list[pa.Array]]  # for each row found, the index of its key; and the rows' columns

_NUMBER = FieldHolder("kettle_n", INTEGER)
_WHOLE_NUMBERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")


@dataclass(frozen=True)
class Condition:
    column: str  # as SQL
    comparator: str

    @property
    def marks(self) -> int:
        return {"BETWEEN": 2, "IS NULL": 0, "IS NOT NULL": 0}.get(self.comparator.upper(), 1)

    def sql(self, values: Iterator[str]) -> str:
        return f"{self.column} {self.comparator} " + " AND ".join([next(values) for _ in range(self.marks)])


@dataclass(frozen=True)
class KeyQuery:
    """`SELECT selected FROM table WHERE conditions ORDER BY order`, all as SQL."""

    table: str
    conditions: tuple[Condition, ...]
    selected: str
    order: str = ""

    @property
    def compared(self) -> list[str]:
        """The column that each parameter is compared with."""
        return [condition.column for condition in self.conditions for _ in range(condition.marks)]

    def where(self, values: Sequence[str]) -> str:
        remaining = iter(values)
        return " AND ".join(condition.sql(remaining) for condition in self.conditions)

    def sql(self, values: Sequence[str] | None = None, more: str = "") -> str:
        where = self.where(values or ["?"] * len(self.compared))
        return f"SELECT {self.selected}{more} FROM {self.table} WHERE {where}" + (
            self.order and f" ORDER BY {self.order}\n"
        )


class KeyFinder:
    """One statement for each key, sent together where the driver can. Subclasses do better for their database."""

    group = 2_000  # keys at a time

    def __init__(
        self,
        database: Database,
        query: KeyQuery,
        keys: Sequence[FieldHolder],
        results: Sequence[FieldHolder],
        limit: int,
    ) -> None:
        self.database, self.query, self.keys, self.results, self.limit = database, query, keys, results, limit
        self.joins = False  # whether to try a plain join first
        self.marks = ["?"] * len(keys)

    def find(self, keys: Sequence[pa.Array], length: int) -> Found:
        """The first `limit` rows of each key, or more; those of one key are in order."""
        parts = []
        for start in range(0, length, self.group):
            size = min(self.group, length - start)
            numbers, arrays = self._find_group([key.slice(start, size) for key in keys], size)
            parts.append((numbers + start, arrays))
        return _together(parts)

    def first_rows(self, keys: Sequence[pa.Array], length: int) -> Found:
        rows = self.database.parameters(self.keys, keys, length)
        sql = self.query.sql(self.marks)
        return self.database.query_each(sql, rows, self.limit, fields=self.results, read_only=True)[1:]

    def joined(self, keys: Sequence[pa.Array], length: int, most: int) -> Found:
        """Up to `most` of all matches, in any order."""
        raise NotImplementedError

    def numbered(self, sql: str, parameters: Sequence[Any] = ()) -> Found:
        """Run a query whose last column is the index of the key."""
        *arrays, numbers = self.database.query(sql, parameters, fields=[*self.results, _NUMBER], read_only=True)[1]
        return numbers.to_numpy(), arrays

    def _find_group(self, keys: Sequence[pa.Array], length: int) -> Found:
        if length == 1:
            return KeyFinder.first_rows(self, keys, length)
        if not self.joins:
            return self.first_rows(keys, length)
        # A join is quick, and exact for keys with one match. Which of several is first, only their own query tells.
        numbers, arrays = self.joined(keys, length, most := 2 * length + 1000)
        counts = np.bincount(numbers, minlength=length)
        again = np.flatnonzero(counts > 1) if len(numbers) < most else np.arange(length)
        self.joins = len(again) <= length // 2
        if not len(again):
            return numbers, arrays
        settled = ~np.isin(numbers, again)
        later, firsts = self.first_rows([key.take(again) for key in keys], len(again))
        return _together([(numbers[settled], [array.filter(settled) for array in arrays]), (again[later], firsts)])


class _PostgreSQLFinder(KeyFinder):
    """The keys are bound as arrays, of the types that the server gives to the plain statement's parameters."""

    group = 65_536
    types: Sequence[str] = ()

    def first_rows(self, keys: Sequence[pa.Array], length: int) -> Found:
        source, names, parameters = self._key_table(keys)
        each = f"{self.query.sql(names)} LIMIT {self.limit}"
        return self.numbered(f"SELECT found.*, kettle_n - 1 FROM {source}, LATERAL ({each}) AS found", parameters)

    def joined(self, keys: Sequence[pa.Array], length: int, most: int) -> Found:
        (source, names, parameters), query = self._key_table(keys), self.query
        sql = f"SELECT {query.selected}, kettle_n - 1 FROM {source}, {query.table} WHERE {query.where(names)}"
        with self.database.driver(read_only=True) as driver, driver.unprepared():
            return self.numbered(f"{sql} LIMIT {most}", parameters)

    def _key_table(self, keys: Sequence[pa.Array]) -> tuple[str, list[str], list[Any]]:
        database = self.database
        with database.driver(read_only=True) as driver:
            if not self.types:
                first = database.parameters(self.keys, [key[:1] for key in keys], 1)[0]
                self.types = driver.parameter_types(self.query.sql(), first)
            texts = [driver.texts(database.bind(holder, key)) for holder, key in zip(self.keys, keys, strict=True)]
        names = [f"kettle_{at}" for at in range(len(keys))]
        arrays = ", ".join(f"CAST(? AS {kind}[])" for kind in self.types)
        source = f"unnest({arrays}) WITH ORDINALITY AS kettle_keys({', '.join(names)}, kettle_n)"
        return source, names, [typed(0)(_array_text(each)) for each in texts]


class _MySQLFinder(KeyFinder):
    def adapt_to(self, columns: Sequence[SqlColumn], setters: Sequence[str]) -> None:
        """A key in a derived table has a type and a collation of its own, so it must be given the column's."""
        for at, (name, column, setter) in enumerate(zip(self.query.compared, columns, setters, strict=True)):
            if setter == "string" and column.type == "VARCHAR" and column.type_name != "ENUM":
                sql = f"SELECT CHARSET(MAX({name})), COLLATION(MAX({name})) FROM {self.query.table} WHERE 1 = 0"
                charset, collation = (a[0].as_py() for a in self.database.query(sql, read_only=True)[1])
                self.marks[at] = f"CONVERT(? USING {charset}) COLLATE {collation}"
            elif setter == "timestamp" and column.type in ("DATE", "TIMESTAMP") and column.type_name != "YEAR":
                self.marks[at] = "CAST(? AS DATETIME(6))"
            elif setter != "long" or column.type not in _WHOLE_NUMBERS:
                self.joins = False

    def first_rows(self, keys: Sequence[pa.Array], length: int) -> Found:
        pieces = between_marks(self.query.sql(self.marks, ", ?"), "mysql")
        return self.numbered(
            self._union([f"({pieces[0]}", *pieces[1:-1], f"{pieces[-1]} LIMIT {self.limit})"], keys, length)
        )

    def joined(self, keys: Sequence[pa.Array], length: int, most: int) -> Found:
        query, names = self.query, [f"kettle_{at}" for at in range(len(keys))]
        values = ", ".join(f"{mark} AS {name}" for mark, name in zip(self.marks, names, strict=True))
        source = self._union(between_marks(f"SELECT ? AS kettle_n, {values}", "mysql"), keys, length)
        sql = f"SELECT {query.selected}, kettle_n FROM ({source}) AS kettle_keys, {query.table}"
        return self.numbered(f"{sql} WHERE {query.where(names)} LIMIT {most}")

    def _union(self, pieces: Sequence[str], keys: Sequence[pa.Array], length: int) -> str:
        """A statement for each key, with its index and then its values between the pieces."""
        with self.database.driver(read_only=True) as driver:
            values = [driver.literals(self.database.bind(*pair)) for pair in zip(self.keys, keys, strict=True)]
        numbers = pa.array(np.arange(length)).cast(pa.string())
        parts = [part for pair in zip(pieces, [numbers, *values, ""], strict=True) for part in pair]
        return " UNION ALL ".join(pc.binary_join_element_wise(*parts, "").to_pylist())


def key_finder(
    database: Database, query: KeyQuery, keys: Sequence[FieldHolder], results: Sequence[FieldHolder], limit: int
) -> KeyFinder:
    protocol, kind = database.connection.protocol, KeyFinder
    with database.driver(read_only=True) as driver:
        if protocol == "postgresql" and driver.native.info.server_version >= 90_400:
            kind = _PostgreSQLFinder
    finder = (_MySQLFinder if protocol == "mysql" else kind)(database, query, keys, results, limit)
    finder.joins = type(finder) is not KeyFinder and any(each.comparator == "=" for each in query.conditions)
    if isinstance(finder, _MySQLFinder) and keys:
        setters = [database.bind(key, to_column([], key.type)).setter for key in keys]
        finder.adapt_to(database.columns(f"SELECT {', '.join(query.compared)} FROM {query.table}"), setters)
    return finder


def _array_text(texts: pa.Array) -> str:
    escaped = pc.replace_substring(pc.replace_substring(texts, "\\", "\\\\"), '"', '\\"')
    elements = pc.binary_join_element_wise('"', escaped, '"', "").fill_null("NULL")
    return "{" + pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], elements), ",")[0].as_py() + "}"


def _together(parts: Sequence[Found]) -> Found:
    columns = zip(*(arrays for _, arrays in parts), strict=True)
    return np.concatenate([numbers for numbers, _ in parts]), [pa.concat_arrays(each) for each in columns]
