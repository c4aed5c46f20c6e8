from kettle_bridge.plan.expressions import Case, Column, Literal, when
from kettle_bridge.plan.field_comparison import equal
from kettle_bridge.plan.functions.logic import (
    all_of,
    is_null,
)
from kettle_bridge.plan.grouping import copies, keyed
from kettle_bridge.plan.operators import MergeJoin
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.joins.two_streams import named_inputs, require_same_layout
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, STRING

_KEEP_REFERENCE = "KETTLE_COMPATIBILITY_MERGE_ROWS_USE_REFERENCE_STREAM_WHEN_IDENTICAL"


@step_type("MergeRows", "Merge Rows (diff)", traits=Trait.ORDERS_INPUTS | Trait.ONE_LAYOUT)
def merge_rows(step: Step) -> Stream:
    old, new = named_inputs(step, "reference", "compare")
    require_same_layout(step, old, new)
    flag_holder = step.new_field(step.options.text("flag_field"), STRING)
    by = [old[key.value] for key in step.options.all("keys/key")]
    compared = [old[value.value] for value in step.options.all("values/value")]
    # The reference stream's metadata serves for both.
    old, old_keys = keyed(old, by)
    new, new_keys = keyed(new, [Field(field.holder, new[field.name].value) for field in by])
    old, has_old = old.compute(Literal(True, BOOLEAN))
    new, is_there = new.compute(Literal(True, BOOLEAN))
    new_fields, right_columns = copies(new.fields)
    has_new = Column(BOOLEAN)
    join = MergeJoin(
        step.origin,
        old.operator,
        new.operator,
        old_keys,
        new_keys,
        {**right_columns, has_new: is_there},
        keep_left=True,
        keep_right=True,
        descending=tuple(field.holder.sorted_descending for field in by),
    )
    both = all_of(has_old, has_new, *(equal(field, new_fields[old.position(field.name)]) for field in compared))
    rows, identical = old.on(join).compute(both)
    keeps_reference = (step.environment.get(_KEEP_REFERENCE) or "N").upper() != "N"
    rows, takes_old = rows.compute(when(identical, Literal(keeps_reference, BOOLEAN), is_null(has_new)))
    for at, (one, other) in enumerate(zip(old.fields, new_fields, strict=True)):
        rows = rows.put(at, one.holder, when(takes_old, one.value, other.value))
    flags = ((is_null(has_old), "new"), (is_null(has_new), "deleted"), (identical, "identical"))
    branches = tuple((condition, Literal(flag, STRING)) for condition, flag in flags)
    return rows.append(flag_holder, Case(branches, Literal("changed", STRING)))
