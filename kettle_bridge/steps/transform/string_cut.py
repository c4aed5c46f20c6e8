from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions.logic import greater_integer
from kettle_bridge.plan.functions.text import length, substring
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import NULL_TEXT, text_field, unless_empty
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import INTEGER, STRING


@step_type("StringCut", "Strings Cut", error_code="StringCut001", traits=Trait.ROW_BY_ROW)
def strings_cut(step: Step) -> Stream:
    stream = step.input
    for line in step.options.all("fields/field"):
        source = text_field(step, step.input, line.text("in_stream_name"))
        start, end = (to_int(step.resolve(line.text(tag)), 0) for tag in ("cut_from", "cut_to"))
        value = _cut(as_string(source), start, end)
        if name := line.text("out_stream_name"):
            stream = stream.append(step.new_field(step.resolve(name), STRING, length=100), value)
        else:
            stream = stream.put(stream.position(source.name), source.holder, value)
    return stream


def _cut(value: Expression, start: int, end: int) -> Expression:
    """Negative positions count from the end, with `end` the further one. Most mixed signs cut nothing."""
    if start == 0 and end < 0:
        return substring(value, start=end)
    if (start < 0) != (end < 0) or start == end == 0:
        return value
    if abs(end) < abs(start):
        return unless_empty(value, NULL_TEXT)
    part = substring(value, start=min(start, end), end=max(start, end))
    if abs(start) <= 1:
        return part
    return unless_empty(value, when(greater_integer(Literal(abs(start), INTEGER), length(value)), NULL_TEXT, part))
