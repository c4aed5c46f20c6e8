from kettle_bridge.plan.functions import aggregates
from kettle_bridge.plan.functions.counting import round_of
from kettle_bridge.plan.functions.logic import has_turn
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.grouping import Measures, as_columns, widened
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type


@step_type("Flattener", "Row Flattener")
def flattener(step: Step) -> Stream:
    source = step.input[step.options.text("field_name")]
    names = [entry.text("name") or "" for entry in step.options.all("fields/field")]
    if not names or not all(names):
        raise step.error("it needs target fields, each with a name. Add them.")
    rows, number = step.input.window(row_number())
    groups = Measures(*as_columns(rows, [round_of(number, turns=len(names))]))
    targets = []
    for turn, name in enumerate(names):
        value = groups.of(aggregates.first, source.value, has_turn(number, turn=turn, turns=len(names)))
        targets.append(Field(source.holder.changed(name=name), value))
    return widened(groups.aggregate(last_row=True).remove(rows.position(source.name)), targets)
