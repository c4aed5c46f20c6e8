from kettle_bridge.documents.element import Element
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.field_comparison import map_keys, present, sort_key
from kettle_bridge.plan.functions import aggregates
from kettle_bridge.plan.functions.logic import coalesce, is_not_null, same_integer
from kettle_bridge.plan.grouping import Measures, as_columns, widened
from kettle_bridge.plan.lazy import holds_object
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.aggregation import (
    COUNTS,
    NULL_IS_LEAST,
    PICKS,
    code_of,
    common_measure,
    declared,
    described,
    gives_row_if_empty,
    is_set,
    numbers,
    or_zero,
    subject_of,
)
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.fields import position_of
from kettle_bridge.values.types import INTEGER

_SUMS_ARE_NUMBERS = "KETTLE_COMPATIBILITY_MEMORY_GROUP_BY_SUM_AVERAGE_RETURN_NUMBER_TYPE"


@step_type(
    "MemoryGroupBy",
    "Memory Group By",
    limits="Refuses a percentile of NaN, distinct binary values, and a result that changes a group field's type.",
    traits=Trait.UNORDERED,
)
def memory_group_by(step: Step) -> Stream:
    rows = step.input
    by = [rows[entry.text("name")] for entry in step.options.all("group/field")]
    groups = Measures(*as_columns(rows, map_keys(by)), adjacent=False)
    fields = list(by)
    for entry in step.options.all("fields/field"):
        result = _result(step, groups, entry)
        taken = position_of(result.name, (field.name for field in fields))
        if taken is not None and taken < len(by) and by[taken].name == result.name:
            # Kettle finds a result's field by name, and so gives its metadata to the group field.
            if result.type is not by[taken].type:
                raise step.unsupported(f"field '{result.name}' is both a group field and a result; rename the result")
            fields[taken] = Field(result.holder, by[taken].value)
        if taken is not None and taken < len(by):
            result = Field(declared(step, entry, result.type, subject_of(step, entry)), result.value)
        fields.append(result)
    plain = [field.changed(storage=None) for field in fields]
    return widened(groups.aggregate(row_if_empty=gives_row_if_empty(step)).select(()), plain)


def _result(step: Step, groups: Measures, entry: Element) -> Field:
    code, subject = code_of(entry.text("type")), subject_of(step, entry)
    groups.label = entry.text("aggregate") or ""
    value: Expression
    if subject is None or code == "COUNT_ANY":
        value = groups.of(aggregates.count_rows)
    else:
        value = or_zero(step, _measure(step, groups, entry, subject))
    if code not in COUNTS and gives_row_if_empty(step):
        is_empty = same_integer(groups.of(aggregates.count_rows), Literal(0, INTEGER))
        value = when(is_empty, Literal(None, value.type), value)
    sums_alike = code in ("SUM", "AVERAGE") and subject and subject.type in NUMERIC
    is_copy = code in PICKS or bool(sums_alike and not is_set(step, _SUMS_ARE_NUMBERS))
    return Field(described(step, entry, value.type, subject, is_copy), value)


def _measure(step: Step, groups: Measures, entry: Element, subject: Field) -> Expression:
    """Each result starts as the group's first value, which stays, even as empty text, if nothing replaces it."""
    code, value = code_of(entry.text("type")), subject.value
    known = is_not_null(present(subject))
    if code == "FIRST" and subject.holder.storage:
        return groups.of(aggregates.first, value, holds_object(groups.rows, subject))
    if code == "FIRST":
        return coalesce(groups.of(aggregates.first, value), groups.of(aggregates.first, value, known))
    if code == "LAST":
        return coalesce(groups.of(aggregates.last, value, known), groups.of(aggregates.first, value))
    if code in ("MIN", "MAX"):
        # Unlike Group By, it lets an earlier descending sort turn its comparison around.
        extreme = aggregates.minimum if (code == "MIN") != subject.holder.sorted_descending else aggregates.maximum
        if code == "MAX" or is_set(step, NULL_IS_LEAST):
            return groups.of(extreme, value, sort_key(subject))
        return coalesce(groups.of(extreme, value, sort_key(subject), known), groups.of(aggregates.first, value))
    if code == "STD_DEV":
        return groups.of(aggregates.standard_deviation, numbers(subject, skips_nulls=False), sample=False)
    return common_measure(step, groups, entry, subject, as_numbers=is_set(step, _SUMS_ARE_NUMBERS))
