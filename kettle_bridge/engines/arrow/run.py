"""A plan as an `EngineRun`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa

from kettle_bridge.engines.arrow.executor import execute
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.plan.plan import Plan
from kettle_bridge.values.fields import RowMeta


@dataclass(frozen=True)
class ArrowRun:
    plan: Plan

    @property
    def outputs(self) -> Mapping[str, RowMeta]:
        return {name: stream.meta for name, stream in self.plan.outputs.items()}

    def execute(
        self, inputs: Mapping[str, Iterable[pa.RecordBatch]], counts: dict[str, StepCounts] | None = None
    ) -> Iterator[tuple[str, pa.RecordBatch]]:
        return execute(self.plan, inputs, counts)
