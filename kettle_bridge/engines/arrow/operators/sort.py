from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.buffer import MOST_BYTES, Buffer, deal, joined, rows_of
from kettle_bridge.engines.arrow.keys import is_mostly_distinct, ranked, stable_order
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Sort


@runs(Sort)
class SortRunner(Runner[Sort]):
    def __init__(self, operator: Sort, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.held = Buffer(self.live.union(operator.controls()))

    def push(self, port: int, batch: Batch) -> Iterable[Batch]:
        self.held.add(batch)
        return ()

    def finish(self, port: int) -> Iterator[Batch]:
        rows, keys = self.held.release(_compacted), self.operator.keys
        if not rows.length:
            return
        order = stable_order(*ranked([rows[key.column] for key in keys], [key.descending for key in keys], rows.length))
        rows = rows.only(self.live)
        for start in range(0, rows.length, BATCH_ROWS):
            yield from deal(rows_of(rows, order[start : start + BATCH_ROWS]))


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
