"""What a Python worker does with one partition.

A partition is one stream of batches. To hold several inputs or outputs it is tagged: its first column says whose row
each one is, and every input or output has columns of its own after that.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.arrow.executor import execute, record_batch
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.session import LineCounts, Session
from kettle_bridge.values.results import ResultFile

Inputs = Mapping[str, Iterable[pa.RecordBatch]]
Counts = dict[str, StepCounts]
Run = Callable[[Inputs, Counts | None, Session], Iterator[tuple[str, pa.RecordBatch]]]

# The tag of a row that belongs to no input or output.
UNTAGGED = -1


@dataclass(frozen=True)
class TaskReport:
    """What a task has to tell the driver."""

    counts: Counts
    lines: Mapping[str, LineCounts]
    result_files: list[ResultFile]
    lost_microseconds: bool


@dataclass(frozen=True)
class PartitionTask:
    run: Run
    inputs: Mapping[str, pa.Schema]  # as `run` takes them
    outputs: Mapping[str, pa.Schema]  # as Spark takes them
    tagged_in: bool
    tagged_out: bool
    counting: bool  # a last row and column hold a pickled `TaskReport`
    secrets: tuple[str, ...] = field(repr=False)
    lost_microseconds: bool = False  # in an earlier stage

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        first = next((batch for batch in batches if batch.num_rows), None)
        if first is None:
            return
        counts: Counts = {}
        with plain_errors(self.secrets), Session() as session:
            session.lost_microseconds = self.lost_microseconds
            inputs = self._inputs(chain([first], batches))
            for name, batch in self.run(inputs, counts if self.counting else None, session):
                columns = conformed(batch.columns, self.outputs[name])
                yield self._leaving(name, columns, batch.num_rows, pa.nulls(batch.num_rows, pa.binary()))
        if self.counting:
            files = list(session.result.files.values())
            report = pickle.dumps(TaskReport(counts, dict(session.lines), files, session.lost_microseconds))
            yield self._leaving(None, [], 1, pa.array([report], pa.binary()))
        deque(batches, maxlen=0)  # Spark takes unread input for a fault, and would not reuse this worker.

    def _inputs(self, batches: Iterator[pa.RecordBatch]) -> Inputs:
        if not self.tagged_in:
            ((name, schema),) = self.inputs.items()
            return {name: (_batch(batch.columns, schema, batch.num_rows) for batch in batches)}
        splitter = _InputSplitter(batches, list(self.inputs.values()))
        return {name: splitter.batches_of(tag) for tag, name in enumerate(self.inputs)}

    def _leaving(self, name: str | None, own: list[pa.Array], rows: int, report: pa.Array) -> pa.RecordBatch:
        columns = own
        if self.tagged_out:
            tag = UNTAGGED if name is None else list(self.outputs).index(name)
            columns = [pa.repeat(pa.scalar(tag, pa.int32()), rows)]
            for other, schema in self.outputs.items():
                columns += own if other == name else [pa.nulls(rows, kind) for kind in schema.types]
            columns += [report] if self.counting else []
        names = ["tag"] * self.tagged_out + [label for schema in self.outputs.values() for label in schema.names]
        return record_batch(columns, names + ["report"] * self.counting, rows)


class _InputSplitter:
    """Splits rows that are sorted by their tag into the inputs. Those not yet asked for wait in memory."""

    def __init__(self, batches: Iterator[pa.RecordBatch], schemas: list[pa.Schema]) -> None:
        self.batches, self.schemas = batches, schemas
        self.waiting: list[deque[pa.RecordBatch]] = [deque() for _ in schemas]
        self.reached = UNTAGGED

    def batches_of(self, tag: int) -> Iterator[pa.RecordBatch]:
        while self.waiting[tag] or self.reached <= tag:
            if self.waiting[tag]:
                yield self.waiting[tag].popleft()
            else:
                self._route(next(self.batches, None))

    def _route(self, batch: pa.RecordBatch | None) -> None:
        if batch is None:
            self.reached = len(self.schemas)
            return
        start = 1
        for tag, schema in enumerate(self.schemas):
            mine = pc.equal(batch.column(0), tag)
            if rows := mine.true_count:
                piece = batch.slice(pc.index(mine, True).as_py(), rows)
                self.waiting[tag].append(_batch(piece.columns[start : start + len(schema)], schema, rows))
                self.reached = tag
            start += len(schema)


@dataclass(frozen=True)
class PlanRun:
    plan: Plan

    def __call__(self, inputs: Inputs, counts: Counts | None, session: Session) -> Iterator[tuple[str, pa.RecordBatch]]:
        return execute(self.plan, inputs, counts, session)


@dataclass(frozen=True)
class PdiRun:
    bound: BoundTransformation

    def __call__(self, inputs: Inputs, counts: Counts | None, session: Session) -> Iterator[tuple[str, pa.RecordBatch]]:
        return self.bound.stream({name: self._named(name, batches) for name, batches in inputs.items()}, counts)

    def _named(self, step: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        names = self.bound.input_schemas[step].names
        return (record_batch(batch.columns, names, batch.num_rows) for batch in batches)


@dataclass(frozen=True)
class WithOrdinals:
    """Passes the input's last column, its ordinal, around a run that cannot carry it.

    Row n of an output gets the ordinal of row n of the input, or the latest if there is none yet.
    """

    run: Run

    def __call__(self, inputs: Inputs, counts: Counts | None, session: Session) -> Iterator[tuple[str, pa.RecordBatch]]:
        ((step, batches),) = inputs.items()
        unused: dict[str, pa.ChunkedArray] = {}
        read: list[pa.Array] = []
        seen: dict[str, int] = {}

        def without_ordinals() -> Iterator[pa.RecordBatch]:
            for batch in batches:
                read.append(batch.columns[-1])
                yield batch.select(range(batch.num_columns - 1))

        for name, batch in self.run({step: without_ordinals()}, counts, session):
            chunks = [*(unused[name].chunks if name in unused else ()), *read[seen.get(name, 0) :]]
            ready, seen[name] = pa.chunked_array(chunks, pa.int64()), len(read)
            ordinals, unused[name] = ready[: batch.num_rows], ready[batch.num_rows :]
            latest = pa.repeat(read[-1][-1] if read else pa.scalar(0), batch.num_rows - len(ordinals))
            yield name, batch.append_column("ordinal", pa.concat_arrays([*ordinals.chunks, latest]))


@dataclass(frozen=True)
class Pack:
    """Turns each batch into one row, which holds it serialised."""

    schema: pa.Schema

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            if batch.num_rows:
                rows = _batch(batch.columns[: len(self.schema)], self.schema, batch.num_rows)
                yield pa.record_batch([pa.array([packed(rows)], pa.binary())], names=["batch"])


@dataclass(frozen=True)
class Unpack:
    """The reverse of `Pack`. Spark takes no batch without columns, so that gets one of nulls."""

    schema: pa.Schema

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for cell in batch.column(0):
                rows = unpacked(cell.as_buffer(), self.schema)
                yield rows if rows.num_columns else pa.record_batch({"none": pa.nulls(rows.num_rows, pa.bool_())})


def packed(batch: pa.RecordBatch) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


def unpacked(data: bytes | pa.Buffer, schema: pa.Schema) -> pa.RecordBatch:
    batch = pa.ipc.open_stream(pa.py_buffer(data)).read_next_batch()
    return _batch(batch.columns, schema, batch.num_rows)


def conformed(columns: Iterable[pa.Array], schema: pa.Schema) -> list[pa.Array]:
    """The same values in the types of the schema."""
    pairs = zip(columns, schema.types, strict=True)
    return [column if column.type == kind else column.cast(kind) for column, kind in pairs]


def _batch(columns: Iterable[pa.Array], schema: pa.Schema, rows: int) -> pa.RecordBatch:
    return record_batch(conformed(columns, schema), schema.names, rows)


@contextmanager
def plain_errors(secrets: tuple[str, ...]) -> Iterator[None]:
    """Spark sends back the text of a traceback; for a user's mistake, keep that short."""
    try:
        with without_secrets(secrets):
            yield
    except KettleBridgeError as error:
        raise error.with_traceback(None) from None
