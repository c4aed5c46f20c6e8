"""Pushes batches through a plan, depth first, so that a row-by-row plan holds one batch at a time."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.engines.arrow import operators  # noqa: F401  (registers the runners)
from kettle_bridge.engines.arrow.batch import BATCH_ROWS, Batch
from kettle_bridge.engines.arrow.memory import Memory
from kettle_bridge.engines.arrow.parallel import Threads, chains_in
from kettle_bridge.engines.arrow.runner import Runner, runner_for
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.plan.operators import Operator, Scan, Source, Union, Values
from kettle_bridge.plan.plan import Plan, liveness, upstream_of
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.values.types import to_column

# A task gives output batches, and further tasks that must be done before it goes on.
Task = Generator[Any, None, None]


def execute(
    plan: Plan,
    inputs: Mapping[str, Iterable[pa.RecordBatch]],
    counts: dict[str, StepCounts] | None = None,
    session: Session | None = None,
) -> Iterator[tuple[str, pa.RecordBatch]]:
    """Input batches match the columns of their `Source` by position.

    Without a `session`, what the plan writes is committed after the last batch has been taken, or else not at all.
    """
    with nullcontext(session) if session else Session() as session:
        execution = _Execution(plan, session)
        session.step_counts = execution.counts
        # A stack of our own, since a plan can be deeper than Python's.
        tasks: list[Task] = [execution.read_all(inputs)]
        try:
            while tasks:
                item = next(tasks[-1], None)
                if item is None:
                    tasks.pop()
                elif isinstance(item, tuple):
                    yield item
                else:
                    tasks.append(item)
        finally:
            for task in reversed(tasks):
                task.close()
            if counts is not None:
                counts.update(execution.counts())


class _Execution:
    def __init__(self, plan: Plan, session: Session) -> None:
        self.plan, self.session = plan, session
        self.live = liveness(plan)
        self.rows: Counter[Operator] = Counter()
        self.open_ports = {operator: len(operator.inputs) for operator in plan.operators}
        self.runners: dict[Operator, Runner[Any]] = {}
        self.readers: dict[Operator, list[tuple[Operator, int]]] = defaultdict(list)
        self.rejoins: dict[Operator, list[Union]] = defaultdict(list)
        self.outputs: dict[Operator, list[tuple[str, Stream]]] = defaultdict(list)
        for operator in plan.operators:
            for port, feeder in enumerate(operator.inputs):
                self.readers[feeder].append((operator, port))
            if operator.inputs:
                self.runners[operator] = runner_for(operator, self.live[operator])
            if isinstance(operator, Union) and operator.fork:
                self.rejoins[operator.fork].append(operator)
        for name, stream in plan.outputs.items():
            self.outputs[stream.operator].append((name, stream))
        self.chains = chains_in(plan.operators, self.has_one_use)

    def has_one_use(self, operator: Operator) -> bool:
        is_numbered = operator.position in self.live[operator]
        return len(self.readers[operator]) == 1 and not (
            self.outputs[operator] or self.rejoins[operator] or is_numbered
        )

    def counts(self) -> dict[str, StepCounts]:
        return {
            name: StepCounts(
                *(sum(self.rows[end] for end in side) for side in (ends.read, ends.written, ends.rejected))
            )
            for name, ends in self.plan.steps.items()
        }

    def read_all(self, inputs: Mapping[str, Iterable[pa.RecordBatch]]) -> Task:
        Memory.of(self.session, self.plan.memory_limit)
        waits: Counter[Operator] = Counter()
        for operator, runner in self.runners.items():
            with _blaming(operator):
                runner.open(self.session)
            if runner.waiting_ports and not getattr(operator, "fork", None):
                waits.update(upstream_of(operator.inputs[port] for port in runner.waiting_ports))
        written = [resource for write in self.plan.writes for resource in write.resources]
        for scan in (each for each in self.plan.operators if isinstance(each, Scan) and written):
            with _blaming(scan):
                getattr(scan.reader, "open_before", lambda *_: None)(self.session, written)
        for leaf in sorted((o for o in self.plan.operators if not o.inputs), key=waits.__getitem__):
            if isinstance(leaf, Source):
                yield self.emit(leaf, _leaf_batches(leaf, inputs[leaf.name]))
            elif isinstance(leaf, Scan):
                yield self.emit(leaf, self.work(leaf, self.scan, leaf))
            elif isinstance(leaf, Values):
                yield self.emit(leaf, _constant_batches(leaf))
            yield self.end(leaf)

    def work(self, operator: Operator, method: Any, *arguments: Any) -> Iterator[Batch]:
        """What a runner's method gives, with the step's name on its failures."""
        with _blaming(operator):
            yield from method(*arguments)

    def scan(self, scan: Scan) -> Iterator[Batch]:
        for split in scan.reader.splits(self.session, 1):
            yield from _leaf_batches(scan, scan.reader.read(self.session, split))

    def emit(self, operator: Operator, batches: Iterable[Batch]) -> Task:
        live = self.live[operator]
        for made in batches:
            if not made.length:
                continue
            batch, start = made.only(live), self.rows[operator]
            self.rows[operator] += batch.length
            if operator.position in live:
                batch = batch.adding({operator.position: pa.array(np.arange(start, start + batch.length))})
            for name, stream in self.outputs[operator]:
                yield name, record_batch([batch[field.column] for field in stream.fields], stream.names, batch.length)
            for reader, port in self.readers[operator]:
                yield self.push(reader, port, batch)
            for union in self.rejoins[operator]:
                yield self.emit(union, self.work(union, self.runners[union].rejoin))  # type: ignore[attr-defined]

    def push(self, operator: Operator, port: int, batch: Batch) -> Task:
        if chain := self.chains.get(operator):
            with _blaming(operator):
                result = self.session.shared("threads", Threads).run(chain, batch, self.runners, self.live)
            if result:
                self.rows.update(dict(zip(chain[:-1], result.lengths, strict=False)))
                return self.emit(chain[-1], result.batches)
        return self.emit(operator, self.work(operator, self.runners[operator].push, port, batch))

    def end(self, operator: Operator) -> Task:
        for reader, port in self.readers[operator]:
            yield self.emit(reader, self.work(reader, self.runners[reader].finish, port))
            self.open_ports[reader] -= 1
            if not self.open_ports[reader]:
                yield self.end(reader)


@contextmanager
def _blaming(operator: Operator) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise operator.origin.error(str(error)) from None
    except UnsupportedError as error:
        raise operator.origin.claim(error) from None
    except MemoryError:
        raise operator.origin.error(
            "it ran out of memory. Lower memory_limit (--memory-limit), so that rows go to disk sooner, or use Spark."
        ) from None


def record_batch(arrays: list[pa.Array], names: list[str], length: int) -> pa.RecordBatch:
    """Keeps the number of rows even where there are no columns."""
    if arrays:
        return pa.RecordBatch.from_arrays(arrays, names=names)
    return pa.RecordBatch.from_arrays([pa.nulls(length)], names=[""]).select([])


def _leaf_batches(source: Source | Scan, batches: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    for batch in batches:
        whole = Batch(dict(zip(source.columns, batch.columns, strict=True)), batch.num_rows)
        for start in range(0, whole.length, BATCH_ROWS):
            yield whole.slice(start, BATCH_ROWS)


def _constant_batches(values: Values) -> Iterator[Batch]:
    size = len(values.rows)
    columns = {
        column: to_column([row[at] for row in values.rows], column.type) for at, column in enumerate(values.columns)
    }
    total = size * values.repeat
    for start in range(0, total, BATCH_ROWS):
        yield Batch(columns, size).take(pa.array(np.arange(start, min(start + BATCH_ROWS, total)) % size))
