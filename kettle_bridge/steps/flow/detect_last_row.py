from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.functions.logic import (
    is_null,
)
from kettle_bridge.plan.functions.windows import shifted
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.types import BOOLEAN


@step_type("DetectLastRow", "Identify Last Row")
def detect_last_row(step: Step) -> Stream:
    holder = step.new_field(step.resolve(step.options.text("resultfieldname")), BOOLEAN)
    rows, mark = step.input.compute(Literal(True, BOOLEAN))
    rows, following = rows.window(shifted(mark, offset=1))
    return rows.append(holder, is_null(following))
