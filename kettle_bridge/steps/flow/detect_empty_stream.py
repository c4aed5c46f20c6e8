from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.functions import aggregates
from kettle_bridge.plan.functions.logic import same_integer
from kettle_bridge.plan.grouping import Measures
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.types import INTEGER


@step_type("DetectEmptyStream", "Detect Empty Stream")
def detect_empty_stream(step: Step) -> Stream:
    everything = Measures(step.input)
    size = everything.of(aggregates.count_rows)
    return everything.aggregate(row_if_empty=True).where(same_integer(size, Literal(0, INTEGER)))
