"""Batches on PostgreSQL: COPY, and arrays of parameters joined to the table. Nothing is staged on the server."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.database_writes.batch_table import BatchTable, TableColumn, operands_of
from kettle_bridge.connectors.database_writes.statements import Assigned, Match
from kettle_bridge.connectors.database_writes.values import Values
from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import Parameters
from kettle_bridge.connectors.databases.fields import fields_of
from kettle_bridge.connectors.databases.moments import instants_from
from kettle_bridge.connectors.databases.postgresql import typed
from kettle_bridge.connectors.databases.scripts import with_marks_replaced
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import INTEGER

# The server loads one piece while the next is being written.
_COPY_ROWS = 4096
_WHOLE_NUMBERS = ("smallint", "integer", "bigint")
_TEXTS = ("text", "character varying")
# For each type of parameter, the columns that read its text as they would convert its value.
_READ_ALIKE = {
    "bigint": (*_WHOLE_NUMBERS, "numeric", "double precision", *_TEXTS),
    "double precision": ("double precision",),
    "numeric": ("numeric", "double precision"),
    "character varying": (*_TEXTS, "bpchar"),
    "boolean": ("boolean",),
    "bytea": ("bytea",),
}
_PARAMETER_TYPES = dict(zip((20, 701, 1700, 1043, 16, 17), _READ_ALIKE, strict=True))
_FAMILY = """
    WITH RECURSIVE family(id) AS (
      SELECT CAST(to_regclass(?) AS oid) UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = id)"""
_TABLE = f"""{_FAMILY}
    SELECT bool_and(relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity
        AND NOT EXISTS (SELECT 1 FROM pg_trigger WHERE tgrelid = id AND NOT tgisinternal)
        AND NOT EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid = id AND confrelid IN (SELECT id FROM family))),
      bool_or(EXISTS (SELECT 1 FROM pg_constraint WHERE conrelid = id AND contype = 'f'))
    FROM family JOIN pg_class ON oid = id"""
_COLUMNS = """
    SELECT attname, format_type(atttypid, -1), format_type(atttypid, atttypmod),
      CASE WHEN collisdeterministic IS NOT FALSE THEN ''
        ELSE collnamespace::regnamespace || '.' || quote_ident(collname) END,
      attidentity <> '' OR coalesce(pg_get_expr(adbin, adrelid) ~ '(?<!now)\\(', false),
      attidentity = 'a' OR attgenerated <> ''
    FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
      LEFT JOIN pg_collation ON pg_collation.oid = attcollation
    WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
_UNIQUE = f"""{_FAMILY}
    SELECT indexrelid, attname, indexprs IS NOT NULL OR indpred IS NOT NULL OR indisexclusion,
      attnum = ANY (indkey[0:indnkeyatts - 1]) AND NOT indisexclusion
    FROM family JOIN pg_index ON indrelid = id JOIN pg_attribute ON attrelid = id
    WHERE (indisunique OR indisexclusion) AND attnum > 0 AND NOT attisdropped"""


class PostgreSQLTable(BatchTable):
    def __init__(self, database: Database, name: str) -> None:
        super().__init__(database, name)
        with database.driver(read_only=True) as driver:
            if driver.native.info.server_version < 120_000:
                return
            table, columns, unique = (driver.fetch(sql, [typed(25)(name)], 0)[1] for sql in (_TABLE, _COLUMNS, _UNIQUE))
        self.is_plain, self.has_foreign_keys = (flag == "t" for flag in table[0])
        for column, kind, full_type, collation, counts, computed in columns:
            self.columns[column] = TableColumn(kind, full_type, collation, counts == "t", computed == "t")
        indexes: dict[str, tuple[set[str], set[str]]] = {}
        for index, column, reads_any, is_listed in unique:
            plain, every = indexes.setdefault(index, (set(), set()))
            plain.update([column] * (is_listed == "t"))
            every.update([column] * ("t" in (is_listed, reads_any)))
        self.unique = list(indexes.values())

    def folded(self, column: str) -> str:
        sql = self.database.connection.quote(column)
        return sql[1:-1].replace('""', '"') if sql.startswith('"') else sql.encode().lower().decode()

    def insert(self, assigned: Assigned, returns_keys: bool) -> list[int | None] | None:
        target = f"{self.name} ({', '.join(self.database.connection.quote(column) for column, _ in assigned)})"
        if not returns_keys and all(self._can_copy(*pair) for pair in assigned):
            self._copy(target, [values for _, values in assigned])
            return []
        first = next(iter(self.columns))
        if returns_keys and self.columns[first].type not in _WHOLE_NUMBERS:
            return None
        rows, parameters = self._rows(assigned)
        # An array is read in order, and ORDER BY would only cost a sort.
        sql = f"INSERT INTO {target} SELECT {', '.join(f'c{at}' for at in range(len(assigned)))} FROM {rows}"
        if not returns_keys:
            self._execute(sql, parameters)
            return []
        return self._query(f"""{sql} RETURNING "{first.replace('"', '""')}\"""", parameters, None)[0].listed

    def compares_by_value(self, column: str, values: Values) -> bool:
        facts, bound = self.column(column), values.bound
        if bound.setter == "string" and facts.type in _TEXTS and not facts.collation:
            # Spaces that do not fit are cut off without an error.
            return facts.type == facts.full_type or not pc.any(pc.ends_with(bound.values, " ")).as_py()
        return bound.setter == "long" and facts.type in _WHOLE_NUMBERS

    def first_equal_rows(self, keys: Assigned) -> np.ndarray | None:
        rows, parameters = self._rows(keys)
        stored = [self._stored(column, at) for at, (column, _) in enumerate(keys)]
        kept = " AND ".join(f"({value} = c{at}) IS NOT FALSE" for at, value in enumerate(stored))
        first = f"CASE WHEN {kept} THEN min(n) OVER (PARTITION BY {', '.join(stored)}) ELSE -1 END"
        sql = f"SELECT * FROM (SELECT n, {first} AS first FROM {rows}) AS s WHERE n <> first"
        repeats, firsts = (values.array.to_numpy() for values in self._query(sql, parameters, None))
        groups = np.arange(len(keys[0][1]))
        groups[repeats] = firsts
        return None if (firsts < 0).any() else groups

    def select(
        self, columns: Sequence[str], matches: Sequence[Match], length: int, fields: Sequence[FieldHolder] | None
    ) -> list[Values]:
        rows, parameters = self._rows(operands_of(matches), length)
        selected = ", ".join(f"t.{self.database.connection.quote(column)}" for column in columns)
        sql = f"SELECT s.n, {selected} FROM {rows} JOIN {self.name} AS t ON {self.join_condition(matches)}"
        return self._copy_out(sql, parameters, fields and [FieldHolder("n", INTEGER), *fields])

    def change(self, assigned: Assigned, matches: Sequence[Match], length: int) -> None:
        keys, quote = operands_of(matches), self.database.connection.quote
        rows, parameters = self._rows([*keys, *assigned], length)
        settings = ", ".join(f"{quote(column)} = s.c{at}" for at, (column, _) in enumerate(assigned, len(keys)))
        start = f"UPDATE {self.name} AS t SET {settings} FROM" if assigned else f"DELETE FROM {self.name} AS t USING"
        self._execute(f"{start} {rows} WHERE {self.join_condition(matches)}", parameters)

    def stored(self, assigned: Assigned, fields: Sequence[FieldHolder]) -> list[Values]:
        rows, parameters = self._rows(assigned)
        selected = ", ".join(self._stored(column, at) for at, (column, _) in enumerate(assigned))
        return self._query(f"SELECT {selected} FROM {rows}", parameters, fields)

    def compared_instants(self, column: str, values: Values) -> pa.Array | None:
        kind, bound = self.column(column).type, values.bound
        if kind == "timestamp with time zone":
            return bound.values.cast(pa.timestamp("us"))
        return instants_from(bound.texts(), bound.zone) if kind in ("date", "timestamp without time zone") else None

    def _stored(self, column: str, at: int) -> str:
        facts = self.column(column)
        return f"CAST(c{at} AS {facts.full_type})" + (f" COLLATE {facts.collation}" if facts.collation else "")

    def _parameter_type(self, values: Values) -> str | None:
        """None where the column decides."""
        with self.database.driver(read_only=True) as driver:
            (sample,) = driver.parameters(self.database.bind(values.holder, pa.nulls(1, values.array.type)))
        return _PARAMETER_TYPES.get(sample.oid)

    def _can_copy(self, column: str, values: Values) -> bool:
        facts, kind = self.column(column), self._parameter_type(values)
        if (kind, facts.type) == ("double precision", "numeric"):  # the conversion keeps 15 digits
            return (pc.max(pc.binary_length(values.bound.texts())).as_py() or 0) <= 15
        return not facts.computed and (kind is None or facts.type in _READ_ALIKE[kind])

    def _copy(self, target: str, columns: Sequence[Values]) -> None:
        from pyarrow import csv

        def pieces() -> Iterable[memoryview]:
            for start in range(0, table.num_rows, _COPY_ROWS):
                lines = pa.BufferOutputStream()
                csv.write_csv(table.slice(start, _COPY_ROWS), lines, csv.WriteOptions(include_header=False))
                yield memoryview(lines.getvalue()).cast("B")

        with self.database.driver() as driver:
            bounds = [values.bound for values in columns]
            cells = [bound.values if bound.setter in ("long", "double") else driver.texts(bound) for bound in bounds]
            table = pa.table(cells, names=list(map(str, range(len(cells)))))
        copy_in(self.database, f"COPY {target} FROM STDIN (FORMAT csv)", pieces())

    def _rows(self, assigned: Assigned, length: int = 0) -> tuple[str, Parameters]:
        """A relation `s` of the rows' indexes `n` and values `c0`, `c1` and so on, with the parameters' own types."""
        if not assigned:
            return f"generate_series(0, {length - 1}) AS s(n)", ()
        arrays, selected, parameters = [], [], []
        for at, (column, values) in enumerate(assigned):
            kind = self._parameter_type(values)
            arrays.append(f"unnest(CAST(? AS {kind or 'text'}[])) AS c{at}")
            selected.append(f"c{at}" if kind else f"CAST(c{at} AS {self.column(column).type}) AS c{at}")
            parameters.append(typed(0)(self._array_text(values)))
        # In a select list the arrays are read side by side, where in FROM each would be stored first.
        numbers = f"generate_series(0, {len(assigned[0][1]) - 1}) AS n"
        return f"(SELECT n, {', '.join(selected)} FROM (SELECT {numbers}, {', '.join(arrays)}) AS s) AS s", parameters

    def _array_text(self, values: Values) -> str:
        with self.database.driver(read_only=True) as driver:
            texts = driver.texts(values.bound)
        if values.bound.setter in ("string", "bytes"):
            escaped = pc.replace_substring(pc.replace_substring(texts, "\\", "\\\\"), '"', '\\"')
            texts = pc.binary_join_element_wise('"', escaped, '"', "")
        whole = pa.ListArray.from_arrays([0, len(texts)], texts.fill_null("NULL"))
        return "{" + pc.binary_join(whole, ",")[0].as_py() + "}"

    def _execute(self, sql: str, parameters: Parameters) -> None:
        with self.database.driver() as driver, driver.unprepared():
            driver.execute(sql, parameters)

    def _query(self, sql: str, parameters: Parameters, fields: Sequence[FieldHolder] | None) -> list[Values]:
        with self.database.driver(read_only=True) as driver, driver.unprepared():
            meta, arrays = self.database.query(sql, parameters, fields=fields, read_only=True)
        return [Values(self.database, *pair) for pair in zip(meta, arrays, strict=True)]

    def _copy_out(self, sql: str, parameters: Parameters, fields: Sequence[FieldHolder] | None) -> list[Values]:
        """As `_query`, but much quicker for many rows. COPY takes no parameters, so the driver quotes the arrays."""
        from psycopg.sql import quote

        with self.database.driver(read_only=True) as driver:
            columns = driver.describe(sql, parameters)
            meta = RowMeta(fields) if fields else fields_of(columns, self.database.connection)
            query = with_marks_replaced(sql, "postgresql", [quote(each.text, driver.native) for each in parameters])
            cells = [pa.concat_arrays(parts) for parts in zip(*driver.copy_out(query, len(columns)), strict=True)]
            arrays = self.database.decoded(driver, cells, columns, meta)
        return [Values(self.database, *pair) for pair in zip(meta, arrays, strict=True)]


def copy_in(database: Database, command: str, pieces: Iterable[bytes | memoryview]) -> None:
    with database.driver() as driver, driver.native.cursor().copy(command) as copy:
        for piece in pieces:
            copy.write(piece)
