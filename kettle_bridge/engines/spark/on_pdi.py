"""Runs a transformation on PDI: on the workers' own or, if it has effects, on the driver's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pyspark.sql import DataFrame

from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.spark.context import BuildContext, is_reproducible
from kettle_bridge.engines.spark.driver_stage import through_driver
from kettle_bridge.engines.spark.methods import refuse_on_stream
from kettle_bridge.engines.spark.python_stage import map_partitions
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.run import warn_of_one_partition
from kettle_bridge.engines.spark.worker import Counts, PdiRun, Run, WithOrdinals
from kettle_bridge.errors import Origin
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import SortKey
from kettle_bridge.plan.partitioning import Scope
from kettle_bridge.plan.session import Session
from kettle_bridge.values.types import INTEGER, Foreign


@dataclass(frozen=True)
class PdiPlacement:
    """PDI runs a transformation as one piece, so its physical plan is one choice."""

    scope: Scope | None  # None: on the driver
    reason: str

    def __str__(self) -> str:
        where = {None: "on the driver", Scope.KEYED: "after a shuffle", Scope.WHOLE: "on one partition"}
        return "PDI: every step, " + (
            f"{where[self.scope]} ({self.reason})" if self.scope in where else "on each partition"
        )


def place_on_pdi(
    bound: BoundTransformation, writing_step: str | None, has_declared_keys: bool, streaming: bool
) -> PdiPlacement:
    if writing_step:
        if streaming:
            refuse_on_stream(Origin(bound.file, writing_step), "writes, and must do so exactly once")
        return PdiPlacement(None, f"a task can be retried, and step '{writing_step}' must write once")
    partitioning = bound.partitioning
    scope = partitioning.scope if len(bound.input_schemas) == 1 else Scope.WHOLE
    # PDI cannot carry an ordinal, so groups would lose their order. Only the user can say that this will do.
    scope = Scope.WHOLE if scope is Scope.KEYED and not has_declared_keys else scope
    why = "; ".join(partitioning.reasons) if partitioning.scope is not Scope.ROW else "it has several inputs"
    if streaming and (scope is not Scope.ROW or len(bound.output_schemas) > 1):
        origin = Origin(bound.file, (*partitioning.unknown_steps, *bound.output_schemas)[0])
        refuse_on_stream(origin, f"runs on PDI, where {why if scope is not Scope.ROW else 'it has several outputs'}")
    return PdiPlacement(scope, why)


def results_on_pdi(
    context: BuildContext,
    bound: BoundTransformation,
    placement: PdiPlacement,
    frames: Mapping[str, DataFrame],
    session: Session,
    counts: Counts | None,
) -> dict[str, DataFrame]:
    scope, ordinal = placement.scope, Column(INTEGER, "ordinal")
    inputs = {name: _host_rows(context, bound, name, frame, scope) for name, frame in frames.items()}
    outputs = {
        name: [Column(Foreign(each.type), each.name) for each in schema]
        for name, schema in bound.output_schemas.items()
    }
    run: Run = PdiRun(bound)
    if scope is Scope.KEYED:
        ((name, rows),) = inputs.items()
        inputs[name] = rows.partition_by([each for each in rows.columns if each.label in bound.partitioning.keys])
        run = WithOrdinals(run)
    feeds = {name: (rows, rows.columns) for name, rows in inputs.items()}
    if scope is None:
        results = through_driver(context, lambda batches: run(batches, counts, session), feeds, outputs)
    else:
        if bound.partitioning.unknown_steps:
            warn_of_one_partition(bound.file, bound.partitioning.unknown_steps)
        leaving = {name: columns + [ordinal] * (scope is Scope.KEYED) for name, columns in outputs.items()}
        results = map_partitions(context, run, feeds, leaving, scope is Scope.WHOLE, False, counts)
    if scope is Scope.KEYED:
        results = {
            name: replace(rows, order=(SortKey(ordinal),)).with_ordinal().sort_globally()
            for name, rows in results.items()
        }
    return {name: rows.frame.selectExpr(context.layout.names(outputs[name])) for name, rows in results.items()}


def _host_rows(
    context: BuildContext, bound: BoundTransformation, name: str, frame: DataFrame, scope: Scope | None
) -> Rows:
    columns = tuple(Column(Foreign(each.type), each.name) for each in bound.input_schemas[name])
    stable = scope in (Scope.KEYED, Scope.WHOLE) and is_reproducible(frame)
    return Rows(context, frame.toDF(*context.layout.names(columns)), columns, stable=stable)
