from kettle_bridge.plan.lazy import stored_alike
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


@step_type("SetValueField", "Set Field Value", error_code="SetValueField001", traits=Trait.ROW_BY_ROW)
def set_value_field(step: Step) -> Stream:
    rows, entries = step.input, step.options.all("fields/field")
    if len({entry.text("name") for entry in entries}) < len(entries):
        raise step.error("it sets a field more than once. Remove the others.")
    for entry in entries:
        position = rows.position(step.resolve(entry.text("name")))
        target, source = rows.fields[position], rows.fields[rows.position(step.resolve(entry.text("replaceby")))]
        if target.type != source.type:
            raise step.error(
                f"field '{target.name}' is {target.type}, but '{source.name}' is {source.type}. Convert it first."
            )
        if not stored_alike(target.holder, source.holder):
            raise step.unsupported(
                f"setting '{target.name}' from '{source.name}' is not supported under lazy conversion. Switch that off",
                "lazy conversion",
            )
        rows = rows.put(position, target.holder, source.value)
    return rows
