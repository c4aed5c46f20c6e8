from collections.abc import Iterable, Iterator

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.held import Held, deal, rows_of
from kettle_bridge.engines.arrow.keys import ranked, stable_order
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Sort


@runs(Sort)
class SortRunner(Runner[Sort]):
    def __init__(self, operator: Sort, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.held = Held(self.live.union(operator.controls()))

    def push(self, port: int, batch: Batch) -> Iterable[Batch]:
        self.held.add(batch)
        return ()

    def finish(self, port: int) -> Iterator[Batch]:
        rows, keys = self.held.release(), self.operator.keys
        if not rows.length:
            return
        order = stable_order(*ranked([rows[key.column] for key in keys], [key.descending for key in keys], rows.length))
        rows = rows.only(self.live)
        for start in range(0, rows.length, BATCH_ROWS):
            yield from deal(rows_of(rows, order[start : start + BATCH_ROWS]))
