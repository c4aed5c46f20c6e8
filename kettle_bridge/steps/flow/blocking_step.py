from kettle_bridge.plan.grouping import Measures
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type


@step_type("BlockingStep", "Blocking Step", waits_for=lambda options: ())
def blocking_step(step: Step) -> Stream:
    return step.input if step.options.flag("pass_all_rows") else Measures(step.input).aggregate(last_row=True)
