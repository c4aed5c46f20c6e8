from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.buffer import Buffer, rebatch, rows_of, taken
from kettle_bridge.engines.arrow.groups import GroupEnds, Groups
from kettle_bridge.engines.arrow.kernels.aggregates import PICKED_ROWS
from kettle_bridge.engines.arrow.measures import for_each_group
from kettle_bridge.engines.arrow.memory import Memory
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.engines.arrow.sorter import GroupSorter
from kettle_bridge.plan.expressions import Call, Column
from kettle_bridge.plan.functions.aggregates import count, count_rows, total
from kettle_bridge.plan.operators import Aggregate
from kettle_bridge.plan.session import Session
from kettle_bridge.values.types import INTEGER

_FEWEST_TO_CONDENSE = 4 * BATCH_ROWS


class _Measure:
    """A measure with columns of its own, so that a group's rows so far can be replaced by one that stands for them."""

    def __init__(self, column: Column, call: Call) -> None:
        self.column, self.original = column, call
        self.counts = call.function in (count, count_rows)
        self.arguments = [Column(INTEGER)] if self.counts else [Column(argument.type) for argument in call.arguments]
        self.call = (total if self.counts else call.function)(*self.arguments, **call.options)
        self.can_condense = self.call.function is total or call.function in PICKED_ROWS

    def read(self, batch: Batch) -> dict[Column, pa.Array]:
        arrays = [batch[argument] for argument in self.original.arguments if isinstance(argument, Column)]
        if self.counts:
            arrays = [arrays[0].is_valid() if arrays else pa.array(np.ones(batch.length, bool))]
        return dict(zip(self.arguments, arrays, strict=True))

    def condensed(self, rows: Batch, groups: Groups) -> dict[Column, pa.Array]:
        if self.call.function is total:
            return {self.arguments[0]: self.result(rows, groups)}
        picked = PICKED_ROWS[self.call.function](groups, *self._arrays(rows))  # type: ignore[operator]
        return {argument: taken(rows[argument], picked) for argument in self.arguments}

    def result(self, rows: Batch, groups: Groups) -> pa.Array:
        values = for_each_group(self.column, self.call, groups, self._arrays(rows))
        return values.fill_null(0) if self.counts else values

    def _arrays(self, rows: Batch) -> Sequence[pa.Array]:
        return [rows[argument].cast(pa.int64()) if self.counts else rows[argument] for argument in self.arguments]


@runs(Aggregate)
class AggregateRunner(Runner[Aggregate]):
    def __init__(self, operator: Aggregate, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        wanted = operator.evaluated(live)
        self.measures = [_Measure(column, call) for column, call in operator.measures.items() if column in wanted]
        self.passing = self.live - operator.measures.keys()
        self.held = Buffer({*self.passing, *operator.keys, *(c for each in self.measures for c in each.arguments)})
        self.ends = GroupEnds(operator.keys) if operator.adjacent else None
        self.condenses = all(measure.can_condense for measure in self.measures)
        self.most_held = _FEWEST_TO_CONDENSE
        self.sorter: GroupSorter | None = None

    def open(self, session: Session) -> None:
        self.memory = Memory.of(session)

    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        batch = batch.adding({c: array for measure in self.measures for c, array in measure.read(batch).items()})
        if self.sorter:
            self.sorter.add(batch.only(self.held.pieces))
            return
        yield from self._add(batch)
        # Hashing takes more room than sorting does.
        if not self.ends and self.operator.keys and self.memory.must_spill(self, 2 * self.held.nbytes):
            self.memory.release(self)
            self.sorter = GroupSorter(self.operator.keys, self.held.pieces, self.memory)
            self.sorter.add(self.held.release())

    def finish(self, port: int) -> Iterator[Batch]:
        if self.sorter:
            yield from self.sorter.by_arrival(self._sorted_results(self.sorter), self.live)
        else:
            yield from self._results(even_if_empty=self.operator.row_if_empty)
        self.memory.release(self)

    def _sorted_results(self, sorter: GroupSorter) -> Iterator[Batch]:
        self.ends, self.held = GroupEnds(self.operator.keys), Buffer({*self.held.pieces, sorter.arrival})
        self.passing |= {sorter.arrival}
        for batch in sorter.grouped():
            yield from self._add(batch)
        yield from self._results()

    def _add(self, batch: Batch) -> Iterator[Batch]:
        start = self.ends.last_start(batch) if self.ends else None
        if start is not None:
            self.held.add(batch.slice(0, start))
            yield from self._results()
            batch = batch.slice(start, batch.length)
        self.held.add(batch)
        if self.condenses and self.held.length >= self.most_held:
            self._condense()

    def _condense(self) -> None:
        rows = self.held.release()
        groups = self._groups(rows)
        condensed = self._one_row_each(rows.only({*self.passing, *self.operator.keys}), groups)
        for measure in self.measures:
            condensed = condensed.adding(measure.condensed(rows, groups))
        self.held.add(condensed)
        self.most_held = max(_FEWEST_TO_CONDENSE, 4 * groups.count)

    def _results(self, even_if_empty: bool = False) -> Iterator[Batch]:
        rows = self.held.release()
        if rows.length or even_if_empty:
            groups = self._groups(rows) if rows.length else Groups(np.zeros(0, np.int64), 1, adjacent=True)
            results = {measure.column: measure.result(rows, groups) for measure in self.measures}
            yield from rebatch(self._one_row_each(rows.only(self.passing), groups).adding(results))

    def _groups(self, rows: Batch) -> Groups:
        return Groups.by([rows[key] for key in self.operator.keys], rows.length, bool(self.ends))

    def _one_row_each(self, rows: Batch, groups: Groups) -> Batch:
        picked = rows_of(rows, groups.last_rows() if self.operator.last_row else groups.first_rows())
        if self.sorter and self.operator.last_row:  # A group keeps the place of its first row.
            return picked.adding(rows_of(rows.only([self.sorter.arrival]), groups.first_rows()).columns)
        return picked
