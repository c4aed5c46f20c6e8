from typing import Any

from kettle_bridge.documents.element import Element, to_int
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.typed_constants import (
    declared_fields,
    empty_text,
    generated_rows,
    named_fields,
    reading,
    required_type,
    row_of,
)
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.conversion import convert_value
from kettle_bridge.values.fields import FieldHolder, RowMeta, retyped
from kettle_bridge.values.types import DATE, STRING


def _fields(step: Step) -> RowMeta:
    tags = ("row_time_field", "last_time_field") if step.options.flag("never_ending") else ()
    times = [step.new_field(name, DATE) for tag in tags if (name := step.options.text(tag))]
    return row_of([*times, *declared_fields(step)])


@step_type("RowGenerator", "Generate Rows", limits="Never stopping", declared_fields=_fields)
def row_generator(step: Step) -> Stream:
    if step.options.flag("never_ending"):
        raise step.unsupported("generating rows without end is not supported")
    limit = step.resolve(step.options.text("limit"))
    count = to_int(limit, -1, bits=64)
    if count < 0:
        raise step.error(f"its limit '{limit or ''}' is not a number of rows. Correct it.")
    holders = declared_fields(step)
    row = tuple(_value(step, entry, holder) for entry, holder in zip(named_fields(step), holders, strict=True))
    return generated_rows(step, holders, [row], count)


def _value(step: Step, entry: Element, holder: FieldHolder) -> Any:
    text, is_empty = entry.text("nullif"), entry.flag("set_empty_string")
    if (text or is_empty) and not step.type_named(entry.text("type")):
        raise step.unsupported(f"the field '{holder.name}' has no type", "field without a type")
    if is_empty:
        return empty_text(step, holder)
    required_type(step, entry)
    with reading(step, holder):
        return text and convert_value(text, retyped(holder, STRING), holder)
