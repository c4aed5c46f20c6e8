from kettle_bridge.plan.stream import Stream, union
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.two_streams import named_inputs, require_same_layout


@step_type("Append", "Append Streams")
def append(step: Step) -> Stream:
    head, tail = named_inputs(step, "head_name", "tail_name")
    require_same_layout(step, head, tail)
    return union([head, tail], step.origin, in_turn=True)
