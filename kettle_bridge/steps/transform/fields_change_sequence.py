from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.functions.counting import counter_value
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.grouping import keyed
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.types import INTEGER


@step_type("FieldsChangeSequence", "Fields Changing Sequence", error_code="FieldsChangeSequence001")
def fields_change_sequence(step: Step) -> Stream:
    rows, options = step.input, step.options
    names = [entry.text("name") for entry in options.all("fields/field")]
    rows, keys = keyed(rows, [rows[name] for name in names or rows.names])
    if not options.text("resultfieldName"):
        return rows
    start, increment = (to_int(step.resolve(options.text(tag)), 1) for tag in ("start", "increment"))
    rows, number = rows.window(row_number(), keys)
    holder = step.new_field(options.text("resultfieldName"), INTEGER, length=10, precision=0)
    return rows.append(holder, counter_value(number, start=start, increment=increment))
