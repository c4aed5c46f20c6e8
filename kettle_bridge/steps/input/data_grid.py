from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.typed_constants import (
    declared_fields,
    empty_text,
    generated_rows,
    named_fields,
    reading,
)
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.conversion import from_text
from kettle_bridge.values.fields import FieldHolder, retyped
from kettle_bridge.values.types import STRING


@step_type(
    "DataGrid", "Data Grid", limits="Empty text in a field that is not a String", declared_fields=declared_fields
)
def data_grid(step: Step) -> Stream:
    holders, lines = declared_fields(step), [line.all("item") for line in step.options.all("data/line")]
    # Kettle takes items and the empty-text option by a field's place among those with a name.
    places = zip(holders, step.options.all("fields/field"), strict=False)
    columns = [
        [empty_text(step, holder) for _ in lines]
        if entry.flag("set_empty_string")
        else _column(step, holder, at, lines)
        for at, (holder, entry) in enumerate(places)
    ]
    return generated_rows(step, holders, list(zip(*columns, strict=True)) if columns else [()] * len(lines))


def _column(step: Step, holder: FieldHolder, position: int, lines: list[list[Element]]) -> list[Any]:
    entry = next((entry for entry in named_fields(step) if entry.text("name") == holder.name), None)
    if lines and entry is None:
        raise step.error(f"two fields have the name '{holder.name.rpartition('_')[0]}'. Rename one.")
    if any(len(items) <= position for items in lines):
        raise step.error(f"a line has no item for field '{holder.name}'. Fill it in.")
    source, null_if = retyped(holder, STRING), entry.text("field_null_if") if entry else None
    with reading(step, holder):
        return [from_text(items[position].value or None, holder, source, null_if) for items in lines]
