from kettle_bridge.plan.field_comparison import alike
from kettle_bridge.plan.grouping import copies, keyed, widened
from kettle_bridge.plan.operators import MergeJoin
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.joins.two_streams import named_inputs
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait

# Whether unmatched rows are kept from the left, and from the right.
_KEEPS = {
    "INNER": (False, False),
    "LEFT OUTER": (True, False),
    "RIGHT OUTER": (False, True),
    "FULL OUTER": (True, True),
}


@step_type("MergeJoin", "Merge Join", traits=Trait.ORDERS_INPUTS)
def merge_join(step: Step) -> Stream:
    kind = step.options.text("join_type") or ""
    if kind.upper() not in _KEEPS:
        raise step.error(f"there is no join type '{kind}'. Use INNER, LEFT OUTER, RIGHT OUTER or FULL OUTER.")
    left, right = named_inputs(step, "step1", "step2")
    left_by = [left[key.value] for key in step.options.all("keys_1/key")]
    right_by = [right[key.value] for key in step.options.all("keys_2/key")]
    # Each side finds its own runs of equal rows, but the left side's fields decide what matches.
    # Keys that the other side has no partner for count only for the runs.
    left, left_runs = keyed(left, left_by)
    right, right_runs = keyed(right, right_by)
    pairs = list(map(alike, left_by, right_by))
    left, left_keys = keyed(left, [one for one, _ in pairs])
    right, right_keys = keyed(right, [other for _, other in pairs])
    added, right_columns = copies(right.fields)
    join = MergeJoin(
        step.origin,
        left.operator,
        right.operator,
        left_keys,
        right_keys,
        right_columns,
        *_KEEPS[kind.upper()],
        descending=tuple(one.holder.sorted_descending for one, _ in pairs),
        runs=(left_runs, right_runs),
    )
    return widened(left.on(join), added)
