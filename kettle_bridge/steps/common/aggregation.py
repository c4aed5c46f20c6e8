"""What Group By, Memory Group By and the Denormaliser share."""

from decimal import Decimal
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.jdk.numbers import parse_double
from kettle_bridge.plan.conversion import as_number, as_string
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.field_comparison import present, sort_key
from kettle_bridge.plan.functions import aggregates
from kettle_bridge.plan.functions.counting import average
from kettle_bridge.plan.functions.logic import all_of, coalesce, fail, is_not_null, is_null
from kettle_bridge.plan.grouping import Measures
from kettle_bridge.plan.lazy import as_java_appends
from kettle_bridge.plan.stream import Field
from kettle_bridge.steps.context import Step
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.fields import FieldHolder, precision_of
from kettle_bridge.values.types import BIGNUMBER, BINARY, INTEGER, NUMBER, STRING

_ZEROS: dict[Any, Any] = {INTEGER: 0, NUMBER: 0.0, BIGNUMBER: Decimal(0), STRING: ""}
# Files from before Kettle had codes for its aggregations hold these descriptions.
_CODES = {
    "AVERAGE (MEAN)": "AVERAGE",
    "MINIMUM": "MIN",
    "MAXIMUM": "MAX",
    "NUMBER OF VALUES": "COUNT_ALL",
    "NUMBER OF VALUES (N)": "COUNT_ALL",
    "NUMBER OF DISTINCT VALUES (N)": "COUNT_DISTINCT",
    "NUMBER OF ROWS (WITHOUT FIELD ARGUMENT)": "COUNT_ANY",
    "CONCATENATE STRINGS SEPARATED BY ,": "CONCAT_COMMA",
    "CONCATENATE STRINGS SEPARATED BY": "CONCAT_STRING",
    "FIRST NON-NULL VALUE": "FIRST",
    "LAST NON-NULL VALUE": "LAST",
    "FIRST VALUE": "FIRST_INCL_NULL",
    "LAST VALUE": "LAST_INCL_NULL",
    "STANDARD DEVIATION": "STD_DEV",
    "STANDARD DEVIATION (POPULATION)": "STD_DEV",
    "STANDARD DEVIATION (SAMPLE)": "STD_DEV_SAMPLE",
    "PERCENTILE (LINEAR INTERPOLATION)": "PERCENTILE",
    "PERCENTILE (NEAREST-RANK METHOD)": "PERCENTILE_NEAREST_RANK",
    "CUMULATIVE SUM (ALL ROWS OPTION ONLY!) ": "CUM_SUM",
    "CUMULATIVE AVERAGE (ALL ROWS OPTION ONLY!)": "CUM_AVG",
}
COUNTS = ("COUNT_ALL", "COUNT_DISTINCT", "COUNT_ANY")
PICKS = ("FIRST", "LAST", "FIRST_INCL_NULL", "LAST_INCL_NULL", "MIN", "MAX")
NULL_IS_LEAST = "KETTLE_AGGREGATION_MIN_NULL_IS_VALUED"


def code_of(text: str | None) -> str:
    written = (text or "-").upper()
    return _CODES.get(written, written)


def is_set(step: Step, variable: str) -> bool:
    return (step.settings.variables.get(variable) or "").upper() in ("Y", "YES", "TRUE", "1")


def gives_row_if_empty(step: Step) -> bool:
    counts = any(code_of(entry.text("type")) in COUNTS for entry in step.options.all("fields/field"))
    return step.options.flag("give_back_row", default=counts)


def or_zero(step: Step, value: Expression) -> Expression:
    if not is_set(step, "KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO"):
        return value
    if value.type in _ZEROS:
        return coalesce(value, Literal(_ZEROS[value.type], value.type))
    message = f"a {value.type} has no zero for KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO. Filter out null values first."
    return when(is_null(value), fail(message=message, returns=value.type), value)


def declared(step: Step, entry: Element, kind: Any, subject: Field | None) -> FieldHolder:
    """A result's field as both Group By steps announce it, with the subject's mask whatever the type."""
    holder = step.new_field(entry.text("aggregate"), kind, **({"mask": subject.holder.mask} if subject else {}))
    return holder.changed(length=10, precision=0) if code_of(entry.text("type")) in COUNTS else holder


def described(step: Step, entry: Element, kind: Any, subject: Field | None, is_copy: bool) -> FieldHolder:
    """A result's field as it comes out with one row for each group. It may be a copy of the subject's."""
    holder = step.new_field(entry.text("aggregate"), kind)
    if subject is None or code_of(entry.text("type")) in COUNTS:
        return holder
    if is_copy:
        return subject.holder.changed(name=holder.name)
    return holder.changed(length=subject.holder.length, precision=precision_of(subject.holder))


def subject_of(step: Step, entry: Element) -> Field | None:
    rows, name = step.input, entry.text("subject")
    if code_of(entry.text("type")) != "COUNT_ANY":
        return rows[name]
    return rows.fields[rows.position(name)] if rows.has(name) else None


def common_measure(step: Step, groups: Measures, entry: Element, subject: Field, as_numbers: bool) -> Expression:
    """The aggregations on which both Group By steps agree. `as_numbers`: every sum is a Number."""
    code = code_of(entry.text("type"))
    match code:
        case "SUM" | "AVERAGE":
            keeps_type = subject.type in NUMERIC and not as_numbers
            total = groups.of(aggregates.total, subject.value if keeps_type else as_number(subject))
            return total if code == "SUM" else average(total, groups.of(aggregates.count, present(subject)))
        case "COUNT_ALL":
            return groups.of(aggregates.count, present(subject))
        case "COUNT_DISTINCT" if subject.type is BINARY:
            raise step.unsupported(f"field '{subject.name}': counting distinct binary values is not supported")
        case "COUNT_DISTINCT":
            key = sort_key(subject) if subject.type is BIGNUMBER else present(subject)
            return groups.of(aggregates.count_distinct, key)
        case "FIRST_INCL_NULL" | "LAST_INCL_NULL":
            return groups.of(aggregates.first if code == "FIRST_INCL_NULL" else aggregates.last, subject.value)
        case "CONCAT_COMMA" | "CONCAT_STRING":
            separator = ", " if code == "CONCAT_COMMA" else step.resolve(entry.text("valuefield") or "")
            texts = as_java_appends(groups.rows, subject, _written(subject))
            return groups.of(aggregates.join_texts, texts, separator=separator)
        case "MEDIAN" | "PERCENTILE":
            percent = 50.0 if code == "MEDIAN" else percent_of(step, entry)
            return groups.of(aggregates.percentile, numbers(subject), percent=percent)
        case "STD_DEV":
            return groups.of(aggregates.standard_deviation, numbers(subject), sample=False)
    raise step.error(f"field '{entry.text('aggregate')}': there is no aggregation '{code}' here. Choose another.")


def numbers(subject: Field, skips_nulls: bool = True) -> Expression:
    """For statistics. Kettle fails on a null that it does not skip, such as text that converts to one."""
    number = as_number(subject)
    if skips_nulls and subject.type is not STRING:
        return number
    unexpected = all_of(is_null(number), is_not_null(present(subject))) if skips_nulls else is_null(number)
    return when(unexpected, fail(message="this statistic needs a number. Filter out that row.", returns=NUMBER), number)


def percent_of(step: Step, entry: Element) -> float:
    percent = parse_double(entry.text("valuefield") or "")
    if not 0 < percent <= 100:
        raise step.error(f"field '{entry.text('aggregate')}': there is no percentile {percent:g}. Use 1 to 100.")
    return percent


def _written(subject: Field) -> Expression:
    text = as_string(subject)
    # Padding turns null into spaces.
    return when(is_null(subject.value), Literal(None, STRING), text) if subject.holder.output_padding else text
