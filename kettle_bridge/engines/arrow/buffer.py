"""Rows that an operator holds back, however much text they have, and the way they become batches again."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch, Data
from kettle_bridge.engines.arrow.keys import text_contents
from kettle_bridge.plan.expressions import Column
from kettle_bridge.values.types import storage_type

# Arrow's ordinary text and binary arrays end at 2 GB.
MOST_BYTES = 2**30
_MOST_BYTES_JOINED_AT_ONCE = 2**26
_LARGE = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}
# What Booleans share a column with is their count.
_WIDER = {**_LARGE, pa.bool_(): pa.int64()}


class Buffer:
    def __init__(self, columns: Collection[Column]) -> None:
        self.pieces: dict[Column, list[pa.Array]] = {column: [] for column in columns}
        self.length = 0
        self.nbytes = 0

    def add(self, batch: Batch) -> None:
        if batch.length:
            arrays = Batch({column: batch[column] for column in self.pieces}, batch.length)
            for column, pieces in self.pieces.items():
                pieces.append(arrays[column])
            self.nbytes += arrays.nbytes
            self.length += batch.length

    def release(self, join: Callable[[Sequence[pa.Array]], pa.Array] | None = None) -> Batch:
        """All the rows, which are then no longer held. Long text comes in Arrow's large types: `rebatch` it."""
        arrays: dict[Column, Data] = {}
        # A key is often the very same arrays as its field.
        twins: dict[tuple[int, ...], list[Column]] = {}
        for column, pieces in self.pieces.items():
            twins.setdefault(tuple(map(id, pieces)) or (id(column),), []).append(column)

        def release_twins(columns: list[Column]) -> None:
            whole = (join or joined)(self.pieces[columns[0]] or [pa.array([], storage_type(columns[0].type))])
            for column in columns:
                arrays[column] = whole
                self.pieces[column].clear()

        # A column is held twice while it is joined, so large ones take turns.
        if self.length > BATCH_ROWS and self.nbytes < _MOST_BYTES_JOINED_AT_ONCE:
            with ThreadPoolExecutor(pa.cpu_count(), "kettle-bridge") as pool:
                list(pool.map(release_twins, twins.values()))
        else:
            for columns in twins.values():
                release_twins(columns)
        length, self.length, self.nbytes = self.length, 0, 0
        return Batch(arrays, length)


def joined(arrays: Sequence[pa.Array]) -> pa.Array:
    if len(arrays) == 1:
        return arrays[0]
    kinds = {array.type for array in arrays}
    if len(kinds) > 1 or (arrays[0].type in _LARGE and sum(array.nbytes for array in arrays) > MOST_BYTES):
        arrays = [array.cast(_WIDER.get(array.type, array.type)) for array in arrays]
    return pa.concat_arrays(arrays)


def taken(array: pa.Array, rows: np.ndarray, repeating: bool = False) -> pa.Array:
    """The values in these rows. A negative row gives null."""
    indices = pa.array(rows, mask=rows < 0 if len(rows) and rows.min() < 0 else None)
    if repeating and array.type in _LARGE and _bytes_of(array, rows) > MOST_BYTES:
        array = array.cast(_LARGE[array.type])
    return array.take(indices)


def rows_of(batch: Batch, rows: np.ndarray, repeating: bool = False) -> Batch:
    done: dict[int, pa.Array] = {}
    arrays = {column: batch[column] for column in batch.columns}
    for array in arrays.values():
        if id(array) not in done:
            done[id(array)] = taken(array, rows, repeating)
    return Batch({column: done[id(array)] for column, array in arrays.items()}, len(rows))


def rebatch(batch: Batch) -> Iterator[Batch]:
    """The same rows as ordinary batches."""
    if batch.length > BATCH_ROWS:
        for start in range(0, batch.length, BATCH_ROWS):
            yield from rebatch(batch.slice(start, BATCH_ROWS))
        return
    large = {
        column: data.dictionary_decode() if pa.types.is_dictionary(data.type) else data
        for column, data in batch.columns.items()
        if data.type != storage_type(column.type)
    }
    if batch.length > 1 and any(array.nbytes > MOST_BYTES for array in large.values()):
        half = batch.length // 2
        yield from rebatch(batch.slice(0, half))
        yield from rebatch(batch.slice(half, batch.length))
    else:
        # A slice keeps its parent's offsets until it is copied.
        yield batch.adding({c: pa.concat_arrays([array]).cast(storage_type(c.type)) for c, array in large.items()})


def _bytes_of(array: pa.Array, rows: np.ndarray) -> int:
    if len(array) == 0 or array.nbytes * len(rows) <= MOST_BYTES:
        return 0
    offsets, _ = text_contents(array)
    known = rows.clip(min=0)
    return int((offsets[known + 1] - offsets[known]).sum(dtype=np.int64))
