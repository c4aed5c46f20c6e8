"""Batches on MySQL and MariaDB: INSERTs of many rows, and a temporary table joined to the real one."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.database_writes.batch_table import BatchTable, TableColumn, operands_of
from kettle_bridge.connectors.database_writes.statements import Assigned, Match
from kettle_bridge.connectors.database_writes.values import Values
from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import DatabaseError
from kettle_bridge.connectors.databases.moments import instants_from
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import INTEGER

_STAGING = "kettle_bridge_rows"
_STATEMENT_BYTES = 2**19  # within any server's max_allowed_packet
_LONGEST_SORTED_KEY = 250  # the server sorts by the beginning of a longer text
_WHOLE_NUMBERS = ("tinyint", "smallint", "mediumint", "int", "bigint")
_NUMBERS = (*_WHOLE_NUMBERS, "decimal", "double", "float")
_DATES = ("date", "datetime", "timestamp")
# For each setter, the columns that a key can be compared with, and a type that holds any of its values.
_KEY_TYPES = {
    "string": (("char", "varchar", "tinytext", "text", "mediumtext", "longtext"), None),
    "bytes": (("varbinary",), None),
    **dict.fromkeys(("long", "boolean"), (_NUMBERS, "bigint")),
    "double": (_NUMBERS, "double"),
    "decimal": (_NUMBERS, "decimal(65, 30)"),
    **dict.fromkeys(("date", "timestamp"), (_DATES, "datetime(6)")),
}


class MySQLTable(BatchTable):
    def __init__(self, database: Database, name: str) -> None:
        super().__init__(database, name)
        definition = self._texts(f"SHOW CREATE TABLE {name}")[0][1]
        *schema, table = (part.strip("`") for part in re.findall(r"`[^`]+`|[^.`]+", name))
        ((current, mode, step),) = self._texts("SELECT DATABASE(), @@sql_mode, @@auto_increment_increment")
        self._step, self._place = int(step), [schema[0] if schema else current, table]
        self.has_triggers = self._is_listed("triggers", "event_object_schema", "event_object_table")
        referenced = re.findall(r"REFERENCES (?:`[^`]+`\.)?`([^`]+)`", definition)
        self.has_foreign_keys = bool(referenced)
        # Without strict mode, a statement of many rows lets pass what fails in one of a single row.
        is_strict = "STRICT_" in mode and "ENGINE=InnoDB" in definition and "SYSTEM VERSIONING" not in definition
        self.is_plain = is_strict and not self.has_triggers and table.lower() not in map(str.lower, referenced)
        for column, full_type, collation, _, _, default, extra, *_ in self._texts(f"SHOW FULL COLUMNS FROM {name}"):
            kind, counts = re.split(r"\W", full_type)[0], "auto_increment" in extra or "nextval" in default
            computed = bool(re.search(r"(?i)on update|(virtual|stored) generated", extra))
            self.columns[column.lower()] = TableColumn(kind, full_type, collation, counts, computed)
        self.counter = next(iter(re.findall(r"(?m)^ *`([^`]+)`[^'\n]* AUTO_INCREMENT", definition)), "").lower()
        indexes: dict[str, tuple[set[str], set[str]]] = {}
        for _, repeats, index, _, column, _, _, prefix, *_ in self._texts(f"SHOW INDEX FROM {name}"):
            if repeats == "0":
                plain, every = indexes.setdefault(index, (set(), set()))
                plain.update([column.lower()] * (not prefix))
                every.update([column.lower()] if column else self.columns)
        self.unique = list(indexes.values())

    @property
    def is_referenced(self) -> bool:
        return self._is_listed("referential_constraints", "unique_constraint_schema", "referenced_table_name")

    def folded(self, column: str) -> str:
        return column.strip("`").lower()

    def insert(self, assigned: Assigned, returns_keys: bool) -> list[int | None] | None:
        literals, keys = self._literals(assigned), []  # type: ignore[var-annotated]
        for (column, _), texts in zip(assigned, literals, strict=True):
            # A statement that mixes given and generated keys takes more numbers than it uses.
            if self.folded(column) == self.counter and (returns_keys or _asks_for_keys(texts)):
                return None
        columns = ", ".join(self.database.connection.quote(column) for column, _ in assigned)
        for rows, count in _row_lists(literals):
            first = self.database.insert(f"INSERT INTO {self.name} ({columns}) VALUES {rows}")
            if returns_keys:
                keys += range(first, first + count * self._step, self._step) if first else [None] * count
        return keys

    def keeps_keys_apart(self, matches: Sequence[Match], inserted: Assigned | None, updated: Assigned) -> bool:
        if not super().keeps_keys_apart(matches, inserted, updated) or not self._can_stage:
            return False
        counted = [pair for pair in operands_of(matches) if self.folded(pair[0]) == self.counter]
        return inserted is None or not any(map(_asks_for_keys, self._literals(counted)))

    def compares_by_value(self, column: str, values: Values) -> bool:
        return values.bound.setter == "long" and self.column(column).type in _WHOLE_NUMBERS

    def first_equal_rows(self, keys: Assigned) -> np.ndarray | None:
        if not all(self._compares_alike(*key) for key in keys):
            return None
        exact = {at: kind for at, (_, values) in enumerate(keys) if (kind := _KEY_TYPES[values.bound.setter][1])}
        self._stage(keys, len(keys[0][1]), exact)
        kept = " AND ".join(["TRUE", *(f"c{at} <=> exact{at}" for at in exact)])
        stored = ", ".join(f"c{at}" for at in range(len(keys)))
        numbered = f"SELECT n, {kept} AS kept, min(n) OVER (PARTITION BY {stored}) AS head FROM {_STAGING}"
        sql = f"SELECT n, IF(kept, head, -1) FROM ({numbered}) AS s WHERE n <> head OR NOT kept"
        repeats, firsts = (each.array.to_numpy() for each in self._query(sql, [FieldHolder("n", INTEGER)] * 2))
        groups = np.arange(len(keys[0][1]))
        groups[repeats] = firsts
        return None if (firsts < 0).any() else groups

    def select(
        self, columns: Sequence[str], matches: Sequence[Match], length: int, fields: Sequence[FieldHolder] | None
    ) -> list[Values]:
        self._stage(operands_of(matches), length)
        selected = ", ".join(f"t.{self.database.connection.quote(column)}" for column in columns)
        sql = f"SELECT s.n, {selected} FROM {self._joined(matches)}"
        return self._query(sql, fields and [FieldHolder("n", INTEGER), *fields])

    def change(self, assigned: Assigned, matches: Sequence[Match], length: int) -> None:
        keys, quote = operands_of(matches), self.database.connection.quote
        self._stage([*keys, *assigned], length)
        settings = ", ".join(f"t.{quote(column)} = s.c{at}" for at, (column, _) in enumerate(assigned, len(keys)))
        joined = self._joined(matches)
        self.database.execute(f"UPDATE {joined} SET {settings}" if assigned else f"DELETE t FROM {joined}")

    def stored(self, assigned: Assigned, fields: Sequence[FieldHolder]) -> list[Values]:
        self._stage(assigned, len(assigned[0][1]))
        selected = ", ".join(f"c{at}" for at in range(len(assigned)))
        return self._query(f"SELECT {selected} FROM {_STAGING} ORDER BY n", fields)

    def compared_instants(self, column: str, values: Values) -> pa.Array | None:
        if self.column(column).type not in _DATES:
            return None
        with self.database.driver(read_only=True) as driver:
            return instants_from(driver.texts(values.bound), values.bound.zone)

    def _compares_alike(self, column: str, values: Values) -> bool:
        """Whether the column compares with a literal as it does with a column like itself."""
        facts, bound = self.column(column), values.bound
        if bound.setter == "string" and facts.type in _WHOLE_NUMBERS:
            return pc.all(pc.match_substring_regex(bound.values, r"^-?[0-9]{1,15}$")).as_py() is not False
        if bound.setter in ("string", "bytes"):
            counts_spaces = re.search("nopad|0900", facts.collation) and pc.any(pc.ends_with(bound.values, " ")).as_py()
            if counts_spaces or (pc.max(pc.binary_length(bound.values)).as_py() or 0) > _LONGEST_SORTED_KEY:
                return False
        return facts.type in _KEY_TYPES[bound.setter][0]

    def _joined(self, matches: Sequence[Match]) -> str:
        return f"{_STAGING} AS s STRAIGHT_JOIN {self.name} AS t ON {self.join_condition(matches)}"

    @cached_property
    def _can_stage(self) -> bool:
        """The user may lack the right to, and MySQL 5 has no windows."""
        try:
            self._stage((), 0)
            self._texts(f"SELECT min(n) OVER () FROM {_STAGING}")
        except DatabaseError as error:
            if error.fatal:
                raise
            return False
        return True

    def _stage(self, assigned: Assigned, length: int, exact: dict[int, str] | None = None) -> None:
        """Fill the temporary table: the index `n`, and `c0`, `c1` and so on with the types of the table's columns."""
        quote, literals, exact = self.database.connection.quote, self._literals(assigned), exact or {}
        own = ", ".join(["n int", *(f"exact{at} {kind}" for at, kind in exact.items())])
        copied = "".join(f", t.{quote(column)} AS c{at}" for at, (column, _) in enumerate(assigned))
        names = ["n", *(f"exact{at}" for at in exact), *(f"c{at}" for at in range(len(assigned)))]
        cells = [pa.array(np.arange(length)).cast(pa.string()), *(literals[at] for at in exact), *literals]
        with self.database.driver(read_only=True) as driver:
            driver.execute(f"DROP TEMPORARY TABLE IF EXISTS {_STAGING}", ())
            # The outer join lets the columns hold null.
            source = f"(SELECT 1 AS n) AS one LEFT JOIN {self.name} AS t ON FALSE LIMIT 0"
            driver.execute(f"CREATE TEMPORARY TABLE {_STAGING} ({own}) SELECT one.n{copied} FROM {source}", ())
            for rows, _ in _row_lists(cells):
                driver.execute(f"INSERT INTO {_STAGING} ({', '.join(names)}) VALUES {rows}", ())

    def _literals(self, assigned: Assigned) -> list[pa.Array]:
        with self.database.driver(read_only=True) as driver:
            return [driver.literals(values.bound) for _, values in assigned]

    def _query(self, sql: str, fields: Sequence[FieldHolder] | None) -> list[Values]:
        meta, arrays = self.database.query(sql, fields=fields, read_only=True)
        return [Values(self.database, *pair) for pair in zip(meta, arrays, strict=True)]

    def _is_listed(self, view: str, schema_column: str, table_column: str) -> bool:
        sql = f"SELECT 1 FROM information_schema.{view} WHERE {schema_column} = ? AND {table_column} = ?"
        return bool(self._texts(sql, self._place))

    def _texts(self, sql: str, texts: Sequence[str] = ()) -> list[list[str]]:
        with self.database.driver(read_only=True) as driver:
            rows = driver.fetch(sql, list(map(driver.native.escape, texts)), 0)[1]
        return [[(cell or b"").decode(errors="replace") for cell in row] for row in rows]


def _asks_for_keys(literals: pa.Array) -> bool:
    """Null and zero make the database generate a key."""
    return bool(pc.any(pc.invert(pc.match_substring_regex(literals, "^'?[1-9]"))).as_py())


def _row_lists(literals: Sequence[pa.Array]) -> Iterator[tuple[str, int]]:
    """`(1,'a'),(2,'b')` in pieces, each with its number of rows."""
    rows = pc.binary_join_element_wise(*literals, ",")
    if len(rows):
        pieces = np.cumsum(pc.binary_length(rows).to_numpy() + 3, dtype=np.int64) // _STATEMENT_BYTES
        offsets = np.concatenate([[0], np.flatnonzero(np.diff(pieces)) + 1, [len(rows)]])
        joined = pc.binary_join(pa.ListArray.from_arrays(offsets.astype(np.int32), rows), "),(")
        for text, count in zip(joined, np.diff(offsets).tolist(), strict=True):
            yield f"({text.as_py()})", count
