from kettle_bridge.plan.expressions import Literal, when
from kettle_bridge.plan.field_comparison import equal
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.typed_constants import reading
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import convert_value
from kettle_bridge.values.types import STRING


@step_type("NullIf", "Null If", traits=Trait.ROW_BY_ROW)
def null_if(step: Step) -> Stream:
    rows = step.input
    for entry in step.options.all("fields/field"):
        field = rows[entry.text("name")]
        holder = field.holder
        text = entry.text("value") or (None if step.environment.empty_is_null else "")
        with reading(step, holder):
            value = convert_value(text, step.new_field(field.name, STRING, mask=holder.mask), holder)
        is_match = equal(field, Field(holder, Literal(value, field.type)))
        rows = rows.put(rows.position(field.name), holder, when(is_match, Literal(None, field.type), field.value))
    return rows
