from functools import partial

import pyarrow as pa

from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.errors import Origin, RowError
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.job_steps import collecting, in_whole_run
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.results import FILE_TYPES


@step_type("FilesToResult", "Set Files in Result", traits=Trait.KEEPS_VALUES | Trait.ONLY_ADDS_FIELDS)
def files_to_result(step: Step) -> Stream:
    name, kind = (
        as_string(step.input[step.options.text("filename_field")]),
        (step.options.text("file_type") or "").upper(),
    )
    if not in_whole_run(step) or step.origin.inner:
        return step.input
    return collecting(step.input, partial(_add, step.origin, kind if kind in FILE_TYPES else "GENERAL"), [name])


def _add(origin: Origin, kind: str, session: Session, batches: list[pa.RecordBatch]) -> None:
    for name in (name for batch in batches for name in batch.column(0).to_pylist()):
        if not name:
            raise RowError("a row has no file name.")
        session.add_result_file(origin, locate(name).uri, type=kind)
