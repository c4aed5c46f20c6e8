"""Shares a batch among the cores for a chain of row-by-row operators. Arrow's kernels run outside Python's lock."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa

from kettle_bridge.engines.arrow.batch import Batch, concatenate
from kettle_bridge.engines.arrow.buffer import MOST_BYTES
from kettle_bridge.engines.arrow.runner import Runner
from kettle_bridge.errors import KettleBridgeError, RowError
from kettle_bridge.plan.expressions import Column, functions_in
from kettle_bridge.plan.operators import Compute, Filter, Operator
from kettle_bridge.plan.session import Participant

FEWEST_ROWS_PER_THREAD = 8_192

Chain = list[Operator]


class ChainResult(NamedTuple):
    batches: list[Batch]
    lengths: list[int]  # after each operator


def chains_in(operators: Sequence[Operator], has_one_use: Callable[[Operator], bool]) -> dict[Operator, Chain]:
    """The longest chains whose rows nothing else needs on the way, by their first operator."""
    by_last: dict[Operator, Chain] = {}
    for operator in filter(_is_pure, operators):
        (feeder,) = operator.inputs
        chain = by_last.pop(feeder) if feeder in by_last and has_one_use(feeder) else []
        chain.append(operator)
        by_last[operator] = chain
    return {chain[0]: chain for chain in by_last.values() if any(map(_calls_in, chain))}


def _is_pure(operator: Operator) -> bool:
    """A plugin's function has made no promise about threads."""
    return isinstance(operator, (Compute, Filter)) and all(
        called.deterministic and called.__module__.startswith("kettle_bridge.") for called in _calls_in(operator)
    )


def _calls_in(operator: Operator) -> list[Any]:
    return functions_in(operator.expression) if isinstance(operator, Compute) else []


class Threads(Participant):
    """It takes as many as Arrow does, which Spark limits to a task's share through OMP_NUM_THREADS."""

    def __init__(self) -> None:
        self._count = pa.cpu_count()
        self._pool = ThreadPoolExecutor(max(1, self._count - 1), "kettle-bridge")

    def run(
        self,
        chain: Chain,
        batch: Batch,
        runners: Mapping[Operator, Runner[Any]],
        live: Mapping[Operator, frozenset[Column]],
    ) -> ChainResult | None:
        """None if the batch is too short, or fails: one thread then finds the same error on any machine."""

        def run_part(part: Batch) -> ChainResult:
            lengths = []
            for operator in chain:
                if part.length:
                    (part,) = runners[operator].push(0, part)
                    part = part.only(live[operator])
                lengths.append(part.length)
            return ChainResult([part] if part.length else [], lengths)

        count = min(self._count, batch.length // FEWEST_ROWS_PER_THREAD)
        if count < 2:
            return None
        size = -(-batch.length // count)
        first, *others = (batch.slice(start, size) for start in range(0, batch.length, size))
        later = self._pool.map(run_part, others)
        try:
            results = [run_part(first), *later]
        except (KettleBridgeError, RowError):
            return None
        lengths = [sum(each) for each in zip(*(result.lengths for result in results), strict=True)]
        parts = [part for result in results for part in result.batches]
        return ChainResult(_rejoined(parts, batch if lengths[-1] == batch.length else None), lengths)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _rejoined(parts: list[Batch], unfiltered: Batch | None) -> list[Batch]:
    """One batch again. Where no row was dropped, the columns that only passed through need no copy."""
    if len(parts) < 2 or sum(part.nbytes for part in parts) > MOST_BYTES:
        return parts
    same = unfiltered.only(parts[0].columns).columns if unfiltered else {}
    return [concatenate(parts, parts[0].columns.keys() - same.keys()).adding(same)]
