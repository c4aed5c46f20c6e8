from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.batch_queue import BatchQueue
from kettle_bridge.engines.arrow.buffer import Buffer, rebatch
from kettle_bridge.engines.arrow.groups import GroupEnds, Groups
from kettle_bridge.engines.arrow.measures import for_each_row
from kettle_bridge.engines.arrow.memory import Memory
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.engines.arrow.sorter import GroupSorter
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.functions.windows import row_number, shifted
from kettle_bridge.plan.operators import Window
from kettle_bridge.plan.session import Session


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
        self.adjacent = operator.adjacent

    def groups(self, rows: Batch) -> Groups:
        return Groups.by([rows[key] for key in self.operator.keys], rows.length, self.adjacent)

    def measured(self, rows: Batch, groups: Groups) -> Batch:
        results = {
            column: for_each_row(column, call, groups, [rows[argument] for argument in call.arguments])  # type: ignore[index]
            for column, call in self.measures.items()
        }
        return rows.adding(results)


class _WholeGroups(_Holding):
    """Holds the keys and arguments of a group until it ends. The other columns wait in a queue."""

    def open(self, session: Session) -> None:
        operator = self.operator
        self.memory = Memory.of(session)
        self.results = self.live & self.measures.keys()
        self.waiting = BatchQueue(self.live - self.results, self.memory)
        self.held = Buffer(operator.reads(self.results)[0])
        self.ends = GroupEnds(operator.keys) if operator.adjacent else None
        self.sorter: GroupSorter | None = None

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        self.waiting.add(batch)
        if self.sorter:
            self.sorter.add(batch.only(self.held.pieces))
            return
        yield from self._beside_their_rows(self._add(batch))
        if not self.ends and self.operator.keys and self.memory.must_spill(self, 2 * self.held.nbytes):
            self.memory.release(self)
            self.sorter = GroupSorter(self.operator.keys, self.held.pieces, self.memory)
            self.sorter.add(self.held.release())

    def finish(self, port: int) -> Iterator[Batch]:
        sorter = self.sorter
        results = sorter.by_arrival(self._sorted_results(sorter), self.results) if sorter else self._results()
        yield from self._beside_their_rows(results)
        self.memory.release(self)

    def _sorted_results(self, sorter: GroupSorter) -> Iterator[Batch]:
        self.ends, self.held = GroupEnds(self.operator.keys), Buffer({*self.held.pieces, sorter.arrival})
        self.adjacent = True
        for batch in sorter.grouped():
            yield from self._add(batch)
        yield from self._results()

    def _add(self, batch: Batch) -> Iterator[Batch]:
        start = self.ends.last_start(batch) if self.ends else None
        if start is not None:
            self.held.add(batch.slice(0, start))
            yield from self._results()
        self.held.add(batch.slice(start or 0, batch.length))

    def _results(self) -> Iterator[Batch]:
        rows = self.held.release()
        if rows.length:
            kept = {*self.results, *([self.sorter.arrival] if self.sorter else [])}
            yield from rebatch(self.measured(rows, self.groups(rows)).only(kept))

    def _beside_their_rows(self, results: Iterable[Batch]) -> Iterator[Batch]:
        for batch in results:
            start = 0
            while start < batch.length:
                rows = self.waiting.take(batch.length - start)
                yield rows.adding(batch.slice(start, rows.length).columns)
                start += rows.length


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
        results = self.measured(rows, groups).only(self.live)
        before = np.where(groups.of_row == 0, self.forgotten, 0)
        for column in self.live & self.measures.keys():
            if self.measures[column].function is row_number:
                results = results.adding({column: pa.array(results[column].to_numpy() + before)})
        start, kept = self.given, max(0, end - self.behind)
        self.forgotten = int(before[kept] + kept - groups.starts[groups.of_row[kept]])
        self.given = end - kept
        self.held.add(rows.slice(kept, rows.length))
        return rebatch(results.slice(start, end - start))
