"""Metadata Structure of Stream."""

from kettle_bridge.plan.expressions import Expression, Literal, Unavailable
from kettle_bridge.plan.functions.aggregates import count_rows
from kettle_bridge.plan.functions.choice import pick
from kettle_bridge.plan.grouping import Measures
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.fields import precision_of
from kettle_bridge.values.types import INTEGER, STRING


@step_type(
    "StepMetastructure",
    "Metadata Structure of Stream",
    limits="Using the fields Comments and Origin. Languages other than English, in which Kettle names the fields.",
)
def metadata_structure(step: Step) -> Stream:
    if not step.environment.locale.startswith("en"):
        raise step.unsupported("Kettle translates the names of its fields, which is supported only in English")
    holders, measures = step.input.meta, Measures(step.input)
    count = measures.of(count_rows)
    rows, index = measures.aggregate().select(()).repeat(len(holders))
    columns = {
        "Position": [at + 1 for at in range(len(holders))],
        "Fieldname": holders.names,
        "Comments": None,
        "Type": [str(holder.type) for holder in holders],
        "Length": [holder.length for holder in holders],
        "Precision": [precision_of(holder) for holder in holders],
        "Origin": None,
    }
    for name, values in columns.items():
        kind = INTEGER if name in ("Position", "Length", "Precision") else STRING
        value: Expression = Unavailable("only PDI keeps a field's comments and origin", kind)
        if isinstance(values, list):
            value = pick(index, *(Literal(each, kind) for each in values or [None]))
        rows = rows.append(step.new_field(name, kind), value)
    if step.options.flag("outputRowcount"):
        rows = rows.append(step.new_field(step.options.text("rowcountField"), INTEGER), count)
    return rows
