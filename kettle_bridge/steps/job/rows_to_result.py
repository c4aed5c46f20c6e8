from functools import partial

import pyarrow as pa

from kettle_bridge.plan.lazy import with_texts
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.job_steps import collecting, in_whole_run
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.results import ResultRows


@step_type("RowsToResult", "Copy Rows to Result", traits=Trait.KEEPS_VALUES | Trait.ONLY_ADDS_FIELDS)
def rows_to_result(step: Step) -> Stream:
    """No job gets the result of a Mapping, or of a transformation inside a host."""
    rows = step.input
    if not in_whole_run(step) or step.origin.inner:
        return rows
    meta, values = with_texts(rows)
    return collecting(rows, partial(_keep, meta), values)


def _keep(meta: RowMeta, session: Session, batches: list[pa.RecordBatch]) -> None:
    session.result.rows += [ResultRows(meta, batch) for batch in batches]
    session.sets_result_rows = True
