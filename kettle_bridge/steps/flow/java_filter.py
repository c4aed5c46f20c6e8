from kettle_bridge.languages.java.compiler import compile_java_expression
from kettle_bridge.languages.long_expressions import cut_throughout
from kettle_bridge.plan.functions.logic import fail
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.conditions import required_target
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, TIMESTAMP


@step_type(
    "JavaFilter",
    "Java Filter",
    limits="As for User Defined Java Expression",
    traits=Trait.ROW_BY_ROW | Trait.PICKS_HOPS | Trait.HAS_EFFECTS,
)
def java_filter(step: Step) -> Stream | Routed:
    rows, text = step.input, step.resolve(step.options.text("condition"))
    if not text:
        raise step.error("it has no condition. Give it one.")
    if any(field.type is TIMESTAMP and field.name in text for field in rows.fields):
        raise step.unsupported("a Timestamp field in its condition is not supported; Kettle takes it for text")
    condition = compile_java_expression(step, rows, rows.fields, text)
    not_a_condition = fail(message=f"the condition gives a {condition.type}, not a boolean", returns=BOOLEAN)
    rows, test = cut_throughout(rows, condition.present() if condition.primitive_type == "boolean" else not_a_condition)
    rows, keeps = rows.compute(test)
    kept, others = rows.split(keeps)
    named = [name for name in map(step.options.text, ("send_true_to", "send_false_to")) if step.document.find(name)]
    if not named:
        return kept
    if len(named) == 1:
        raise step.error("it names a step for only one outcome. Name a step for both, or for neither.")
    if_true, if_false = (required_target(step, name) for name in named)
    return Routed(rows, {if_true: rows} if if_true == if_false else {if_true: kept, if_false: others})
