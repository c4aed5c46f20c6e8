from kettle_bridge.plan.stream import Stream, union
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.joins.two_streams import named_inputs, require_same_layout
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


@step_type("Append", "Append Streams", traits=Trait.ORDERS_INPUTS | Trait.ONE_LAYOUT)
def append(step: Step) -> Stream:
    head, tail = named_inputs(step, "head_name", "tail_name")
    require_same_layout(step, head, tail)
    return union([head, tail], step.origin, in_turn=True)
