from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type


@step_type("Dummy", "Dummy")
def dummy(step: Step) -> Stream:
    return step.input
