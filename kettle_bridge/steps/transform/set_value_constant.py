from kettle_bridge.plan.expressions import can_fail
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.typed_constants import replacement
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


@step_type("SetValueConstant", "Set Field Value to a Constant", error_code="SVC001", traits=Trait.ROW_BY_ROW)
def set_value_constant(step: Step) -> Stream:
    rows, entries = step.input, step.options.all("fields/field")
    if not entries or len({rows.position(entry.text("name")) for entry in entries}) < len(entries):
        raise step.error("it must set at least one field, and none twice. Correct the list.")
    for entry in entries:
        field, text = rows[entry.text("name")], entry.text("value")
        if entry.flag("set_empty_string"):
            text = ""
        elif step.options.flag("usevar"):
            text = step.resolve(text)
        value = replacement(text, field.holder, entry.text("mask"))
        if step.has_error_hop and can_fail(value) and entry is not entries[0]:
            raise step.unsupported(f"rejecting half-changed rows: the value for '{field.name}' is not a {field.type}")
        rows = rows.put(rows.position(field.name), field.holder, value)
    return rows
