import time
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from kettle_bridge.plan.collecting import batch_of
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.job_steps import require_whole_run, rows_at_end, with_fields
from kettle_bridge.steps.common.line_counts import lines_of_step, times_written
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.flow.block_until_steps_finish import listed_steps
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import INTEGER, STRING

_TAGS = {
    "name": "stepnamefield",
    "type": "stepidfield",
    **{count: f"steplines{count}field" for count in ("input", "output", "read", "updated")},
    "written": "steplineswrittentfield",
    "rejected": "steplineserrorsfield",
    "milliseconds": "stepsecondsfield",
}


@dataclass(frozen=True)
class _Metrics:
    steps: tuple[tuple[str, str, int], ...]  # each with its type, and how often a written row counts
    wanted: tuple[str, ...]
    started: int

    def __call__(self, session: Session, batches: list[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        elapsed = time.time_ns() // 10**6 - self.started
        for name, kind, times in self.steps:
            values = {"name": name, "type": kind, "milliseconds": elapsed, **lines_of_step(session, name, times)}
            yield batch_of([pa.array([values[each]]) for each in self.wanted], 1)


@step_type(
    "StepsMetrics",
    "Output Steps Metrics",
    limits="Steps with several copies. The duration is that of the transformation so far.",
    traits=Trait.READS_COUNTS,
    waits_for=listed_steps,
)
def steps_metrics(step: Step) -> Stream:
    require_whole_run(step)
    if step.origin.inner:
        raise step.unsupported("metrics inside a Mapping are not supported")
    names = {key: name for key, tag in _TAGS.items() if (name := step.resolve(step.options.text(tag)))}
    holders = [
        step.new_field(
            name,
            STRING if key in ("name", "type") else INTEGER,
            **({} if key in ("name", "milliseconds") else {"length": 10, "precision": 0}),
        )
        for key, name in names.items()
    ]
    metrics = _Metrics(tuple(_watched(step)), tuple(names), step.started)
    rows, columns = rows_at_end(step.input, metrics, (), [holder.type for holder in holders])
    return with_fields(rows, holders, columns)


def _watched(step: Step) -> Iterator[tuple[str, str, int]]:
    if not step.options.has("steps/step"):
        raise step.error("it names no step. Add one.")
    for line in step.options.all("steps/step"):
        name, found = line.text("name"), step.document.find(line.text("name"))
        if name == step.name or name in step.document.next(step.name):
            raise step.error(f"step '{name}' cannot finish before it. Remove that from its list.")
        if found and found.name in step.running and step.resolve(found.options.text("copies")) not in (None, "1"):
            raise step.unsupported(f"the metrics of step '{name}', which has several copies, are not supported")
        if found and found.name in step.running and not line.integer("copyNr", 0):
            yield found.name, found.type, times_written(step.document, found.name)
        elif line.text("stepRequired") == "Y":
            raise step.error(f"the required step '{name}' does not run. Correct the name.")
