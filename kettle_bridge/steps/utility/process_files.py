"""Process Files."""

from kettle_bridge.connectors.files.file_operation import FileOperation
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.row_program import for_each_row
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


def _operation(step: Step) -> str:
    return code if (code := (step.options.text("operation_type") or "").lower()) in ("move", "delete") else "copy"


def _resources(step: Step) -> list[Resource]:
    source, target = (step.options.text(f"{side}filenamefield") or "" for side in ("source", "target"))
    resources = [Resource(Access.READ if _operation(step) == "copy" else Access.WRITE, "file", source, None, True)]
    return resources + [Resource(Access.WRITE, "file", target, None, True)] * (_operation(step) != "delete")


@step_type(
    "ProcessFiles",
    "Process Files",
    error_code="ProcessFiles001",
    limits="A file copied or moved onto itself.",
    traits=Trait.HAS_EFFECTS | Trait.ONLY_ADDS_FIELDS,
    resources=_resources,
)
def process_files(step: Step) -> Stream:
    flags = map(step.options.flag, ("overwritetargetfile", "createparentfolder", "simulate", "addresultfilenames"))
    names = [as_string(step.input[resource.name]) for resource in _resources(step)]
    operation = FileOperation(step.origin, _operation(step), *flags)
    return for_each_row(step.input, Write, operation, names, (), _resources(step))[0]
