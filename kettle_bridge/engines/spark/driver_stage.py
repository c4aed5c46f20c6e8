"""Streams rows through the driver, where a write happens once whatever becomes of Spark's tasks.

The executors compute all the rows first. They then travel as compressed Arrow batches, a bounded amount at a time.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from kettle_bridge.engines.spark.context import BuildContext
from kettle_bridge.engines.spark.python_stage import Feed, SubPlan, Tally, engine_schema, map_in_arrow
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.schemas import arrow_type
from kettle_bridge.engines.spark.worker import Counts, Inputs, Pack, Unpack, packed, unpacked
from kettle_bridge.plan.expressions import Column

# What the driver holds at once, in each direction.
MOST_BYTES = 32 * 2**20

Execute = Callable[[Inputs], Iterator[tuple[str, pa.RecordBatch]]]


def run_on_driver(context: BuildContext, part: SubPlan, tally: Tally) -> list[Rows]:
    counts: Counts = {}
    run = part.run(context)
    inputs = {name: (rows, rows.columns) for name, rows in part.inputs.items()}
    try:
        results = through_driver(context, lambda batches: run(batches, counts, tally.session), inputs, part.outputs)
    finally:
        counted = part.rows_counted(counts)
        tally.rows |= {operator: counted[operator] for operator in part.operators}
    return list(results.values())


def through_driver(
    context: BuildContext, execute: Execute, inputs: Mapping[str, Feed], outputs: Mapping[str, Sequence[Column]]
) -> dict[str, Rows]:
    """The outputs are checkpointed, so reading them never runs `execute` again."""
    arriving = {}
    for name, (rows, columns) in inputs.items():
        frame = rows.sort_globally().frame.selectExpr(context.layout.names(columns) or ["0"])
        arriving[name] = batches_of(context, frame, engine_schema(columns))
    uploads = {name: _Upload(context, tuple(columns)) for name, columns in outputs.items()}
    results = execute(arriving)
    try:
        for name, batch in results:
            uploads[name].add(batch)
    finally:
        results.close()  # type: ignore[attr-defined]
    return {name: upload.rows() for name, upload in uploads.items()}


def batches_of(context: BuildContext, frame: DataFrame, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """The frame's rows, in order. They are all computed before this returns."""
    frame = map_in_arrow(context, frame, Pack(schema), "batch binary")
    frame = context.checkpoint(frame.selectExpr("batch", "monotonically_increasing_id() AS id"))
    sizes = [size for _, size in frame.groupBy(F.expr("shiftright(id, 33)")).agg(F.sum(F.length("batch"))).collect()]
    if max(sizes, default=0) > MOST_BYTES:
        frame = frame.repartitionByRange(-(-sum(sizes) // MOST_BYTES), "id").sortWithinPartitions("id")
    return _download(frame.select("batch"), schema)


def _download(frame: DataFrame, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for (batch,) in frame.toLocalIterator():  # it fetches one partition at a time
        yield unpacked(batch, schema)


@dataclass
class _Upload:
    """Hands one output's batches back to Spark, whenever enough have gathered."""

    context: BuildContext
    columns: tuple[Column, ...]
    waiting: list[tuple[bytes]] = field(default_factory=list)
    size: int = 0
    frames: list[DataFrame] = field(default_factory=list)

    def add(self, batch: pa.RecordBatch) -> None:
        self.waiting.append((packed(batch),))
        self.size += len(self.waiting[-1][0])
        if self.size >= MOST_BYTES:
            self._send()

    def rows(self) -> Rows:
        if self.waiting or not self.frames:
            self._send()
        frames, layout = self.frames, self.context.layout
        while len(frames) > 1:  # in pairs, since each union takes time for all that it holds
            frames = [
                frames[at].union(frames[at + 1]) if frames[at + 1 : at + 2] else frames[at]
                for at in range(0, len(frames), 2)
            ]
        fields = [T.StructField(layout.name(column), layout.type(column)) for column in self.columns]
        schema = pa.schema((each.name, arrow_type(each.dataType)) for each in fields)
        frame = map_in_arrow(
            self.context, frames[0], Unpack(schema), T.StructType(fields or [T.StructField("none", T.BooleanType())])
        )
        return Rows(self.context, frame.select(layout.names(self.columns)), self.columns)

    def _send(self) -> None:
        self.frames.append(self.context.checkpoint(self.context.spark.createDataFrame(self.waiting, "batch binary")))
        self.waiting, self.size = [], 0
