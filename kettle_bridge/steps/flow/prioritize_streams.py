"""Prioritize Streams."""

from kettle_bridge.plan.stream import Stream, union
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.joins.two_streams import require_same_layout
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


@step_type("PrioritizeStreams", "Prioritize Streams", traits=Trait.ORDERS_INPUTS | Trait.KEEPS_VALUES)
def prioritize_streams(step: Step) -> Stream:
    names = {(entry.text("name") or "").lower(): entry.text("name") for entry in step.options.all("steps/step")}
    streams = [step.input_from(name) for name in names.values()]
    if not streams:
        raise step.error("it names no step to read from. Add one.")
    for other in streams[1:]:
        require_same_layout(step, streams[0], other)
    return union(streams, step.origin, in_turn=True)
