from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


@step_type("Dummy", "Dummy", traits=Trait.ROW_BY_ROW | Trait.KEEPS_VALUES)
def dummy(step: Step) -> Stream:
    return step.input
