"""Combination Lookup/Update: a technical key for each combination of values, added when it is first seen."""

import time
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.database_writes.batch_table import BatchTable
from kettle_bridge.connectors.database_writes.key_cache import CacheKey, KeyCache, cache_keys, hash_codes
from kettle_bridge.connectors.database_writes.program import TableProgram, TableRun
from kettle_bridge.connectors.database_writes.statements import FirstRow, Match, Statement
from kettle_bridge.connectors.database_writes.technical_keys import KeySource, generated_keys
from kettle_bridge.connectors.database_writes.values import LateIntegers, Values, comparison_keys, repeated
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Session
from kettle_bridge.values.conversion import to_integer
from kettle_bridge.values.fields import FieldHolder, new_field
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP

_KEY = FieldHolder("key", INTEGER)
_HASH_OF_NULL = {BOOLEAN: 1, DATE: 2, NUMBER: 4, STRING: 8, INTEGER: 16, BIGNUMBER: 32, BINARY: 64, TIMESTAMP: 128}


@dataclass(frozen=True, kw_only=True)
class Combination(TableProgram):
    """Its first result is the technical key."""

    keys: KeySource
    hash_column: str | None
    date_column: str | None
    cache_size: int  # 0 for no limit, and -1 for no cache
    preloads: bool

    def start(self, session: Session) -> "CombinationRun":
        return CombinationRun(self, session)


class CombinationRun(TableRun[Combination]):
    def __init__(self, program: Combination, session: Session) -> None:
        super().__init__(program, session)
        self._cache = KeyCache(program.cache_size, in_hash_map=True)
        self._must_preload = program.preloads and program.cache_size >= 0

    def write(self, length: int) -> list[pa.Array]:
        program, self._matches, inserted = self.program, self.matches(), self.assigned()
        fields = [values for _, values in inserted]
        if self._must_preload:
            self._preload(fields)
        self._cache_keys = _cache_keys(fields)
        self._keys = LateIntegers(self.database, length)
        if program.hash_column:
            hashes = Values(self.database, _KEY, pa.array(_xor_of_hash_codes(fields), pa.int64()))
            self._matches.insert(0, Match(program.hash_column, "=", (hashes,)))
            inserted.append((program.hash_column, hashes))
        if program.date_column:
            date = new_field("date", DATE, program.connection.environment)
            inserted.append((program.date_column, repeated(self.database, date, time.time_ns() // 1_000_000, length)))
        if not program.keys.is_generated:
            inserted.append((program.keys.column, self._keys))
        self._insert = Statement(self.database, "INSERT", self.table, inserted)
        self._lookup = FirstRow.matching(self.database, self.table, [program.keys.column], self._matches)
        if program.tolerance:  # an insert that is undone has still used up keys
            for row in range(length):
                self.write_alone(row)
        else:
            self.write_rows(np.arange(length), inserts=True)
        return [pa.array(self._keys.numbers)]

    def write_row(self, row: int) -> None:
        keys, cached = self._keys.numbers, self._cache.entries.get(self._cache_keys[row])
        if cached:
            keys[row] = cached[0]
            return
        self.lines.input += 1
        if found := self._lookup.find(row):
            keys[row] = _present(to_integer(found[0], self._lookup.fields[0]))
        else:
            if self.program.keys.is_generated:
                (keys[row],) = generated_keys([self.insert_row(self._insert, row, returns_key=True)])
            else:
                (keys[row],) = self.program.keys.take(self.session, self.database, self.table, 1)
                self.insert_row(self._insert, row)
            self.lines.output += 1
        self._remember(self._cache_keys[row], int(keys[row]))

    def write_together(self, table: BatchTable, rows: np.ndarray) -> bool:
        source, keys = self.program.keys, self._keys.numbers
        if not table.has([source.column]) or not table.keeps_keys_apart(self._matches, self._insert.assigned, ()):
            return False
        groups = table.groups([match.take(rows) for match in self._matches])
        if groups is None:
            return False
        firsts = rows[groups == np.arange(len(rows))]
        parents, (found,) = table.find([source.column], self._matches, firsts)
        matched = np.bincount(parents, minlength=len(keys))[firsts]
        keys[parents] = list(map(_present, comparison_keys(_KEY, found)))
        for row in firsts[matched > 1].tolist():  # only its own query tells which comes first
            keys[row] = _present(to_integer((self._lookup.find(row) or [None])[0], self._lookup.fields[0]))
        if len(new := firsts[matched == 0]):
            if source.is_generated:
                keys[new] = generated_keys(table.run(self._insert, new, returns_keys=True))
            else:
                keys[new] = source.take(self.session, self.database, self.table, len(new))
                table.run(self._insert, new)
        self.lines.output += len(new)
        keys[rows] = keys[rows[groups]]
        entries = self._cache.entries
        for row, key in zip(rows.tolist(), keys[rows].tolist(), strict=True):
            if (cached := entries.get(self._cache_keys[row])) is None:
                self.lines.input += 1
                self._remember(self._cache_keys[row], key)
            elif cached[0] != key:  # preloading takes the lowest of several
                keys[row] = cached[0]
        return True

    def _remember(self, values: CacheKey, key: int) -> None:
        if self.program.cache_size != -1:
            self._cache.entries[values] = (key,)
            if len(self._cache.entries) > self._cache.limit:
                self._cache.shrink()

    def _preload(self, fields: list[Values]) -> None:
        self._must_preload, quote = False, self.program.connection.quote
        columns = ", ".join(quote(key.column) for key in self.target.keys)
        sql = f"SELECT MIN({quote(self.program.keys.column)}), {columns} FROM {self.table} GROUP BY {columns}"
        try:
            meta, arrays = self.database.query(sql, limit=self.program.cache_size)
        except RowError as error:
            raise self.failure(error) from None
        keys, *stored = (Values(self.database, *pair) for pair in zip(meta, arrays, strict=True))
        self.lines.input += len(keys)
        # A value of another type equals no row's.
        if len(keys) and [each.holder.type for each in stored] == [each.holder.type for each in fields]:
            for values, key in zip(_cache_keys(stored), comparison_keys(_KEY, keys), strict=True):
                self._remember(values, _present(key))


def _cache_keys(fields: list[Values]) -> list[CacheKey]:
    """Here values are compared as Kettle does, once their hash codes agree. So empty text equals null."""
    return cache_keys(fields, [comparison_keys(values.holder, values) for values in fields])


def _present(key: int | None) -> int:
    if key is None:
        raise RowError("one of its rows has no technical key. Give it one")
    return key


def _xor_of_hash_codes(fields: list[Values]) -> np.ndarray:
    result = np.zeros(len(fields[0]), np.uint32)
    for values in fields:
        kind = values.holder.type
        compared = Values(values.database, values.holder, values.bound.values) if kind is STRING else values
        result ^= np.where(values.is_null(), _HASH_OF_NULL[kind], hash_codes(compared)).astype(np.uint32)  # type: ignore[index]
    return result.view(np.int32)
