"""A stable sort of any number of rows: in memory while they fit, else by merging sorted runs on disk."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.buffer import MOST_BYTES, Buffer, joined, rebatch, rows_of
from kettle_bridge.engines.arrow.keys import is_mostly_distinct, sorted_rows
from kettle_bridge.engines.arrow.memory import Memory, Spilled, SpillFile
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import SortKey
from kettle_bridge.values.types import INTEGER

MOST_RUNS_MERGED = 96  # one round of merging then sorts about fifteen times the memory limit

Run = deque[Spilled]


class Sorter:
    def __init__(self, keys: Sequence[SortKey], columns: Collection[Column], memory: Memory) -> None:
        """The sorted rows have `columns`, which need not include the keys."""
        self._keys, self._wanted, self._memory = keys, frozenset(columns), memory
        self._columns = self._wanted.union(key.column for key in keys)
        self._buffer = Buffer(self._columns)
        self._runs: list[Run] = []
        self._file: SpillFile = memory.spill_file(self._columns)

    def add(self, batch: Batch) -> None:
        self._buffer.add(batch)
        # Each row also takes a rank and a place in the order.
        if self._memory.must_spill(self, self._buffer.nbytes + 8 * self._buffer.length):
            self._spill()

    def sorted(self) -> Iterator[Batch]:
        if self._runs:
            self._spill()
            while len(self._runs) > MOST_RUNS_MERGED:
                runs, starts = self._runs, range(0, len(self._runs), MOST_RUNS_MERGED)
                self._runs = [self._write(self._merge(runs[at : at + MOST_RUNS_MERGED])) for at in starts]
            yield from (batch.only(self._wanted) for batch in self._merge(self._runs))
        else:
            yield from self._sort_buffer(self._wanted)
        self._memory.release(self)
        self._file.close()

    def _order(self, rows: Batch) -> np.ndarray:
        keys = self._keys
        return sorted_rows([rows[key.column] for key in keys], [key.descending for key in keys], rows.length)

    def _sort_buffer(self, columns: Collection[Column]) -> Iterator[Batch]:
        rows = self._buffer.release(_compacted)
        if rows.length:
            order = self._order(rows)
            rows = rows.only(columns)
            yield from _in_batches(rows, order)

    def _spill(self) -> None:
        if self._buffer.length:
            self._runs.append(self._write(self._sort_buffer(self._columns)))
        self._memory.release(self)

    def _write(self, batches: Iterable[Batch]) -> Run:
        """In pieces so small that a merge can hold two of every run."""
        run: Run = deque()
        for batch in batches:
            pieces = 1 + batch.nbytes * 4 * MOST_RUNS_MERGED // max(1, self._memory.budget)
            size = -(-batch.length // pieces)
            run += (self._file.write(batch.slice(start, size)) for start in range(0, batch.length, size))
        return run

    def _merge(self, runs: list[Run]) -> Iterator[Batch]:
        """Each round sorts the runs' loaded rows, and gives those that no row still on disk can come before."""
        loaded = {at: self._file.read(run.popleft()) for at, run in enumerate(runs)}
        while loaded:
            ends = self._joined(end for rows in loaded.values() for end in (rows.slice(0, 1), _last(rows)))
            places = _places(self._order(ends.only([key.column for key in self._keys]))).reshape(-1, 2)
            bound = min((last for at, (_, last) in zip(loaded, places, strict=True) if runs[at]), default=places.size)
            # Leaving out the runs that start later keeps rows that came in order from being sorted again and again.
            taking = {at: last for at, (first, last) in zip(loaded, places, strict=True) if first <= bound}
            rows = self._joined(loaded[at] for at in taking)
            order, stops = self._order(rows), np.cumsum([loaded[at].length for at in taking])
            for stop, last in zip(stops, taking.values(), strict=True):
                if last == bound:
                    order = order[: int(np.flatnonzero(order == stop - 1)[0]) + 1]
            yield from _in_batches(rows, order)
            given = np.bincount(np.searchsorted(stops, order, side="right"), minlength=len(stops))
            for at, count in zip(taking, given.tolist(), strict=True):
                rest = loaded[at] = loaded[at].slice(count, loaded[at].length)
                if runs[at] and rest.length < runs[at][0].length:
                    loaded[at] = self._joined([rest, self._file.read(runs[at].popleft())])
                elif not rest.length:
                    del loaded[at]

    def _joined(self, batches: Iterable[Batch]) -> Batch:
        buffer = Buffer(self._columns)
        for batch in batches:
            buffer.add(batch)
        return buffer.release()


class GroupSorter:
    """For groups that do not fit in memory: brings each group's rows together, and later puts results back in order."""

    def __init__(self, keys: Sequence[Column], columns: Collection[Column], memory: Memory) -> None:
        self.arrival = Column(INTEGER, "arrival")
        self._memory, self._seen = memory, 0
        self._by_keys = Sorter([SortKey(key) for key in keys], {*columns, self.arrival}, memory)

    def add(self, rows: Batch) -> None:
        for batch in rebatch(rows):
            self._by_keys.add(batch.adding({self.arrival: pa.array(np.arange(batch.length) + self._seen)}))
            self._seen += batch.length

    def grouped(self) -> Iterator[Batch]:
        """The rows with their `arrival` number, group after group."""
        return self._by_keys.sorted()

    def by_arrival(self, results: Iterable[Batch], columns: Collection[Column]) -> Iterator[Batch]:
        sorter = Sorter([SortKey(self.arrival)], columns, self._memory)
        for batch in results:
            sorter.add(batch)
        yield from sorter.sorted()


def _in_batches(rows: Batch, order: np.ndarray) -> Iterator[Batch]:
    """Gathering rows from all over memory is slow, so each core gathers a batch."""
    parts, cores = [order[start : start + BATCH_ROWS] for start in range(0, len(order), BATCH_ROWS)], pa.cpu_count()
    with ThreadPoolExecutor(cores, "kettle-bridge") as pool:
        for at in range(0, len(parts), cores):
            for batches in pool.map(lambda part: list(rebatch(rows_of(rows, part))), parts[at : at + cores]):
                yield from batches


def _last(rows: Batch) -> Batch:
    return rows.slice(rows.length - 1, 1)


def _places(order: np.ndarray) -> np.ndarray:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def _compacted(pieces: Sequence[pa.Array]) -> pa.Array:
    """Text that repeats becomes a dictionary, which is smaller, and far quicker to rank and to reorder."""
    column = pa.chunked_array(pieces)
    if column.type != pa.string() or len(column) <= BATCH_ROWS or is_mostly_distinct(column, share=0.8):
        return joined(pieces)
    if (pc.max(pc.binary_length(column)).as_py() or 0) * BATCH_ROWS > MOST_BYTES:
        return joined(pieces)
    encoded = (column.cast(pa.large_string()) if column.nbytes > MOST_BYTES else column).dictionary_encode()
    indices = pa.concat_arrays([chunk.indices for chunk in encoded.chunks])
    return pa.DictionaryArray.from_arrays(indices, encoded.chunks[-1].dictionary, safe=False)
