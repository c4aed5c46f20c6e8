"""Runs a part of the plan on the Arrow engine, in the executors' Python workers."""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import reduce
from operator import add
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.bundle import Bundle
from kettle_bridge.engines.spark.context import BuildContext
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.schemas import arrow_type
from kettle_bridge.engines.spark.segments import Live, is_repeatable, reattach
from kettle_bridge.engines.spark.worker import UNTAGGED, Counts, PartitionTask, PlanRun, Run, TaskReport
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Explode, External, Operator, SortKey, Source, Union
from kettle_bridge.plan.plan import Plan, StepEnds, upstream_of
from kettle_bridge.plan.programs import Program
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import STRING, storage_type

# Rows, and those of their columns that a run takes.
Feed = tuple[Rows, Sequence[Column]]

_ANY_FIELD = FieldHolder("", STRING)


@dataclass
class Tally:
    """What a run has counted so far."""

    session: Session  # it gets the tasks' line counts and result files
    rows: dict[Operator, int] = field(default_factory=dict)


class SubPlan:
    """Some operators as a plan of their own, whose inputs and outputs are named by their positions."""

    def __init__(
        self,
        inputs: Mapping[Operator, Rows],
        operators: Sequence[Operator],
        exits: Live,
        programs: Mapping[Operator, Program] | None = None,
        drops_order: bool = False,
    ) -> None:
        origin = (*inputs, *operators)[0].origin
        self.operators, self._feeders = operators, tuple(inputs)
        self.inputs = {str(at): rows for at, rows in enumerate(inputs.values())}
        sources = [Source(origin, name, rows.columns) for name, rows in self.inputs.items()]
        self._counterpart: dict[Operator, Operator] = dict(zip(inputs, sources, strict=True))
        copies = reattach(operators, self._counterpart, programs)
        self.order: tuple[SortKey, ...] = ()
        if not drops_order:
            self.order = tuple(key for rows in inputs.values() for key in rows.order)
        ordering = [key.column for key in self.order]
        self.outputs = {str(at): tuple(dict.fromkeys([*live, *ordering])) for at, live in enumerate(exits.values())}
        streams = {
            name: Stream(self._counterpart[exit], tuple(Field(_ANY_FIELD, column) for column in columns), origin)
            for exit, (name, columns) in zip(exits, self.outputs.items(), strict=True)
        }
        ends = {str(at): StepEnds((), (copy,)) for at, copy in enumerate(self._counterpart.values())}
        self.plan = Plan((*sources, *copies), streams, (), ends)

    def run(self, context: BuildContext) -> PlanRun:
        return PlanRun(replace(self.plan, memory_limit=context.memory_limit))

    def follows_database(self) -> bool:
        earlier = upstream_of(self._feeders)
        return any(resource.connection for each in earlier for resource in getattr(each, "resources", ()))

    def rows_counted(self, counts: Counts) -> dict[Operator, int]:
        return {each: counts.get(str(at), StepCounts()).written for at, each in enumerate(self._counterpart)}


def run_on_executors(context: BuildContext, part: SubPlan, tally: Tally | None, whole: bool = False) -> list[Rows]:
    """On each partition as it is, or on the `whole` input at once."""
    counts: Counts | None = None if tally is None else {}
    inputs = {name: (rows, rows.columns) for name, rows in part.inputs.items()}
    is_stable = all(map(is_repeatable, part.operators))
    run, session = part.run(context), tally.session if tally else None
    # Without a tally the earlier stages have not run yet, so their Dates may have lost microseconds.
    lost = session.lost_microseconds if session else part.follows_database()
    results = map_partitions(context, run, inputs, part.outputs, whole, is_stable, counts, session, lost)
    if tally and counts is not None:
        tally.rows |= part.rows_counted(counts)
    ordered = [replace(rows, order=part.order) for rows in results.values()]
    multiplies = any(
        isinstance(each, (Explode, Union)) or (isinstance(each, External) and not each.keeps_rows)
        for each in part.operators
    )
    return [rows.with_ordinal() if part.order and multiplies else rows for rows in ordered]


def map_partitions(
    context: BuildContext,
    run: Run,
    inputs: Mapping[str, Feed],
    outputs: Mapping[str, Sequence[Column]],
    whole: bool,
    is_stable: bool,
    counts: Counts | None,
    session: Session | None = None,
    lost_microseconds: bool = False,
) -> dict[str, Rows]:
    """The outputs' rows, which have no columns for their order."""
    layout = context.layout
    tagged_in = whole or not all(columns for _, columns in inputs.values())
    tagged_out = len(outputs) > 1 or counts is not None or not all(outputs.values())
    fields = {
        name: [T.StructField(f"o{tag}_{at}", layout.type(column)) for at, column in enumerate(columns)]
        for tag, (name, columns) in enumerate(outputs.items())
    }
    task = PartitionTask(
        run,
        {name: engine_schema(columns) for name, (_, columns) in inputs.items()},
        {name: pa.schema((each.name, arrow_type(each.dataType)) for each in own) for name, own in fields.items()},
        tagged_in,
        tagged_out,
        counts is not None,
        context.secrets,
        lost_microseconds,
    )
    schema = [T.StructField("tag", T.IntegerType())] * tagged_out + [each for own in fields.values() for each in own]
    schema += [T.StructField("report", T.BinaryType())] * (counts is not None)
    if whole:
        frame, is_sorted = _in_one_partition(context, list(inputs.values())), True
    else:
        ((rows, columns),) = inputs.values()
        frame, is_sorted = rows.frame.selectExpr(["0 AS tag"] * tagged_in + layout.names(columns)), rows.is_sorted
        is_stable &= rows.stable
    result = Rows(context, map_in_arrow(context, frame, task, T.StructType(schema)), (), (), is_sorted, is_stable)
    if counts is not None or (len(outputs) > 1 and not context.streaming):
        result = result.checkpoint()
    if counts is not None:
        _add_up(result.frame, counts, session)
    parts = {}
    for tag, (name, columns) in enumerate(outputs.items()):
        own = result.frame.where(f"tag = {tag}") if tagged_out else result.frame
        named = [f"{each.name} AS {layout.name(column)}" for each, column in zip(fields[name], columns, strict=True)]
        parts[name] = replace(result, frame=own.selectExpr(named), columns=tuple(columns))
    return parts


def engine_schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema(("", storage_type(each.type)) for each in columns)


def map_in_arrow(context: BuildContext, frame: DataFrame, task: Any, schema: T.StructType | str) -> DataFrame:
    """`mapInArrow`, with this library sent along."""
    bundled: Any = Bundle(task, context.needs)

    def kettle(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return bundled(batches)

    return frame.mapInArrow(kettle, schema)  # type: ignore[arg-type]


def _in_one_partition(context: BuildContext, inputs: list[Feed]) -> DataFrame:
    """One tagged partition with each input in turn, in order."""
    # Spark starts no worker for a partition without rows, yet a step can give rows for none.
    frames = [context.spark.range(0, 1, 1, 1).selectExpr(f"{UNTAGGED} AS tag")]
    passed, order = ["tag"], [F.col("tag")]
    for tag, (unordered, columns) in enumerate(inputs):
        rows = unordered.ready_for_shuffle()
        values = {f"i{tag}_{at}": name for at, name in enumerate(context.layout.names(columns))}
        passed += values
        for at, (term, descending) in enumerate(rows.sort_terms(rows.order)):
            values[f"k{tag}_{at}"] = term
            order.append(F.desc(f"k{tag}_{at}") if descending else F.asc(f"k{tag}_{at}"))
        frames.append(rows.frame.selectExpr(f"{tag} AS tag", *(f"{sql} AS {name}" for name, sql in values.items())))
    return union_by_name(frames).repartition(1).sortWithinPartitions(*order).select(*passed)


def union_by_name(frames: Sequence[DataFrame]) -> DataFrame:
    """The rows of all frames, with nulls in the columns that a frame lacks."""
    return reduce(lambda all, frame: all.unionByName(frame, allowMissingColumns=True), frames)


def _add_up(frame: DataFrame, counts: Counts, session: Session | None) -> None:
    """The reports are rows, so each partition's counts once, however often its task ran."""
    for (cell,) in frame.where(f"tag = {UNTAGGED}").select("report").collect():
        report: TaskReport = pickle.loads(cell)
        for name, own in report.counts.items():
            counts[name] = StepCounts(*map(add, astuple(own), astuple(counts.get(name, StepCounts()))))
        if session:
            session.lost_microseconds |= report.lost_microseconds
            for name, lines in report.lines.items():
                so_far = session.lines[name]
                so_far.input += lines.input
                so_far.output += lines.output
                so_far.updated += lines.updated
            session.result.files.update(
                {each.uri: replace(each, parent_origin=session.name) for each in report.result_files}
            )
