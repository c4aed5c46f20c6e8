from collections.abc import Iterator

import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Batch, concatenate
from kettle_bridge.engines.arrow.batch_queue import BatchQueue
from kettle_bridge.engines.arrow.memory import Memory
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.engines.arrow.sorter import Sorter
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import SortKey, Union
from kettle_bridge.plan.session import Session


@runs(Union)
class UnionRunner(Runner[Union]):
    def __init__(self, operator: Union, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.carried = self.live.union(operator.controls())
        self.open_ports = set(range(len(operator.branches)))
        self.waiting_ports = tuple(range(1, len(operator.branches)))

    def open(self, session: Session) -> None:
        self.memory = Memory.of(session)
        self.queues = [BatchQueue(self.carried, self.memory) for _ in self.operator.branches]

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        columns = {column: batch.columns[self.operator.source_of(column, port)] for column in self.carried}
        self.queues[port].add(Batch(columns, batch.length))
        return self.ready_rows()

    def finish(self, port: int) -> Iterator[Batch]:
        self.open_ports.remove(port)
        return self.ready_rows()

    def ready_rows(self) -> Iterator[Batch]:
        if self.operator.fork:
            return
        for port, queue in enumerate(self.queues):
            yield from queue.drain()
            if port in self.open_ports:
                return

    def rejoin(self) -> Iterator[Batch]:
        """Called once a batch of the fork has been down every branch."""
        assert self.operator.fork
        waiting = (batch for queue in self.queues for batch in queue.drain())
        if any(queue.has_spilled for queue in self.queues):
            sorter = Sorter([SortKey(self.operator.fork.position)], self.carried, self.memory)
            for batch in waiting:
                sorter.add(batch)
            yield from sorter.sorted()
            return
        batches = list(waiting)
        if len(batches) > 1:
            merged = concatenate(batches, self.carried)
            batches = [merged.take(pc.sort_indices(merged[self.operator.fork.position]))]
        yield from batches
