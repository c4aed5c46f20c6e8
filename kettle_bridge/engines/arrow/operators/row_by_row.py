from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.evaluate import evaluate
from kettle_bridge.engines.arrow.runner import Runner, runs
from kettle_bridge.errors.masking import shortened, shown
from kettle_bridge.plan.expressions import Column, columns_in
from kettle_bridge.plan.operators import Compute, Explode, Filter

_LONGEST_VALUE_SHOWN = 80


@runs(Compute)
class ComputeRunner(Runner[Compute]):
    def __init__(self, operator: Compute, live: frozenset[Column]) -> None:
        super().__init__(operator, live)
        self.matters = bool(operator.evaluated(live))

    def push(self, port: int, batch: Batch) -> Iterable[Batch]:
        if not self.matters:
            return (batch,)
        operator = self.operator
        values, errors = evaluate(operator.expression, batch)
        added = {operator.column: values}
        if operator.problem:
            added[operator.problem] = pa.scalar(None, pa.string()) if errors is None else errors
        elif errors is not None:
            raise operator.origin.error(self._explain(batch, errors))
        return (batch.adding(added),)

    def _explain(self, batch: Batch, errors: pa.Array) -> str:
        row = pc.index(errors.is_valid(), True).as_py()
        label = self.operator.column.label
        message = (f"field '{label}': " if label else "") + " ".join(errors[row].as_py().split())
        read = [
            f"{column.label} = {_shown(batch[column].slice(row, 1))}"
            for column in columns_in(self.operator.expression)
            if column.label
        ]
        return f"{message} ({', '.join(read)})" if read else message


def _shown(value: pa.Array) -> str:
    # Python's datetime stops at year 9999.
    plain = (value.cast(pa.string()) if pa.types.is_timestamp(value.type) else value)[0].as_py()
    if isinstance(plain, str):
        return shown(plain, _LONGEST_VALUE_SHOWN)
    return "null" if plain is None else shortened(repr(plain), _LONGEST_VALUE_SHOWN)


@runs(Filter)
class FilterRunner(Runner[Filter]):
    def push(self, port: int, batch: Batch) -> Iterable[Batch]:
        mask = batch[self.operator.condition]
        mask = mask.fill_null(False) if mask.null_count else mask
        return (batch.only(self.live).filter(mask if self.operator.keep else pc.invert(mask)),)


@runs(Explode)
class ExplodeRunner(Runner[Explode]):
    def push(self, port: int, batch: Batch) -> Iterator[Batch]:
        operator = self.operator
        over = batch[operator.over]
        sizes = (over.value_lengths() if operator.element else over).fill_null(0).to_numpy().clip(min=0)
        ends = np.cumsum(sizes, dtype=np.int64)
        elements = over.flatten() if operator.element else None
        kept = batch.only(self.live)
        for start in range(0, ends[-1], BATCH_ROWS):
            made = np.arange(start, min(start + BATCH_ROWS, ends[-1]))
            first, last = np.searchsorted(ends, made[[0, -1]], side="right")
            counts = np.diff(ends[first:last], prepend=start, append=made[-1] + 1)
            parents = np.repeat(np.arange(first, last + 1), counts)
            added = {operator.index: pa.array(made - (ends[parents] - sizes[parents]))}
            if operator.element and elements is not None:
                added[operator.element] = elements.slice(start, len(made))
            yield kept.take(pa.array(parents)).adding(added)
