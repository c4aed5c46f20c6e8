"""Dimension Lookup/Update. Each row is decided as in PDI, against a copy of the table where that is exact."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.database_writes.batch_table import FEW_ROWS, BatchTable
from kettle_bridge.connectors.database_writes.dimension_batch import (
    Change,
    DimensionBatch,
    DimensionLayout,
    Version,
    microseconds,
    without_trimming,
)
from kettle_bridge.connectors.database_writes.dimension_copy import SEVERAL, DimensionCopy, resolved
from kettle_bridge.connectors.database_writes.key_cache import KeyCache, cache_keys
from kettle_bridge.connectors.database_writes.program import TableProgram, TableRun, unless_fatal
from kettle_bridge.connectors.database_writes.technical_keys import PENDING, generated_keys, whole_number
from kettle_bridge.connectors.database_writes.values import Values, compared_as, comparison_key, comparison_keys
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Session
from kettle_bridge.values.conversion import convert_value, to_integer
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import DATE, TIMESTAMP, to_column

# With generated keys, the databases on which the unknown row gets 1 or none of its own, and not 0.
_UNKNOWN_KEY_IS_ONE = ("MYSQL", "SNOWFLAKEHV")
_UNKNOWN_KEY_IS_GENERATED = (
    "DB2",
    "DBASE",
    "DERBY",
    "GENERIC",
    "MSACCESS",
    "MSSQL",
    "MSSQLNATIVE",
    "AZURESQLDB",
    "SYBASE",
)


@dataclass(frozen=True, kw_only=True)
class Dimension(TableProgram):
    """Its last two keys are the date range. Its results are the technical key and the `returned` attributes."""

    layout: DimensionLayout
    cache_size: int  # 0 for no limit, and below that for no cache
    returned: tuple[FieldHolder, ...] = ()

    @property
    def row_by_row(self) -> bool:
        return self.target.action == "lookup"

    @property
    def unknown_key(self) -> int:
        return self.connection.dialect.unknown_keys[self.layout.first_keys.is_generated]

    def start(self, session: Session) -> TableRun[Any]:
        return DimensionRun(self, session)


class DimensionRun(TableRun[Dimension]):
    def __init__(self, program: Dimension, session: Session) -> None:
        super().__init__(program, session)
        self._layout, self._updates = program.layout, not program.row_by_row
        self._cache = KeyCache(program.cache_size, in_hash_map=False)
        attributes = [each for each in self._layout.attributes if each.argument is not None or not self._updates]
        self._columns = [each.column for each in attributes]
        self._versioned, self._punched = (
            [at for at, each in enumerate(attributes) if each.kind == kind] for kind in ("Insert", "Punch through")
        )
        self._is_checked = not self._updates
        self._readers: tuple[RowMeta, list[Callable[[Any], Any]]] = RowMeta(), []
        self._column_fields: Sequence[FieldHolder] = ()
        self._matching_fields: Sequence[FieldHolder] | None = None  # those, once known to have the fields' types

    def write(self, length: int) -> list[pa.Array]:
        batch = self._batch = DimensionBatch(self.database, self.table, self._layout, self.matches()[:-2], self.values)
        if batch.dates.array.null_count:
            raise self.failure(RowError("a row has no date to look up. Fill the date field"))
        self._holders = [without_trimming(values.holder) for _, values in batch.fields]
        self._lookup = batch.lookup(self._columns, with_range=self.program.cache_size >= 0)
        self._statements = batch.statements() if self._updates else {}
        self._keys: list[Any] = [0] * length
        self._settled = np.full(length, -1)
        self._cache_keys = cache_keys([match.operands[0] for match in batch.written_keys])
        self._row: int | None = None
        try:
            if not self._is_checked:
                self._add_unknown_row()
            self._copy = self._copy_of_table()
            found = self._decide()
            self._write_copy()
        except RowError as error:
            raise self.failure(error, self._row) from None
        columns = zip(*found, strict=True) if self.program.returned else ()
        attributes = [to_column(each, holder.type) for each, holder in zip(columns, self.program.returned, strict=True)]
        return [pa.array(self._keys, pa.int64()), *attributes]

    def _decide(self) -> list[tuple[Any, ...]]:
        """Fills `_keys`. A lookup also gives each row's attributes."""
        batch, cache, keys, updates, copy = self._batch, self._cache, self._keys, self._updates, self._copy
        entries, caches, cache_keys = cache.entries, self.program.cache_size >= 0, self._cache_keys
        settled, rows = np.flatnonzero(self._settled >= 0), np.flatnonzero(self._settled < 0)
        if copy:
            known = np.zeros(batch.length, object)
            known[settled] = copy.technical_keys(self._settled[settled])
            keys[:] = known.tolist()
        # A settled row only passes through the cache. Its entry is completed if it is still there at the end.
        brief = list(zip(keys, self._settled.tolist(), strict=True)) if caches and len(settled) else []
        own = self._attributes([values.take(rows) for _, values in batch.fields]) if updates else []
        attributes = zip(*own, strict=True) if own else [()] * len(rows)
        unknown = self.program.unknown_key, None, (None,) * len(self._columns)
        found, lookups, done = [], len(settled), 0
        for row, at, mine in zip(rows.tolist(), microseconds(batch.dates.take(rows)), attributes, strict=True):
            if brief and done < row:
                cache.add_new(cache_keys[done:row], brief[done:row])
            key, done = cache_keys[row], row + 1
            version: Any = entries.get(key)
            if version is None or not _covers(version, at):
                lookups += 1
                version = self._copy.find(row) if self._copy else SEVERAL
                if version is SEVERAL:
                    version = self._find_in_table(row)
                if caches and version:
                    entries[key] = version
                    if len(entries) > cache.limit:
                        cache.shrink()
            if not updates:
                keys[row] = (version or unknown)[0]
                found.append((version or unknown)[2])
            elif version is None:
                keys[row] = self._apply(Change(row, "first", 0, 1, False))
            else:
                keys[row] = version[0] if version[2] == mine else self._revise(row, key, at, version, mine)
        if brief and copy:
            cache.add_new(cache_keys[done:], brief[done:])
            recent = entries if len(entries) < len(cache_keys) else filter(entries.__contains__, cache_keys)
            left = {key: entries[key][1] for key in recent if len(entries[key]) == 2}
            entries.update(zip(left, copy.versions(np.array(list(left.values()), np.int64)), strict=True))
        self.lines.input += lookups
        return found

    def _revise(self, row: int, key: Any, at: int, version: Version, mine: tuple[Any, ...]) -> int:
        technical_key, number, theirs = version[:3]
        punches = any(mine[each] != theirs[each] for each in self._punched)
        if any(mine[each] != theirs[each] for each in self._versioned):
            if number is None:
                raise RowError(f"its row {technical_key} has no version number. Give it one")
            number, start = number + 1, at
            technical_key = self._apply(Change(row, "later", 0, number, punches))
        else:
            # PDI then caches the version as if it held for all time.
            start = self._layout.earliest * 1000
            self._apply(Change(row, "overwrite", technical_key, 0, punches))
        if self.program.cache_size >= 0:
            entry = technical_key, number, self._as_cached(mine), start, self._layout.latest * 1000
            self._cache.entries[key] = entry
            if len(self._cache.entries) > self._cache.limit:
                self._cache.shrink()
        return technical_key

    def _as_cached(self, mine: tuple[Any, ...]) -> tuple[Any, ...]:
        """PDI caches the row's own values under the columns' types, and fails if they are not of those types."""
        if self._column_fields is self._matching_fields:
            return mine
        if [holder.type for holder in self._holders] == [holder.type for holder in self._column_fields]:
            self._matching_fields = self._column_fields
        cached = list(mine)
        for at, (own, column) in enumerate(zip(self._holders, self._column_fields, strict=True)):
            if own.type is not column.type and mine[at] is not None:
                if {own.type, column.type} != {DATE, TIMESTAMP}:
                    raise RowError(
                        f"field '{own.name}' is a {own.type} but column {self._columns[at]} a {column.type}, "
                        "on which PDI's cache fails. Convert the field, or switch the cache off"
                    )
                cached[at] = mine[at] // 1000 * 1000 if own.type is TIMESTAMP else mine[at]
        return tuple(cached)

    def _apply(self, change: Change) -> int:
        self.lines.output += change.action != "overwrite"
        self.lines.updated += (change.action == "overwrite") + change.punches
        if self._copy:
            return self._copy.apply(change, self._punched)
        batch, row, statement = self._batch, change.row, self._statements[change.action]
        source = self._layout.first_keys if change.action == "first" else self._layout.later_keys
        batch.numbers.numbers[row], batch.numbers_before.numbers[row] = change.number, change.number - 1
        keys, self._row = batch.keys.numbers, row
        if change.action != "overwrite" and source.is_generated:
            (keys[row],) = generated_keys([statement.run_for_key(row)])
        else:
            is_new = change.action != "overwrite"
            keys[row] = source.take(self.session, self.database, self.table, 1)[0] if is_new else change.key
            statement.run(row)
        if change.action == "later":
            self._statements["close"].run(row)
        if change.punches:
            self._statements["punch"].run(row)
        return int(keys[row])

    def _attributes(self, columns: Sequence[Values]) -> list[list[Any]]:
        """In an update, their comparison keys."""
        if not self._updates:
            return [_converted(*pair) for pair in zip(columns, self.program.returned, strict=True)]
        pairs = zip(self._holders, columns, strict=True)
        return [comparison_keys(compared_as(holder, values.holder), values) for holder, values in pairs]

    def _find_in_table(self, row: int) -> Version | None:
        if self._copy and self._copy.has_changed(row):
            self._write_copy()
        self._row = row
        found = self._lookup.find(row)
        if not self._copy:
            self._column_fields = self._lookup.fields[2 : 2 + len(self._columns)] or self._column_fields
        else:
            self._row = None
        if found is None:
            return None
        fields = self._lookup.fields
        if fields is not self._readers[0]:
            if self._updates:
                pairs = zip(self._holders, fields[2:], strict=False)
                readers = [comparison_key(compared_as(own, column), column) for own, column in pairs]
            else:
                readers = [_converter(*pair) for pair in zip(fields[2:], self.program.returned, strict=False)]
            self._readers = fields, readers
        attributes = tuple(read(value) for read, value in zip(self._readers[1], found[2:], strict=False))
        start, end = (each and each * 1000 for each in found[2 + len(attributes) :] or (None, None))
        return to_integer(found[0], fields[0]), to_integer(found[1], fields[1]), attributes, start, end

    def _copy_of_table(self) -> DimensionCopy | None:
        batch, layout = self._batch, self._layout
        table = self.catalog_entry() if batch.length >= FEW_ROWS else None
        if not table or not table.has([layout.key, layout.version, layout.start, layout.end, *self._columns]):
            return None
        with unless_fatal(), self.database.savepoint(read_only=True):
            instants = table.compared_instants(layout.start, batch.dates)
            same_types = table.column(layout.start).type == table.column(layout.end).type
            if instants is None or not same_types or not self._can_write_together(table):
                return None
            if (groups := table.groups(batch.sought_keys)) is None:
                return None
            copy = DimensionCopy(table, batch, groups, instants, self._columns, self._attributes)
            settled = self._settled
            if self._updates:
                copy.read_back()
                is_cached = map(self._cache.entries.__contains__, self._cache_keys)
                settled = copy.settled(np.fromiter(is_cached, bool, batch.length))
            copy.prepare(np.flatnonzero(settled < 0))
            self._column_fields, self._settled = copy.fields, settled
            return copy
        return None

    def _can_write_together(self, table: BatchTable) -> bool:
        keys = self._batch.sought_keys
        if not self._updates:
            return table.keeps_keys_apart(keys, None, ())
        updated = [pair for name in ("close", "overwrite") for pair in self._statements[name].assigned]
        return (
            table.is_plain
            and self._layout.first_keys == self._layout.later_keys
            and table.keeps_keys_apart(keys, self._statements["first"].assigned, updated)
            and table.order_sensitive(keys).isdisjoint(table.folded(column) for column, _ in updated)
        )

    def _write_copy(self) -> None:
        """Bring the table up to date. The rest of the batch goes without a copy."""
        copy, self._copy = self._copy, None
        if copy and copy.changes:
            given = copy.write(
                self._statements, lambda keys, count: keys.take(self.session, self.database, self.table, count)
            )
            pending = np.array([key or 0 for key in self._keys] if None in self._keys else self._keys, np.int64)
            keys, entries = resolved(pending, given).tolist(), self._cache.entries
            for row in np.flatnonzero(pending >= PENDING).tolist():
                self._keys[row] = keys[row]
                entry = entries.get(self._cache_keys[row])
                if entry and entry[0] >= PENDING:
                    entries[self._cache_keys[row]] = int(given[entry[0] - PENDING]), *entry[1:]

    def _add_unknown_row(self) -> None:
        self._is_checked, connection = True, self.program.connection
        key, version = connection.quote(self._layout.key), connection.quote(self._layout.version)
        if whole_number(self.database, f"SELECT count(*) FROM {self.table} WHERE {key} = {self.program.unknown_key}"):
            return
        family = connection.dialect.family if self._layout.first_keys.is_generated else None
        row = f"({key}, {version}) VALUES ({int(family in _UNKNOWN_KEY_IS_ONE)}, 1)"
        row = f"({version}) VALUES (1)" if family in _UNKNOWN_KEY_IS_GENERATED else row
        self.database.execute(f"INSERT INTO {self.table} {row}")


def _covers(version: Version, at: int) -> bool:
    """As the cache compares, to the millisecond."""
    if version[3] is None:
        raise RowError("a version has no start date, on which PDI's cache fails. Switch the cache off")
    return version[3] // 1000 <= at // 1000 < version[4] // 1000


def _converter(source: FieldHolder, target: FieldHolder) -> Callable[[Any], Any]:
    """A query's types are its table's, except on SQLite."""
    return (lambda value: value) if source.type is target.type else partial(convert_value, source=source, target=target)


def _converted(values: Values, target: FieldHolder) -> list[Any]:
    same = values.holder.type is target.type
    return values.listed if same else list(map(_converter(values.holder, target), values.listed))
