"""Sends rows through a Python worker."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from kettle_bridge.engines.arrow.run import ArrowRun
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.bundle import Bundle
from kettle_bridge.engines.spark.host_conversions import reattach
from kettle_bridge.engines.spark.rows import Rows, SparkBuild
from kettle_bridge.engines.spark.schemas import arrow_type
from kettle_bridge.engines.spark.segments import is_repeatable, must_run
from kettle_bridge.engines.spark.worker import NO_ONE, Counts, Run, Stage
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Explode, External, Join, Operator, Source, Union
from kettle_bridge.plan.plan import Plan, StepEnds
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import STRING, storage_type

# Rows, and those of their columns that a run takes.
Feed = tuple[Rows, Sequence[Column]]

_ANY_FIELD = FieldHolder("", STRING)


def run_operators(
    build: SparkBuild,
    inputs: Mapping[Operator, Rows],
    operators: Sequence[Operator],
    exits: Mapping[Operator, frozenset[Column]],
    whole: bool = False,
    counted: dict[Operator, int] | None = None,
) -> dict[Operator, Rows]:
    """Run a part of the plan on the Arrow engine: on each partition as it is, or on the `whole` input at once.

    `counted` gets the number of rows of each input and operator.
    """
    origin = (*inputs, *operators)[0].origin
    sources = {entry: Source(origin, str(at), rows.columns) for at, (entry, rows) in enumerate(inputs.items())}
    counterpart: dict[Operator, Operator] = dict(sources)
    copies = reattach(operators, counterpart)
    # After a join, the order is that of the one partition.
    is_join = any(isinstance(operator, Join) for operator in operators)
    order = () if is_join else tuple(key for rows in inputs.values() for key in rows.order)
    leaving = {exit: build.layout.in_order([*live, *(key.column for key in order)]) for exit, live in exits.items()}
    streams = {
        str(at): Stream(counterpart[exit], tuple(Field(_ANY_FIELD, column) for column in columns), origin)
        for at, (exit, columns) in enumerate(leaving.items())
    }
    ends = {str(at): StepEnds((), (copy,)) for at, copy in enumerate(counterpart.values()) if counted is not None}
    plan = Plan((*sources.values(), *copies), streams, (), ends)
    counts: Counts | None = None if counted is None else {}
    results = cross(
        build,
        ArrowRun(plan).execute,
        {sources[entry].name: (rows, rows.columns) for entry, rows in inputs.items()},
        dict(zip(streams, leaving.values(), strict=True)),
        whole,
        repeatable=all(map(is_repeatable, operators)),
        can_fail=any(map(must_run, operators)),
        counts=counts,
    )
    if counted is not None and counts is not None:
        counted |= {each: counts.get(str(at), StepCounts()).written for at, each in enumerate(counterpart)}
    multiplies = any(isinstance(operator, (Explode, External, Union)) for operator in operators)
    ordered = [replace(rows, order=order) for rows in results.values()]
    return dict(zip(exits, (rows.then_by_place() if order and multiplies else rows for rows in ordered), strict=True))


def cross(
    build: SparkBuild,
    run: Run,
    inputs: Mapping[str, Feed],
    outputs: Mapping[str, Sequence[Column]],
    whole: bool,
    repeatable: bool,
    can_fail: bool,
    counts: Counts | None,
) -> dict[str, Rows]:
    """The outputs' rows, which have no columns for their order."""
    layout, feeding = build.layout, [rows for rows, _ in inputs.values()]
    tagged_in = whole or not all(columns for _, columns in inputs.values())
    tagged_out = len(outputs) > 1 or counts is not None or not all(outputs.values())
    fields = {
        name: [T.StructField(f"o{tag}_{at}", layout.type(column)) for at, column in enumerate(columns)]
        for tag, (name, columns) in enumerate(outputs.items())
    }
    stage = Stage(
        run,
        {name: pa.schema(("", storage_type(each.type)) for each in columns) for name, (_, columns) in inputs.items()},
        {name: pa.schema((each.name, arrow_type(each.dataType)) for each in own) for name, own in fields.items()},
        tagged_in,
        tagged_out,
        counts is not None,
        build.secrets,
    )
    schema = [T.StructField("tag", T.IntegerType())] * tagged_out + [each for own in fields.values() for each in own]
    schema += [T.StructField("counts", T.StringType())] * (counts is not None)
    if whole:
        frame = _gathered(build, list(inputs.values()))
    else:
        ((rows, columns),) = inputs.values()
        frame = rows.frame.selectExpr(["0 AS tag"] * tagged_in + layout.names(columns))
    result = Rows(
        build,
        frame.mapInArrow(_function_of(Bundle(stage, build.needs)), T.StructType(schema)),
        (),
        in_place=whole or feeding[0].in_place,
        repeatable=repeatable and all(rows.repeatable for rows in feeding),
        can_fail=can_fail or any(rows.can_fail for rows in feeding),
    )
    if counts is not None or (len(outputs) > 1 and not build.streaming):
        result = result.pinned(now=True)
    if counts is not None:
        _add_up(result.frame, counts)
    parts = {}
    for tag, (name, columns) in enumerate(outputs.items()):
        own = result.frame.where(f"tag = {tag}") if tagged_out else result.frame
        named = [f"{each.name} AS {layout.name(column)}" for each, column in zip(fields[name], columns, strict=True)]
        parts[name] = replace(result, frame=own.selectExpr(named), columns=tuple(columns))
    return parts


def _function_of(stage: Any) -> Any:
    def kettle(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return stage(batches)

    return kettle


def _gathered(build: SparkBuild, inputs: list[Feed]) -> DataFrame:
    """One tagged partition with each input in turn, in order."""
    # Spark starts no worker for a partition without rows, yet a step can give rows for none.
    frames = [build.session.range(0, 1, 1, 1).selectExpr(f"{NO_ONE} AS tag")]
    passed, order = ["tag"], [F.col("tag")]
    for tag, (unordered, columns) in enumerate(inputs):
        rows = unordered.ordered()
        values = {f"i{tag}_{at}": name for at, name in enumerate(build.layout.names(columns))}
        passed += values
        for at, (term, descending) in enumerate(rows.sort_terms(rows.order)):
            values[f"k{tag}_{at}"] = term
            order.append(F.desc(f"k{tag}_{at}") if descending else F.asc(f"k{tag}_{at}"))
        frames.append(rows.frame.selectExpr(f"{tag} AS tag", *(f"{sql} AS {name}" for name, sql in values.items())))
    return stacked(frames).repartition(1).sortWithinPartitions(*order).select(*passed)


def stacked(frames: Sequence[DataFrame]) -> DataFrame:
    """The rows of all frames, with nulls in the columns that a frame lacks."""
    return reduce(lambda all, frame: all.unionByName(frame, allowMissingColumns=True), frames)


def _add_up(frame: DataFrame, counts: Counts) -> None:
    for (partition,) in frame.where(f"tag = {NO_ONE}").select("counts").collect():
        for name, (read, written, rejected) in json.loads(partition).items():
            before = counts.get(name, StepCounts())
            counts[name] = StepCounts(before.read + read, before.written + written, before.rejected + rejected)
