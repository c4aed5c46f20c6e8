from kettle_bridge.languages.java.compiler import compile_java_expression
from kettle_bridge.languages.java.typed import BOXES, CLASSES, Typed, not_supported
from kettle_bridge.languages.long_expressions import cut_throughout
from kettle_bridge.plan.expressions import Expression, Literal
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import failing_unless_null
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.scripting.expression_fields import ComputedField, computed_fields, visible_fields
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import DATE, INTEGER, KettleType


@step_type(
    "Janino",
    "User Defined Java Expression",
    error_code="UJE001",
    limits="Classes and methods other than the common ones of text, numbers and dates",
    traits=Trait.ROW_BY_ROW | Trait.HAS_EFFECTS,
)
def java_expression(step: Step) -> Stream:
    rows, computed = step.input, computed_fields(step)
    for field in computed:
        if field.holder.type != field.declared:
            raise step.unsupported(
                f"it puts a {field.declared} into the {field.holder.type} field '{field.holder.name}'; add a field",
                "Java: replacing a field of another type",
            )
        result = compile_java_expression(step, rows, visible_fields(rows, computed), field.text)
        rows, value = cut_throughout(rows, _as_declared(result, field))
        rows = rows.put(field.position, field.holder, value)
    return rows


def _as_declared(result: Typed, field: ComputedField) -> Expression:
    """Kettle converts nothing but an int."""
    kind = BOXES.get(result.type, result.type)
    if kind == "null":
        return Literal(None, field.declared)
    if kind == CLASSES.get(field.declared) or (kind == "Integer" and field.declared is INTEGER):
        return result.value
    if not isinstance(result.value.type, KettleType) or (kind == "Timestamp" and field.declared is DATE):
        raise not_supported(f"a {kind} as the value of a {field.declared} field")
    message = f"the expression gives a {result.type}, but the field is a {field.declared}. Change one of them."
    return failing_unless_null(result.value, message, field.declared)
