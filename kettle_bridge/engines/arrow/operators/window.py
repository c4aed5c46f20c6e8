from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.buffer import Buffer, deal
from kettle_bridge.engines.arrow.groups import GroupEnds, Groups
from kettle_bridge.engines.arrow.measures import for_each_row
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.functions.windows import row_number, shifted
from kettle_bridge.plan.operators import Window


@runs(Window)
def window_runner(operator: Window, live: frozenset[Column]) -> Runner[Window]:
    """The runner that holds the fewest rows."""
    used = {operator.measures[column].function for column in operator.evaluated(live)}
    if not used or (used == {row_number} and not operator.keys):
        return _Counting(operator, live)
    if used <= {row_number, shifted} and (operator.adjacent or not operator.keys):
        return _Sliding(operator, live)
    return _WholeGroups(operator, live)


class _Counting(Runner[Window]):
    seen = 0

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        numbers = pa.array(np.arange(self.seen + 1, self.seen + batch.length + 1))
        self.seen += batch.length
        yield batch.adding(dict.fromkeys(self.live & self.operator.measures.keys(), numbers))


class _Holding(Runner[Window]):
    def __init__(self, operator: Window, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        wanted = operator.evaluated(live)
        self.measures = {column: call for column, call in operator.measures.items() if column in wanted}
        self.held = Buffer(operator.reads(live)[0])

    def groups(self, rows: Batch) -> Groups:
        return Groups.by([rows[key] for key in self.operator.keys], rows.length, self.operator.adjacent)

    def measured(self, rows: Batch, groups: Groups) -> Batch:
        results = {
            column: for_each_row(column, call, groups, [rows[argument] for argument in call.arguments])  # type: ignore[index]
            for column, call in self.measures.items()
        }
        return rows.adding(results).only(self.live)


class _WholeGroups(_Holding):
    def __init__(self, operator: Window, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.ends = GroupEnds(operator.keys) if operator.adjacent else None

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        start = self.ends.last_start(batch) if self.ends else None
        if start is not None:
            self.held.add(batch.slice(0, start))
            yield from self.finish(port)
        self.held.add(batch.slice(start or 0, batch.length))

    def finish(self, port: int) -> Iterator[Batch]:
        rows = self.held.release()
        if rows.length:
            yield from deal(self.measured(rows, self.groups(rows)))


class _Sliding(_Holding):
    """Holds only the rows that wait for later ones, and before them those that they look back to."""

    def __init__(self, operator: Window, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        offsets = [call.options.get("offset", 0) for call in self.measures.values()]
        self.ahead, self.behind = max(0, *offsets), -min(-1, *offsets)
        self.given = 0  # how many of the held rows have gone out already
        self.forgotten = 0  # how many rows of the first group are no longer held

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        self.held.add(batch)
        # Where a measure reaches far, as many new rows must gather as are gone over again.
        reach = self.ahead + self.behind
        if self.held.length - self.given - self.ahead > (reach if reach > BATCH_ROWS else 0):
            yield from self._give(self.held.length - self.ahead)

    def finish(self, port: int) -> Iterator[Batch]:
        if self.held.length > self.given:
            yield from self._give(self.held.length)

    def _give(self, end: int) -> Iterator[Batch]:
        rows = self.held.release()
        groups = self.groups(rows)
        results = self.measured(rows, groups)
        before = np.where(groups.of_row == 0, self.forgotten, 0)
        for column in self.live & self.measures.keys():
            if self.measures[column].function is row_number:
                results = results.adding({column: pa.array(results[column].to_numpy() + before)})
        start, kept = self.given, max(0, end - self.behind)
        self.forgotten = int(before[kept] + kept - groups.starts[groups.of_row[kept]])
        self.given = end - kept
        self.held.add(rows.slice(kept, rows.length))
        return deal(results.slice(start, end - start))
