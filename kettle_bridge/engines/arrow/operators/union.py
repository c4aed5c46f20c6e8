from collections import deque
from collections.abc import Iterator

import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Batch, concatenate
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Union


@runs(Union)
class UnionRunner(Runner[Union]):
    def __init__(self, operator: Union, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.carried = self.live.union(operator.controls())
        self.held: list[deque[Batch]] = [deque() for _ in operator.branches]
        self.open_ports = set(range(len(operator.branches)))
        self.waiting_ports = tuple(range(1, len(operator.branches)))

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        columns = {column: batch.columns[self.operator.source_of(column, port)] for column in self.carried}
        self.held[port].append(Batch(columns, batch.length))
        return self._those_in_turn()

    def finish(self, port: int) -> Iterator[Batch]:
        self.open_ports.remove(port)
        return self._those_in_turn()

    def _those_in_turn(self) -> Iterator[Batch]:
        if self.operator.fork:
            return
        for port, batches in enumerate(self.held):
            while batches:
                yield batches.popleft()
            if port in self.open_ports:
                return

    def rejoin(self) -> Iterator[Batch]:
        """Called once a batch of the fork has been down every branch."""
        assert self.operator.fork
        batches = [batch for held in self.held for batch in held]
        for held in self.held:
            held.clear()
        if len(batches) > 1:
            merged = concatenate(batches, self.carried)
            batches = [merged.take(pc.sort_indices(merged[self.operator.fork.position]))]
        yield from batches
