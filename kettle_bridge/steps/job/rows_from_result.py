from kettle_bridge.plan.collecting import GivenRows
from kettle_bridge.plan.lazy import scan_with_texts
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.job_steps import listed_meta, require_whole_run
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta


def _declared(step: Step) -> RowMeta:
    return listed_meta(step, step.options.all("fields/field"), no_length=-2)


@step_type(
    "RowsFromResult",
    "Get Rows from Result",
    declared_fields=_declared,
    limits="Result rows of several layouts.",
    traits=Trait.FED_BY_CALLER | Trait.FETCHES_ROWS,
)
def rows_from_result(step: Step) -> Stream:
    """The rows keep the fields that they came with. Those that the step lists only stand in where there are none."""
    require_whole_run(step, "; name it as the input step to replace its rows")
    if step.origin.inner:
        raise step.unsupported("result rows inside a Mapping are not supported")
    if step.settings.previous is None:
        step.fields_unknown = True
        return Stream.scan(step.origin, GivenRows(()), _declared(step))
    parts = [part for part in step.settings.previous.rows if part.batch.num_rows]
    if not parts:
        return step.constant_rows(list(_declared(step)), [])
    if len({tuple((holder.type, holder.storage) for holder in part.meta) for part in parts}) > 1:
        raise step.unsupported("result rows of several layouts are not supported", "mixed result rows")
    return scan_with_texts(step.origin, GivenRows(tuple(part.batch for part in parts)), parts[0].meta)
