from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.job_steps import require_whole_run
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import DATE, STRING

_TEXTS = ("type", "filename", "path", "parentorigin", "origin", "comment")
_TYPE_NAMES = {"ERRORLINE": "Error line"}


def _declared(step: Step) -> RowMeta:
    return RowMeta((*(step.new_field(name, STRING) for name in _TEXTS), step.new_field("timestamp", DATE)))


@step_type(
    "FilesFromResult",
    "Get Files from Result",
    declared_fields=_declared,
    traits=Trait.FED_BY_CALLER | Trait.FETCHES_ROWS,
)
def files_from_result(step: Step) -> Stream:
    require_whole_run(step, "; name it as the input step to replace its rows")
    previous, rows = step.settings.previous, []
    for file in previous.listed_files() if previous and not step.origin.inner else ():
        kind, place = _TYPE_NAMES.get(file.type, file.type.capitalize()), locate(file.uri)
        rows.append((kind, place.base_name, place.uri, file.parent_origin, file.origin, file.comment, file.timestamp))
    return step.constant_rows(list(_declared(step)), rows)
