"""Database Lookup with all data loaded into the cache, where Kettle compares the keys instead of the database."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.key_queries import KeyQuery
from kettle_bridge.connectors.databases.queries import as_planned
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.sort_keys import bytes_in_order, in_utf16_order, rank
from kettle_bridge.values.types import BIGNUMBER, BINARY, NUMBER, STRING, storage_type, to_values

COMPARISONS: dict[str, Any] = {
    "=": np.equal,
    "<>": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_NULL_TESTS = {"IS NULL": "=", "IS NOT NULL": "<>"}


def hash_keys(holders: Sequence[FieldHolder], columns: Sequence[pa.Array], length: int) -> list[Any]:
    """Equal for the rows that meet in a Java hash map: null matches null, and 1.0 is not 1.00."""
    values = [_values(holder, column) for holder, column in zip(holders, columns, strict=True)]
    keys = [
        list(map(repr, each)) if holder.type in (NUMBER, BIGNUMBER) else each
        for holder, each in zip(holders, values, strict=True)
    ]
    return keys[0] if len(keys) == 1 else list(zip(*keys, strict=True)) or [()] * length


class LoadedTable:
    def __init__(self, database: Database, query: KeyQuery, arguments: Sequence[FieldHolder]) -> None:
        compared = ", ".join(condition.column for condition in query.conditions)
        sql = f"SELECT {compared}, {query.selected} FROM {query.table}" + (query.order and f" ORDER BY {query.order}")
        planned = database.describe(f"SELECT {compared}, {query.selected} FROM {query.table} WHERE 1 = 0")
        meta, batches = database.stream(sql, read_only=True)
        schema = pa.schema([(holder.name, storage_type(holder.type)) for holder in meta])
        table = pa.Table.from_batches(batches, schema)
        columns, width = (
            as_planned(meta, [each.combine_chunks() for each in table.columns], planned),
            len(query.conditions),
        )
        self.length, self.returned, self.arguments = table.num_rows, columns[width:], arguments
        self.comparators = [condition.comparator.upper() for condition in query.conditions]
        self.is_hashed = set(self.comparators) <= {"=", "IS NULL"}
        if self.is_hashed:
            keys = hash_keys(meta[:width], columns[:width], self.length)
            self.first_rows = dict(zip(reversed(keys), range(self.length - 1, -1, -1), strict=True))
            return
        ordered = [_order_keys(holder, column) for holder, column in zip(meta, columns[:width], strict=False)]
        self.distinct = [sorted(set(keys)) for keys in ordered]
        self.ranks = [np.array([self._rank(at, key) for key in keys]) for at, keys in enumerate(ordered)]
        self.equal = [at for at, comparator in enumerate(self.comparators) if comparator == "="]
        groups = defaultdict(list)
        for row in range(self.length):
            groups[tuple(self.ranks[at][row] for at in self.equal)].append(row)
        self.groups = {key: np.array(rows) for key, rows in groups.items()}

    def places_of(self, keys: Sequence[pa.Array], length: int) -> list[int | None]:
        """The first matching row for each key."""
        if self.is_hashed:
            return list(map(self.first_rows.get, hash_keys(self.arguments, keys, length)))
        columns = [_order_keys(holder, key) for holder, key in zip(self.arguments, keys, strict=True)]
        return [self._search([column[row] for column in columns]) for row in range(length)]

    def _search(self, values: Sequence[Any]) -> int | None:
        """Kettle takes a condition's value by the condition's position, and counts only BETWEEN's second values."""
        tests, shift = [], 0
        for at, comparator in enumerate(self.comparators):
            if comparator == "BETWEEN":
                if at + shift + 1 >= len(values):
                    raise UnsupportedError("PDI fails on this order of conditions in the cache; put IS NULL last")
                tests += [(at, ">=", values[at + shift]), (at, "<=", values[at + shift + 1])]
                shift += 1
            elif comparator in _NULL_TESTS:
                tests.append((at, _NULL_TESTS[comparator], rank(None)))
            else:
                value = values[at] if at < len(values) else rank(None)
                if self.length == 1 and comparator in (">", "<=") and self.distinct[at][0] > value:
                    comparator = "<=" if comparator == ">" else ">"  # Kettle's index inverts a table of one row
                tests.append((at, comparator, value))
        ranked = [(at, comparator, self._rank(at, value)) for at, comparator, value in tests]
        rows = self.groups.get(tuple(wanted for at, _, wanted in ranked if at in self.equal))
        for at, comparator, wanted in ranked if rows is not None else ():
            rows = rows[COMPARISONS[comparator](self.ranks[at][rows], wanted)]  # type: ignore[index]
        return int(rows[0]) if rows is not None and len(rows) else None

    def _rank(self, column: int, key: Any) -> int:
        """Odd for a value that the column has, and even for one between two of them."""
        place = bisect_left(self.distinct[column], key)
        return 2 * place + (self.distinct[column][place : place + 1] == [key])


def _values(holder: FieldHolder, column: pa.Array) -> list[Any]:
    values = to_values(column, holder.type)
    return [text or None for text in values] if holder.type is STRING and holder.environment.empty_is_null else values


def _order_keys(holder: FieldHolder, column: pa.Array) -> list[Any]:
    in_order: Any = in_utf16_order if holder.type is STRING else bytes_in_order if holder.type is BINARY else None
    return [rank(in_order(value) if in_order and value is not None else value) for value in _values(holder, column)]
