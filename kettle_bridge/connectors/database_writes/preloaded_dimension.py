"""Dimension Lookup with its whole table read first. Kettle compares the keys then, not the database."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.database_writes.dimension import Dimension
from kettle_bridge.connectors.database_writes.program import TableRun
from kettle_bridge.connectors.database_writes.values import Values, comparison_keys
from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.plan.session import Session
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import DATE, INTEGER, storage_type

_DATE = FieldHolder("date", DATE)


@dataclass(frozen=True, kw_only=True)
class PreloadedDimension(Dimension):
    def start(self, session: Session) -> "PreloadedRun":
        return PreloadedRun(self, session)


def _distinct_rows(columns: list[pa.Array], length: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row first stands, and for every row the number of its distinct one."""
    firsts, places = np.zeros(1, np.int64), np.zeros(length, np.int64)
    for column in columns:
        codes = column.dictionary_encode(null_encoding="encode").indices.to_numpy()
        _, firsts, places = np.unique(places * length + codes, return_index=True, return_inverse=True)
    return firsts, places


class PreloadedRun(TableRun[PreloadedDimension]):
    _versions: dict[tuple[Any, ...], list[tuple[int, int | None, int | None]]] | None = None

    def write(self, length: int) -> list[pa.Array]:
        layout = self.program.layout
        versions = self._load() if self._versions is None else self._versions
        given = None if layout.date_argument is None else self.values[layout.date_argument]
        if given and given.array.null_count:
            raise self.failure(RowError("a row has no date to look up. Fill the date field"))
        operands = [match.operands[0] for match in self.matches()[:-2]]
        firsts, places = _distinct_rows([each.array for each in (*operands, *filter(None, [given]))], length)

        def distinct(holder: FieldHolder, values: Values) -> list[Any]:
            return comparison_keys(holder, Values(self.database, values.holder, values.array.take(firsts)))

        dates = distinct(_DATE, given) if given else [layout.started] * len(firsts)
        keys = map(distinct, self._key_fields, operands)
        rows = []
        for key, at in zip(zip(*keys, strict=True), dates, strict=True):
            found = [
                row
                for row, start, end in versions.get(key, ())
                if start == at or ((start is None or start < at) and end is not None and at < end)
            ]
            if len(found) > 1:
                raise UnsupportedError(
                    f"table {self.table} has several versions of the key {list(key)} for one date, and the cache "
                    "picks one by chance; switch off 'Pre-load the cache'",
                    "overlapping versions in a preloaded dimension",
                )
            rows.append(found[0] if found else len(self._results[0]) - 1)
        return [column.take(np.array(rows, np.int64)[places]) for column in self._results]

    def _load(self) -> dict[tuple[Any, ...], list[tuple[int, int | None, int | None]]]:
        layout, quote, count = self.program.layout, self.program.connection.quote, len(self.target.keys) - 2
        # PDI leaves these names unquoted.
        unquoted = [*(key.column for key in self.target.keys[:count]), *(each.column for each in layout.attributes)]
        selected = [quote(layout.key), *unquoted, quote(layout.start), quote(layout.end)]
        sql = f"SELECT {', '.join(selected)} FROM {self.table}"
        try:
            described = self.database.describe(sql)
            fields = [described[0], *described[1 : 1 + count], *self.program.returned]
            fields += [holder.changed(type=DATE) for holder in described[-2:]]
            arrays = self.database.query(sql, fields=fields, read_only=True)[1]
        except RowError as error:
            raise self.failure(error) from None
        technical_keys, *columns, starts, ends = (
            Values(self.database, *pair) for pair in zip(fields, arrays, strict=True)
        )
        self._key_fields = [values.holder for values in columns[:count]]
        # The last row is the answer for a key that is not found.
        self._results = [
            pa.array(
                [*comparison_keys(FieldHolder("key", INTEGER), technical_keys), self.program.unknown_key], pa.int64()
            ),
            *(pa.concat_arrays([each.array, pa.nulls(1, storage_type(each.holder.type))]) for each in columns[count:]),
        ]
        self._versions = {}
        keys = zip(*map(comparison_keys, self._key_fields, columns[:count]), strict=True)
        for row, (key, start, end) in enumerate(zip(keys, starts.listed, ends.listed, strict=True)):
            self._versions.setdefault(key, []).append((row, start, end))
        return self._versions
