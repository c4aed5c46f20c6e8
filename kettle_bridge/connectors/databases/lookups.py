"""Database Lookup's program: the first row of a table for each row's keys."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.databases.key_queries import KeyFinder, KeyQuery, key_finder
from kettle_bridge.connectors.databases.loaded_table import LoadedTable, hash_keys
from kettle_bridge.connectors.databases.programs import DatabaseProgram, DatabaseRun, Rows
from kettle_bridge.plan.session import Session
from kettle_bridge.values.types import INTEGER, to_column, to_values


@dataclass(frozen=True, eq=False, kw_only=True)
class TableLookup(DatabaseProgram):
    """After the returned values, a last result counts the matches: 0, 1, or 2 if it `counts_matches`."""

    query: KeyQuery
    counts_matches: bool = False
    cache_size: int | None = None  # 0 is no limit, and None is no cache
    loads_table: bool = False  # if so, Kettle compares the keys, and not the database

    @property
    def row_by_row(self) -> bool:
        return True

    def start(self, session: Session) -> "_Looking":
        return _Looking(self, session)


class _Looking(DatabaseRun[TableLookup]):
    def __init__(self, program: TableLookup, session: Session) -> None:
        super().__init__(program, session)
        # As in PDI, these wait for the first row, since an earlier step may still be filling the table.
        self.finder: KeyFinder | None = None
        self.table: LoadedTable | None = None
        self.cache: OrderedDict[Any, tuple[Any, ...]] = OrderedDict()

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        program, (firsts, groups) = self.program, _distinct(arguments, length)
        keys = [argument.take(firsts) for argument in arguments]
        if program.loads_table:
            results = self._from_table(keys, len(firsts))
        elif program.cache_size is not None:
            results = self._from_cache(keys, len(firsts))
        else:
            results = self._from_database(keys, len(firsts))
            self.lines.input += int(np.count_nonzero(results[-1].to_numpy()[groups]))
        yield pa.array(np.arange(length)), [result.take(groups) for result in results]

    def _from_database(self, keys: Sequence[pa.Array], length: int) -> list[pa.Array]:
        program, limit = self.program, 1 + self.program.counts_matches
        self.finder = self.finder or key_finder(self.database, program.query, program.arguments, program.results, limit)
        numbers, arrays = self.finder.find(keys, length)
        places = np.zeros(length, np.int64)
        places[numbers[::-1]] = np.arange(len(numbers))[::-1]
        counts = np.bincount(numbers, minlength=length)
        return [*(array.take(pa.array(places, mask=counts == 0)) for array in arrays), pa.array(counts, pa.int64())]

    def _from_cache(self, keys: Sequence[pa.Array], length: int) -> list[pa.Array]:
        """A key keeps its first answer, even if the table changes."""
        cache, kinds = self.cache, [*(holder.type for holder in self.program.results), INTEGER]
        wanted = hash_keys(self.program.arguments, keys, length)
        if missing := [at for at, key in enumerate(wanted) if key not in cache]:
            results = self._from_database([key.take(missing) for key in keys], len(missing))
            self.lines.input += int(np.count_nonzero(results[-1].to_numpy()))
            rows = zip(*(to_values(*pair) for pair in zip(results, kinds, strict=True)), strict=True)
            cache.update(zip((wanted[at] for at in missing), rows, strict=True))
        columns = zip(*(cache[key] for key in wanted), strict=True)
        while 0 < (self.program.cache_size or 0) < len(cache):
            cache.popitem(last=False)
        return [to_column(*pair) for pair in zip(columns, kinds, strict=True)]

    def _from_table(self, keys: Sequence[pa.Array], length: int) -> list[pa.Array]:
        if self.table is None:
            self.table = LoadedTable(self.database, self.program.query, self.program.arguments)
            self.lines.input += self.table.length
        places = pa.array(self.table.places_of(keys, length), pa.int64())
        return [*(column.take(places) for column in self.table.returned), places.is_valid().cast(pa.int64())]


def _distinct(columns: Sequence[pa.Array], length: int) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each group of equal rows, and each row's group."""
    firsts, groups = np.zeros(1, np.int64), np.zeros(length, np.int64)
    for column in columns:
        codes = column.dictionary_encode(null_encoding="encode").indices.to_numpy()
        _, firsts, groups = np.unique(groups * length + codes, return_index=True, return_inverse=True)
    return firsts, groups
