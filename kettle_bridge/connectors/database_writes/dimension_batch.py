"""A batch of rows for a slowly changing dimension, and the statements that write their changes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.database_writes.statements import Assigned, FirstRow, Match, Statement
from kettle_bridge.connectors.database_writes.technical_keys import KeySource
from kettle_bridge.connectors.database_writes.values import LateIntegers, Values, repeated
from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.values.fields import FieldHolder, new_field
from kettle_bridge.values.types import BOOLEAN, DATE, TIMESTAMP

# A row of the dimension: its technical key, version number, attributes, and the microseconds of its start and end.
Version = tuple[Any, Any, tuple[Any, ...], Any, Any]

# PDI's "start of the transformation" where it has no log table.
_START_OF_TIME = -2_208_992_400_000


class Attribute(NamedTuple):
    column: str
    kind: str  # Insert, Update, Punch through, DateInsertedOrUpdated, DateInserted, DateUpdated or LastVersion
    argument: int | None = None  # None for the last four kinds, and in a lookup


@dataclass(frozen=True)
class DimensionLayout:
    """The table's columns. Dates are in milliseconds."""

    version: str
    start: str
    end: str
    attributes: tuple[Attribute, ...]
    first_keys: KeySource
    later_keys: KeySource  # for versions after the first
    earliest: int
    latest: int
    started: int
    date_argument: int | None
    start_choice: str  # none, sysdate, trans_start, null or column_value
    start_argument: int | None
    start_may_be_null: bool

    @property
    def key(self) -> str:
        return self.first_keys.column


class Change(NamedTuple):
    """What one row writes."""

    row: int
    action: str  # first or later for a new version, or overwrite
    key: int  # of the version that it overwrites
    number: int  # of the version that it adds
    punches: bool


class DimensionBatch:
    def __init__(
        self,
        database: Database,
        table: str,
        layout: DimensionLayout,
        matches: Sequence[Match],
        values: Sequence[Values],
    ) -> None:
        self.database, self.table, self.layout = database, table, layout
        self.length, self._values = len(matches[0].operands[0]), values
        self._date = new_field("date", DATE, database.connection.environment)
        self._now = self._constant(time.time_ns() // 1_000_000)
        self.written_keys = matches
        self.sought_keys = [Match(each.column, "=", (untrimmed(each.operands[0]),)) for each in matches]
        self.fields = [(each.column, values[each.argument]) for each in layout.attributes if each.argument is not None]
        self.dates = self._dates(layout.date_argument)
        self.latest = self._constant(layout.latest)
        self.first_start, self.later_start, self.closing = self._range_dates()
        self.keys, self.numbers, self.numbers_before = (LateIntegers(database, self.length) for _ in range(3))

    def lookup(self, columns: Sequence[str], with_range: bool) -> FirstRow:
        layout, quote = self.layout, self.database.connection.quote
        start, end = quote(layout.start), quote(layout.end)
        selected = [*map(quote, (layout.key, layout.version, *columns)), *((start, end) if with_range else ())]
        conditions = [f"{quote(match.column)} = ?" for match in self.sought_keys]
        conditions += [f"({start} IS NULL OR {start} <= ?)" if layout.start_may_be_null else f"? >= {start}"]
        sql = f"SELECT {', '.join(selected)} FROM {self.table} WHERE {' AND '.join(conditions)} AND ? < {end}"
        operands = [*(match.operands[0] for match in self.sought_keys), self.dates, self.dates]
        return FirstRow(self.database, sql, operands, dates_at_end=2 * with_range)

    def statements(self) -> dict[str, Statement]:
        """By action, and also those that close the version before and that punch through."""
        layout, changed = self.layout, ("DateInsertedOrUpdated", "DateUpdated")
        true, false = (
            repeated(self.database, self._date.changed(type=BOOLEAN), each, self.length) for each in (True, False)
        )
        inserted = [
            *([] if layout.first_keys.is_generated else [(layout.key, self.keys)]),
            (layout.version, self.numbers),
            (layout.end, self.latest),
            *((match.column, match.operands[0]) for match in self.written_keys),
            *self.fields,
            *self._each(("DateInsertedOrUpdated", "DateInserted"), self._now),
            *self._each(("LastVersion",), true),
        ]
        closed = [(layout.end, self.closing), *self._each(changed, self._now), *self._each(("LastVersion",), false)]
        punched = [
            (each.column, self._values[each.argument or 0])
            for each in layout.attributes
            if each.kind == "Punch through"
        ]
        before = [*self.written_keys, Match(layout.version, "=", (self.numbers_before,))]
        return {
            "first": self._statement("INSERT", [*inserted, (layout.start, self.first_start)]),
            "later": self._statement("INSERT", [*inserted, (layout.start, self.later_start)]),
            "close": self._statement("UPDATE", closed, before),
            "overwrite": self._statement(
                "UPDATE", [*self.fields, *self._each(changed, self.dates)], [Match(layout.key, "=", (self.keys,))]
            ),
            "punch": self._statement("UPDATE", [*punched, *self._each(changed, self._now)], self.written_keys),
        }

    def insert_of_both(self, statement: Statement, is_first: np.ndarray) -> Statement:
        """One INSERT for first and later versions, which keeps them in row order."""
        starts = pa.concat_arrays([self.later_start.array, self.first_start.array.cast(self.later_start.array.type)])
        chosen = Values(
            self.database, self.later_start.holder, starts.take(np.arange(self.length) + is_first * self.length)
        )
        return self._statement("INSERT", [*statement.assigned[:-1], (self.layout.start, chosen)])

    def _statement(self, verb: str, assigned: Assigned, matches: Sequence[Match] = ()) -> Statement:
        return Statement(self.database, verb, self.table, assigned, matches)

    def _each(self, kinds: Sequence[str], values: Values) -> list[tuple[str, Values]]:
        return [(each.column, values) for each in self.layout.attributes if each.kind in kinds]

    def _constant(self, instant: int | None) -> Values:
        return repeated(self.database, self._date, instant, self.length)

    def _dates(self, argument: int | None) -> Values:
        if argument is None:
            return self._constant(self.layout.started)
        given = self._values[argument]
        holder = self._date.changed(type=given.holder.type, was_timestamp=given.holder.was_timestamp)
        return Values(self.database, holder, given.array)

    def _range_dates(self) -> tuple[Values, Values, Values]:
        """The start of a first version and of a later one, and the end that the version before a later one gets."""
        layout = self.layout
        if layout.start_choice == "none":
            return self._constant(layout.earliest), self.dates, self.dates
        if layout.start_choice == "sysdate":
            return self.dates, self.dates, self._now
        if layout.start_choice == "trans_start":
            return self._constant(_START_OF_TIME), self._constant(_START_OF_TIME), self._constant(layout.started)
        start = self._constant(None) if layout.start_choice == "null" else self._dates(layout.start_argument)
        return start, start, start


def microseconds(values: Values) -> list[Any]:
    if values.holder.type is TIMESTAMP:
        return values.listed
    return values.array.cast(pa.timestamp("us")).view(pa.int64()).to_pylist()


def without_trimming(holder: FieldHolder) -> FieldHolder:
    """The step looks up and compares with its output's fields, which are never trimmed, and writes with its input's."""
    return holder.changed(trim="none")


def untrimmed(values: Values) -> Values:
    if values.holder.trim == "none":
        return values
    return Values(values.database, without_trimming(values.holder), values.array)
