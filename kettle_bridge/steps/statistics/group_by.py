from kettle_bridge.documents.element import Element
from kettle_bridge.plan.conversion import as_number
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.field_comparison import sort_key
from kettle_bridge.plan.functions import aggregates
from kettle_bridge.plan.functions.counting import average
from kettle_bridge.plan.functions.logic import is_null, same_integer
from kettle_bridge.plan.functions.windows import row_number, running_total
from kettle_bridge.plan.grouping import Measures, keyed, widened
from kettle_bridge.plan.lazy import holds_object
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.aggregation import (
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
    percent_of,
    subject_of,
)
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.types import INTEGER, NUMBER

_CUMULATIVE = ("CUM_SUM", "CUM_AVG")


@step_type(
    "GroupBy",
    "Group By",
    limits="Refuses a percentile of NaN, distinct binary values and, with all rows, averages and cumulative sums of "
    "fields that are not numbers.",
)
def group_by(step: Step) -> Stream:
    options, rows = step.options, step.input
    by = [rows[entry.text("name")] for entry in options.all("group/field")]
    groups, all_rows = Measures(*keyed(rows, by)), options.flag("all_rows")
    results = [_result(step, groups, entry, all_rows) for entry in options.all("fields/field")]
    if not all_rows:
        return widened(groups.aggregate(last_row=True, row_if_empty=gives_row_if_empty(step)).select(()), by + results)
    if options.flag("add_linenr") and options.text("linenr_fieldname"):
        holder = step.new_field(options.text("linenr_fieldname"), INTEGER, length=10, precision=0)
        results.append(Field(holder, groups.of(row_number)))
    return widened(groups.window(), results)


def _result(step: Step, groups: Measures, entry: Element, all_rows: bool) -> Field:
    code, subject = code_of(entry.text("type")), subject_of(step, entry)
    groups.label = name = entry.text("aggregate") or ""
    value: Expression
    if subject is None or code == "COUNT_ANY":
        value = groups.of(aggregates.count_rows)
    elif all_rows and code in ("AVERAGE", *_CUMULATIVE) and subject.type not in NUMERIC:
        raise step.unsupported(f"field '{name}': Kettle gets the type of this result wrong; make its subject a number")
    elif all_rows and code in _CUMULATIVE:
        value = _cumulative(groups, subject, code)
    else:
        value = or_zero(step, _measure(step, groups, entry, subject))
    if all_rows:
        return Field(declared(step, entry, value.type, subject), value)
    return Field(described(step, entry, value.type, subject, is_copy=code in PICKS), value)


def _measure(step: Step, groups: Measures, entry: Element, subject: Field) -> Expression:
    code, value = code_of(entry.text("type")), subject.value
    match code:
        case "FIRST" | "LAST":
            return groups.of(
                aggregates.first if code == "FIRST" else aggregates.last, value, holds_object(groups.rows, subject)
            )
        case "MIN":
            chosen = [] if is_set(step, NULL_IS_LEAST) else [holds_object(groups.rows, subject)]
            return groups.of(aggregates.minimum, value, sort_key(subject), *chosen)
        case "MAX":
            return groups.of(aggregates.maximum, value, sort_key(subject))
        case "STD_DEV_SAMPLE":
            return groups.of(aggregates.standard_deviation, numbers(subject), sample=True)
        case "PERCENTILE_NEAREST_RANK":
            return groups.of(aggregates.nearest_rank, numbers(subject), percent=percent_of(step, entry))
        case "CUM_SUM" | "CUM_AVG":
            return Literal(None, subject.type if subject.type in NUMERIC else NUMBER)
    result = common_measure(step, groups, entry, subject, as_numbers=False)
    if code == "COUNT_DISTINCT":
        return when(same_integer(result, Literal(0, INTEGER)), Literal(None, INTEGER), result)
    return result


def _cumulative(groups: Measures, subject: Field, code: str) -> Expression:
    total = groups.of(running_total, subject.value)
    if code == "CUM_SUM":
        return total
    count = groups.of(running_total, when(is_null(subject.value), Literal(0, INTEGER), Literal(1, INTEGER)))
    return average(as_number(Field(subject.holder, total)) if subject.type is INTEGER else total, count)
