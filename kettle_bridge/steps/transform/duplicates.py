"""What the two Unique Rows steps share."""

from collections.abc import Sequence

from kettle_bridge.plan.expressions import Column, Literal
from kettle_bridge.plan.functions.logic import (
    same_integer,
)
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.values.types import INTEGER, STRING


def reject_duplicates(step: Step, rows: Stream, keys: Sequence[Column], adjacent: bool, code: str) -> Stream:
    """Send all but the first row of each group down the error hop, and give those first rows."""
    if not step.options.flag("reject_duplicate_row"):
        raise step.unsupported(
            "it has an error hop but does not redirect duplicate rows; turn that option on, or remove the hop"
        )
    rows, number = rows.window(row_number(), keys, adjacent)
    first, others = rows.split(same_integer(number, Literal(1, INTEGER)))
    names = ",".join(entry.text("name") or "" for entry in step.options.all("fields/field"))
    step.reject(
        others.select(step.input.fields),
        count=Literal(1, INTEGER),
        description=Literal(step.resolve(step.options.text("error_description")), STRING),
        fields=Literal(names or None, STRING),
        codes=Literal(code, STRING),
    )
    return first
