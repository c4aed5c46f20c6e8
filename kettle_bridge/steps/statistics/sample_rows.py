"""Sample Rows."""

import re
from itertools import pairwise

from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.functions.logic import all_of, any_of, greater_integer
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, INTEGER


@step_type("SampleRows", "Sample Rows", traits=Trait.ONLY_ADDS_FIELDS)
def sample_rows(step: Step) -> Stream:
    """Kettle passes over any part of the list that it cannot read, such as one with a space."""
    parts = step.resolve(step.options.text("linesrange") or "").split(",")
    matches = (re.fullmatch(r"([0-9]{1,10})(?:\.\.([0-9]{1,10}))?", part) for part in parts)
    ranges = sorted((int(found[1]), int(found[2] or found[1])) for found in matches if found)
    if any(first > last for first, last in ranges) or any(b[0] <= a[1] for a, b in pairwise(ranges)):
        raise step.error("its ranges of lines overlap, or one runs backwards. Correct them.")
    rows, number = step.input.window(row_number())
    inside = [
        all_of(
            greater_integer(number, Literal(first - 1, INTEGER)), greater_integer(Literal(last + 1, INTEGER), number)
        )
        for first, last in ranges
    ]
    rows = rows.where(any_of(*inside) if inside else Literal(False, BOOLEAN))
    name = step.resolve(step.options.text("linenumfield"))
    return rows.append(step.new_field(name, INTEGER, length=10, precision=0), number) if name else rows
