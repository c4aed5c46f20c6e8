from collections.abc import Iterable, Iterator

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.engines.arrow.memory import Memory
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.engines.arrow.sorter import Sorter
from kettle_bridge.plan.operators import Sort
from kettle_bridge.plan.session import Session


@runs(Sort)
class SortRunner(Runner[Sort]):
    def open(self, session: Session) -> None:
        self.sorter = Sorter(self.operator.keys, self.live, Memory.of(session))

    def push(self, port: int, batch: Batch) -> Iterable[Batch]:
        self.sorter.add(batch)
        return ()

    def finish(self, port: int) -> Iterator[Batch]:
        return self.sorter.sorted()
