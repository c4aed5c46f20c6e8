"""A copy in memory of the dimension rows that a batch can meet, which takes the batch's changes before the table."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.database_writes.batch_table import BatchTable, occurrences, partition
from kettle_bridge.connectors.database_writes.dimension_batch import (
    Change,
    DimensionBatch,
    Version,
    microseconds,
    untrimmed,
)
from kettle_bridge.connectors.database_writes.statements import Statement
from kettle_bridge.connectors.database_writes.technical_keys import PENDING, KeySource, generated_keys
from kettle_bridge.connectors.database_writes.values import Values, comparison_keys, differing
from kettle_bridge.values.fields import FieldHolder, new_field
from kettle_bridge.values.types import INTEGER, TIMESTAMP

# From the attributes' columns to each row's attributes, in the form that a `Version` has them.
Attributes = Callable[[Sequence[Values]], list[list[Any]]]
SEVERAL: Any = object()
_WHOLE = FieldHolder("key", INTEGER)


class DimensionCopy:
    def __init__(
        self,
        table: BatchTable,
        batch: DimensionBatch,
        groups: np.ndarray,
        instants: pa.Array,
        columns: Sequence[str],
        attributes: Attributes,
    ) -> None:
        """`groups` and `instants` say how the database compares the rows' keys and dates."""
        self.table, self.batch, self._groups = table, batch, groups
        self.changes: list[Change] = []
        self._instants = instants.view(pa.int64()).to_numpy()
        self._changed: set[int] = set()
        layout, connection = batch.layout, table.database.connection
        self._instant = new_field("date", TIMESTAMP, connection.environment)
        names = [layout.key, layout.version, *columns]
        described = table.database.describe(f"SELECT {', '.join(map(connection.quote, names))} FROM {table.name}")
        self.fields = described[2:]
        firsts = np.flatnonzero(groups == np.arange(batch.length))
        fields = [*described, self._instant, self._instant]
        self._parents, self._found = table.find([*names, layout.start, layout.end], batch.sought_keys, firsts, fields)
        self._stored: dict[int, tuple[Any, ...]] = {}
        self._attributes = attributes

    def settled(self, is_cached: np.ndarray) -> np.ndarray:
        """For each row, the index of its version if the row plainly changes nothing; else -1.

        Such a row is alone with its key, and equals the one version that holds for its date. Most rows of a load are.
        """
        parents, length = self._parents, self.batch.length
        starts, ends = (each.array.view(pa.int64()).fill_null(-(2**63)).to_numpy() for each in self._found[-2:])
        holds = (starts <= self._instants[parents]) & (self._instants[parents] < ends)
        is_alone = (np.bincount(self._groups, minlength=length) == 1) & ~is_cached
        chosen = holds & (is_alone & (np.bincount(parents[holds], minlength=length) == 1))[parents]
        chosen &= (starts > -(2**63)) & ~self._found[0].is_null()
        for (_, mine), theirs in zip(self.batch.fields, self._found[2:-2], strict=True):
            chosen &= ~differing(untrimmed(mine).take(parents), theirs)
        places = np.full(length, -1)
        places[parents[chosen]] = np.flatnonzero(chosen)
        return places

    def technical_keys(self, places: np.ndarray) -> list[Any]:
        return comparison_keys(_WHOLE, self._found[0].take(places))

    def versions(self, places: np.ndarray) -> list[Version]:
        found = [values.take(places) for values in self._found]
        values = _rows(self._attributes(found[2:-2]), len(places))
        keys, numbers = (comparison_keys(_WHOLE, each) for each in found[:2])
        return list(zip(keys, numbers, values, *map(microseconds, found[-2:]), strict=True))

    def prepare(self, rows: np.ndarray) -> None:
        """Make ready for `find` and `apply` on these rows."""
        facts = zip(self._groups[rows].tolist(), self._instants[rows].tolist(), strict=True)
        self._row_facts = dict(zip(rows.tolist(), facts, strict=True))
        places = np.flatnonzero(np.isin(self._parents, self._groups[rows]))
        self._versions: dict[int, list[Version]] = {}
        for parent, version in zip(self._parents[places].tolist(), self.versions(places), strict=True):
            self._versions.setdefault(parent, []).append(version)

    def read_back(self) -> None:
        """Ask how the table would hold the values of rows whose key comes again, since a later row sees that."""
        batch, layout = self.batch, self.batch.layout
        rows = np.flatnonzero(occurrences(self._groups[::-1])[::-1])
        if len(rows):
            dates = [(layout.start, batch.first_start), (layout.start, batch.later_start)]
            dates += [(layout.end, batch.closing), (layout.end, batch.latest)]
            assigned = [(column, values.take(rows)) for column, values in (*dates, *batch.fields)]
            stored = self.table.stored(assigned, [*[self._instant] * len(dates), *self.fields])
            values = _rows(self._attributes(stored[len(dates) :]), len(rows))
            facts = zip(values, *map(microseconds, stored[: len(dates)]), strict=True)
            self._stored = dict(zip(rows.tolist(), facts, strict=True))

    def find(self, row: int) -> Version | None:
        """`SEVERAL` where ranges overlap, so that the database's own order decides."""
        found, (group, at) = None, self._row_facts[row]
        for version in self._versions.get(group, ()):
            start, end = version[3:]
            if end is not None and at < end and (self.batch.layout.start_may_be_null if start is None else start <= at):
                if found:
                    return SEVERAL
                found = version
        return found

    def has_changed(self, row: int) -> bool:
        return self._row_facts[row][0] in self._changed

    def apply(self, change: Change, punched: Sequence[int]) -> int:
        """Gives the key of the version that the row now belongs to. `punched` are indexes of attributes."""
        self.changes.append(change)
        row, group = change.row, self._row_facts[change.row][0]
        key = change.key if change.action == "overwrite" else PENDING + row
        if row not in self._stored:
            return key
        self._changed.add(group)
        values, first_start, later_start, closing, latest = self._stored[row]
        versions = self._versions.get(group, [])
        if change.action == "overwrite":
            versions = [(key, each[1], values, *each[3:]) if each[0] == key else each for each in versions]
        elif change.action == "first":
            versions.append((key, 1, values, first_start, latest))
        else:
            versions = [(*each[:4], closing) if each[1] == change.number - 1 else each for each in versions]
            versions.append((key, change.number, values, later_start, latest))
        if change.punches:
            versions = [(*each[:2], _mixed(each[2], values, punched), *each[3:]) for each in versions]
        self._versions[group] = versions
        return key

    def write(self, statements: dict[str, Statement], take_keys: Callable[[KeySource, int], np.ndarray]) -> np.ndarray:
        """Run PDI's statements for the changes, many at a time. Gives the key for each row that had a pending one."""
        batch, source = self.batch, self.batch.layout.first_keys
        keys = batch.keys.numbers
        if not self.changes:
            return keys
        rows, actions, overwritten, numbers, punches = map(np.array, zip(*self.changes, strict=True))
        inserts = actions != "overwrite"
        batch.numbers.numbers[rows], batch.numbers_before.numbers[rows] = numbers, numbers - 1
        if inserts.any() and not source.is_generated:
            keys[rows[inserts]] = take_keys(source, int(inserts.sum()))
        is_first = np.zeros(batch.length, bool)
        is_first[rows[actions == "first"]] = True
        insert = batch.insert_of_both(statements["first"], is_first)
        for turn in partition(self._turns(rows, inserts)):
            added, changed = rows[turn[inserts[turn]]], turn[~inserts[turn]]
            generated = self.table.run(insert, added, source.is_generated)
            if source.is_generated:
                keys[added] = generated_keys(generated)
            keys[rows[changed]] = resolved(overwritten[changed], keys)
            self.table.run(statements["close"], rows[turn[actions[turn] == "later"]])
            self.table.run(statements["overwrite"], rows[changed])
            # A join could store a key's versions in another order, and of overlapping ones the first is found.
            statements["punch"].run_each(rows[turn[punches[turn]]])
        return keys

    def _turns(self, rows: np.ndarray, inserts: np.ndarray) -> np.ndarray:
        """A key's changes go one after another. Where the table numbers its rows, no insert overtakes another."""
        groups, layout = self._groups[rows], self.batch.layout
        given = None if layout.first_keys.is_generated else self.table.folded(layout.key)
        turns = occurrences(groups)
        if not turns.any() or not any(facts.counts and name != given for name, facts in self.table.columns.items()):
            return turns
        last: dict[int, int] = {}
        last_insert = 0
        for at, (group, is_insert) in enumerate(zip(groups.tolist(), inserts.tolist(), strict=True)):
            turn = last.get(group, -1) + 1
            if is_insert:
                turn = last_insert = max(turn, last_insert)
            turns[at] = last[group] = turn
        return turns


def resolved(keys: np.ndarray, given: np.ndarray) -> np.ndarray:
    """With the keys that their rows were given in place of pending ones."""
    return np.where(keys >= PENDING, given[np.maximum(keys, PENDING) - PENDING], keys)


def _rows(columns: Sequence[Sequence[Any]], length: int) -> list[tuple[Any, ...]]:
    return list(zip(*columns, strict=True)) if columns else [()] * length


def _mixed(old: tuple[Any, ...], new: tuple[Any, ...], chosen: Sequence[int]) -> tuple[Any, ...]:
    return tuple(new[at] if at in chosen else value for at, value in enumerate(old))
