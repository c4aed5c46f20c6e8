from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kettle_bridge.documents.element import Element
from kettle_bridge.plan.expressions import Case, Column, Expression, Literal, Unavailable, when
from kettle_bridge.plan.field_comparison import alike, sort_key
from kettle_bridge.plan.functions.logic import any_of, fail, is_not_null, same_integer
from kettle_bridge.plan.functions.messages import count_true, join_present
from kettle_bridge.plan.operators import Aggregate, Join
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.validation.validations import Check, Validation, worded
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING

_NO_TEXT = Literal(None, STRING)


class _Error(NamedTuple):
    fails: Expression
    description: Expression
    field: Expression
    code: Expression
    stop: Expression  # fails the run, where there is no error hop


@step_type("Validator", "Data Validator", error_code="", limits="Bounds together with values from another step")
def validator(step: Step) -> Stream:
    entries = step.options.all("validator_field")
    sourcing = [entry for entry in entries if entry.flag("is_sourcing_values")]
    # A value that cannot be converted stops this step, error hop or not.
    rows = replace(step.input_except(*(entry.text("sourcing_step") for entry in sourcing)), problems=None)
    errors = []
    for entry in entries:
        is_sourced = None
        if entry in sourcing:
            rows, is_sourced = _look_up(step, rows, entry, sourcing)
        errors += [_error(step, entry, rows, check) for check in Validation(step, entry, rows, is_sourced).checks()]
    if not step.has_error_hop:
        stops = Case(tuple((error.fails, error.stop) for error in errors), Literal(True, BOOLEAN))
        return rows.compute(stops)[0] if errors else rows
    return (_reject_for_all if step.options.flag("validate_all") else _reject_for_first)(step, rows, errors)


def _error(step: Step, options: Element, rows: Stream, check: Check) -> _Error:
    name, value = options.text("name"), rows[options.text("name")].value
    code = step.resolve(options.text("error_code")) if options.text("error_code") else f"KVD{check.number:03}"
    description: Expression
    if own := options.text("error_description"):
        description = Literal(step.resolve(own), STRING)
    elif step.environment.locale.startswith("en"):
        description = worded((f"\nDuring validation of field '{name}' we found that ", *check.wording, "\n"))
    else:
        description = Unavailable("PDI translates the validator's own descriptions; give each validation one", STRING)
    problem = f"field '{name}' fails validation '{options.text('validation_name') or name}' ({own or code})."
    stop = fail(value, message=f"{problem} Add an error hop, or correct the value: ", returns=BOOLEAN)
    return _Error(check.fails, description, Literal(name, STRING), Literal(code, STRING), stop)


def _look_up(step: Step, rows: Stream, entry: Element, sourcing: list[Element]) -> tuple[Stream, Expression]:
    """Whether each row's value is among another step's. All validations use the first field named for that step."""
    name = (entry.text("sourcing_step") or "").lower()
    first = next(other for other in sourcing if (other.text("sourcing_step") or "").lower() == name)
    allowed = step.input_from(entry.text("sourcing_step"))
    if entry.text("min_value") or entry.text("max_value"):
        raise step.unsupported("bounds together with allowed values from another step are not supported")
    source = allowed[first.text("sourcing_field")]
    value, candidate = alike(rows[entry.text("name")], source)
    rows, key = rows.compute(sort_key(value))
    allowed, other_key = allowed.compute(sort_key(candidate))
    found = Column(other_key.type, "allowed")
    distinct = Aggregate(step.origin, allowed.operator, (other_key,), False, {})
    joined = Join(step.origin, rows.operator, distinct, (key,), (other_key,), {found: other_key}, keep_left=True)
    return rows.on(joined), is_not_null(found)


def _reject_for_first(step: Step, rows: Stream, errors: list[_Error]) -> Stream:
    numbers = ((error.fails, Literal(number, INTEGER)) for number, error in enumerate(errors))
    rows, first = rows.compute(Case(tuple(numbers), Literal(None, INTEGER)))
    bad, good = rows.split(is_not_null(first))
    _reject_each(step, bad, first, errors)
    return good


def _reject_for_all(step: Step, rows: Stream, errors: list[_Error]) -> Stream:
    failed = []
    for error in errors:
        rows, column = rows.compute(error.fails)
        failed.append(column)
    bad, good = rows.split(any_of(*failed))
    if not step.options.flag("concat_errors"):
        bad, number = bad.repeat(len(errors))
        _reject_each(step, bad.where(_chosen(number, failed, Literal(False, BOOLEAN))), number, errors)
        return good
    separator = step.options.text("concat_separator") or "null"

    def joined(texts: list[Expression]) -> Expression:
        return join_present(*(when(*pair, _NO_TEXT) for pair in zip(failed, texts, strict=True)), separator=separator)

    step.reject(
        bad,
        count=count_true(*failed),
        description=joined([error.description for error in errors]),
        fields=joined([error.field for error in errors]),
        codes=joined([error.code for error in errors]),
    )
    return good


def _reject_each(step: Step, rows: Stream, number: Column, errors: list[_Error]) -> None:
    step.reject(
        rows,
        count=Literal(1, INTEGER),
        description=_chosen(number, [error.description for error in errors], _NO_TEXT),
        fields=_chosen(number, [error.field for error in errors], _NO_TEXT),
        codes=_chosen(number, [error.code for error in errors], _NO_TEXT),
    )


def _chosen(number: Column, values: Sequence[Expression], otherwise: Literal) -> Expression:
    branches = ((same_integer(number, Literal(at, INTEGER)), value) for at, value in enumerate(values))
    return Case(tuple(branches), otherwise)
