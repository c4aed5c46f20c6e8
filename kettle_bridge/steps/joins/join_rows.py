from kettle_bridge.plan.grouping import copies, widened
from kettle_bridge.plan.operators import Join
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.conditions import condition_of
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import position_of


@step_type("JoinRows", "Join Rows (cartesian product)", traits=Trait.UNORDERED | Trait.SEPARATE_INPUTS)
def join_rows(step: Step) -> Stream:
    names = list(step.incoming)
    if not names:
        raise step.error("no enabled hop leads to it. Add one.")
    # The main stream changes places with the first.
    main = position_of(step.options.text("main"), names) or 0
    names[0], names[main] = names[main], names[0]
    rows = step.input_from(names[0])
    for other in map(step.input_from, names[1:]):
        added, right_columns = copies(other.fields)
        rows = widened(rows.on(Join(step.origin, rows.operator, other.operator, (), (), right_columns)), added)
    condition = step.options.child("compare/condition")
    if condition.has("conditions/condition") or condition.text("leftvalue"):
        return rows.where(condition_of(step, rows, condition))
    return rows
