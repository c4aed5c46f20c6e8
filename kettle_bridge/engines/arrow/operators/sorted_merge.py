from collections.abc import Iterator

import numpy as np

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.buffer import Buffer, rebatch, rows_of
from kettle_bridge.engines.arrow.keys import ranked
from kettle_bridge.engines.arrow.operators.union import UnionRunner
from kettle_bridge.engines.arrow.runner import runs
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import SortedMerge
from kettle_bridge.values.merging import merge


@runs(SortedMerge)
class SortedMergeRunner(UnionRunner):
    """Holds a batch or two of each branch. What comes before the other branches catch up waits in a queue."""

    operator: SortedMerge

    def __init__(self, operator: SortedMerge, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.held = [Buffer(self.carried) for _ in operator.branches]
        self.turns: list[int] | None = None  # the ports that have rows left, in the order of their next rows

    def ready_rows(self) -> Iterator[Batch]:
        while self._fill() and any(held.length for held in self.held):
            yield from self._merge_held()

    def _fill(self) -> bool:
        """Says whether every branch now has enough rows at hand, or all that will ever come."""
        for held, queue in zip(self.held, self.queues, strict=True):
            while held.length <= BATCH_ROWS and queue.length:
                held.add(queue.take())
        return all(self.held[port].length > BATCH_ROWS for port in self.open_ports)

    def _merge_held(self) -> Iterator[Batch]:
        sizes = [held.length for held in self.held]
        ends = np.cumsum(sizes).tolist()
        starts = [0, *ends[:-1]]
        together = Buffer(self.carried)
        for held in self.held:
            together.add(held.release())
        rows, keys = together.release(), self.operator.keys
        ranks, _ = ranked([rows[key.column] for key in keys], [key.descending for key in keys], rows.length)
        if self.turns is None:
            self.turns = sorted((port for port, size in enumerate(sizes) if size), key=lambda port: ranks[starts[port]])
        waiting = [starts[port] for port in self.turns]
        unread = {end for port, end in enumerate(ends) if port in self.open_ports or self.queues[port].length}
        order = np.fromiter(merge(ranks.data, waiting, set(ends), unread), np.int64)
        self.turns = np.searchsorted(ends, waiting, side="right").tolist()
        for port, row in zip(self.turns, waiting, strict=True):
            self.held[port].add(rows.slice(row, ends[port] - row))
        return rebatch(rows_of(rows, order))
