"""Runs a plan on Spark: places its operators, and builds their DataFrames."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from kettle_bridge.documents.settings import Settings
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.spark import costs
from kettle_bridge.engines.spark.context import BuildContext, estimated_bytes
from kettle_bridge.engines.spark.dataframes import DataFrameBuilder
from kettle_bridge.engines.spark.host_plan import HostPlan, host_plan_of
from kettle_bridge.engines.spark.physical_plan import PhysicalPlan
from kettle_bridge.engines.spark.placement import Options, place
from kettle_bridge.engines.spark.schemas import Layout
from kettle_bridge.engines.spark.worker import Counts
from kettle_bridge.errors import quoted
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.request import Request


@dataclass(frozen=True)
class SparkRun:
    context: BuildContext
    plan: Plan
    host_plan: HostPlan
    physical_plan: PhysicalPlan
    file: str

    @classmethod
    def of(
        cls,
        spark: SparkSession,
        plan: Plan,
        request: Request,
        frames: Mapping[str, DataFrame],
        output_schemas: Mapping[str, pa.Schema],
        compile: bool | None,
        counting: bool,
    ) -> "SparkRun":
        """It opens nothing, and starts no job."""
        host_plan = host_plan_of(spark, plan, request, frames, output_schemas)
        frames, secrets = host_plan.frames, request.settings.secrets
        context = context_for(spark, frames, request.settings, plan.needs)
        sizes = [
            costs.expected_rows(estimated_bytes(each), len(each.columns)) for each in frames.values() if compile is None
        ]
        streams = [name for name, frame in frames.items() if frame.isStreaming]
        options = Options(compile, counting, max(sizes, default=costs.expected_rows(None, 0)), streams, secrets)
        return cls(context, plan, host_plan, place(host_plan, context.layout, options), request.document.file)

    def results(self, session: Session, counts: Counts | None) -> dict[str, DataFrame]:
        """The caller commits the session. By then all that can fail has run, if the plan writes."""
        if self.physical_plan.undeclared_steps:
            warn_of_one_partition(self.file, self.physical_plan.undeclared_steps)
        builder = DataFrameBuilder(self.context, self.physical_plan, self.host_plan.frames, session)
        try:
            return builder.build()
        finally:
            if counts is not None and builder.tally:
                rows, counterpart = builder.tally.rows, self.host_plan.counterpart
                for name, ends in self.plan.steps.items():
                    sides = (ends.read, ends.written, ends.rejected)
                    counts[name] = StepCounts(*(sum(rows.get(counterpart[end], 0) for end in side) for side in sides))


def context_for(
    spark: SparkSession, frames: Mapping[str, DataFrame], settings: Settings, needs: Iterable[str] = ()
) -> BuildContext:
    layout = Layout(field.dataType for frame in frames.values() for field in frame.schema)
    streaming = any(frame.isStreaming for frame in frames.values())
    return BuildContext(spark, layout, streaming, settings.secrets, frozenset(needs), settings.memory_limit)


def warn_of_one_partition(file: str, steps: Sequence[str]) -> None:
    warnings.warn(
        f"{file}: step {quoted(steps)} may keep something from one row for the next, so it runs on one partition. "
        f"""If it does not, pass partitioning={{"{steps[0]}": "row"}}, or a list of the fields that it is keyed by.""",
        stacklevel=2,
    )
