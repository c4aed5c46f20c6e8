"""Runs a transformation on the workers' PDI."""

from collections.abc import Mapping
from dataclasses import replace

from pyspark.sql import DataFrame

from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.spark.backend import warn_of_one_partition
from kettle_bridge.engines.spark.python_stage import cross
from kettle_bridge.engines.spark.rows import Rows, SparkBuild
from kettle_bridge.engines.spark.worker import Counts, Run, WithOrdinals
from kettle_bridge.errors import Origin
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import SortKey
from kettle_bridge.plan.partitioning import Scope
from kettle_bridge.values.types import INTEGER, Foreign


def results_on_pdi(
    build: SparkBuild,
    prepared: BoundTransformation,
    frames: Mapping[str, DataFrame],
    has_declared_keys: bool,
    counts: Counts | None,
) -> dict[str, DataFrame]:
    partitioning, run = prepared.partitioning, prepared.stream
    inputs = {name: _host_rows(build, prepared, name, frame) for name, frame in frames.items()}
    outputs = {
        name: [Column(Foreign(each.type), each.name) for each in schema]
        for name, schema in prepared.output_schemas.items()
    }
    scope = partitioning.scope if len(inputs) == 1 else Scope.WHOLE
    # PDI cannot carry an ordinal, so groups would lose their order. Only the user can say that this will do.
    scope = Scope.WHOLE if scope is Scope.KEYED and not has_declared_keys else scope
    why = "; ".join(partitioning.reasons) if partitioning.scope is not Scope.ROW else "it has several inputs"
    origin = Origin(prepared.file, (*partitioning.unknown_steps, *outputs)[0])
    if scope is not Scope.ROW or len(outputs) > 1:
        build.refuse_streaming(
            origin, f"runs on PDI, where {why if scope is not Scope.ROW else 'it has several outputs'}"
        )
    if partitioning.unknown_steps:
        warn_of_one_partition(prepared.file, partitioning.unknown_steps)
    placing = {Scope.ROW: "on each partition", Scope.KEYED: f"after a shuffle ({why})"}
    build.notes.append(f"PDI: every step, {placing.get(scope, f'on one partition ({why})')}")
    ordinal = Column(INTEGER, "ordinal")
    runner: Run = run
    if scope is Scope.KEYED:
        ((name, rows),) = inputs.items()
        inputs[name] = rows.together_by([column for column in rows.columns if column.label in partitioning.keys])
        runner = WithOrdinals(run)
    results = cross(
        build,
        runner,
        {name: (rows, rows.columns) for name, rows in inputs.items()},
        {name: columns + [ordinal] * (scope is Scope.KEYED) for name, columns in outputs.items()},
        whole=scope is Scope.WHOLE,
        repeatable=False,
        can_fail=True,
        counts=counts,
    )
    if scope is Scope.KEYED:
        results = {
            name: replace(rows, order=(SortKey(ordinal),)).then_by_place().arranged() for name, rows in results.items()
        }
    return {
        name: rows.frame.selectExpr(build.layout.names(outputs[name])).toDF(*prepared.output_schemas[name].names)
        for name, rows in results.items()
    }


def _host_rows(build: SparkBuild, prepared: BoundTransformation, name: str, frame: DataFrame) -> Rows:
    columns = tuple(Column(Foreign(each.type), each.name) for each in prepared.input_schemas[name])
    return Rows(build, frame.toDF(*build.layout.names(columns)), columns)
