from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.plan.grouping import Measures
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type


def _awaited(document: TransformationDocument, name: str) -> list[str] | None:
    """The last row alone cannot come out early anyway."""
    return [] if document.steps[name].options.flag("pass_all_rows") else None


@step_type("BlockingStep", "Blocking Step", waits_for=_awaited)
def blocking_step(step: Step) -> Stream:
    return step.input if step.options.flag("pass_all_rows") else Measures(step.input).aggregate(last_row=True)
