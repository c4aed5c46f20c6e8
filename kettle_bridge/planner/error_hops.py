"""Turns a step's caught failures into the rows of its error hop."""

from dataclasses import replace

from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.expressions import Case, Expression, Literal, Unavailable, when
from kettle_bridge.plan.functions.logic import any_of, fail, greater_integer, is_not_null
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Rejection, Step
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING


def route_errors(step: Step, result: Stream, code: str) -> tuple[Stream, Stream]:
    """The rows that go on, and the rejected ones with their error fields."""
    rejection = step.rejection
    if rejection is None:
        result, rejection = _split_off_failures(step, result, code)
    handling = step.definition.error_handling
    assert handling is not None
    rows = replace(rejection.rows, problems=None)
    for tag, value, length in (
        ("nr_valuename", rejection.count, 3),
        ("descriptions_valuename", rejection.description, -1),
        ("fields_valuename", rejection.fields, -1),
        ("codes_valuename", rejection.codes, -1),
    ):
        if name := step.resolve(handling.text(tag)):
            rows = rows.append(step.new_field(name, INTEGER if length > 0 else STRING, length=length), value)
    if to_int(step.resolve(handling.text("max_pct_errors")), -1) > 0:
        raise step.unsupported("a limit on the percentage of rejected rows is not supported")
    most = to_int(step.resolve(handling.text("max_errors")), -1, bits=64)
    if most > 0:
        rows, number = rows.window(row_number())
        stop = fail(message=f"more than {most} rows were rejected, which is this step's limit", returns=BOOLEAN)
        rows, _ = rows.compute(when(greater_integer(number, Literal(most, INTEGER)), stop, Literal(True, BOOLEAN)))
        step.effects.append(rows.operator)
    return result, rows


def _split_off_failures(step: Step, result: Stream, code: str) -> tuple[Stream, Rejection]:
    """By default a rejected row is the incoming one, with one error: the first that it met."""
    problems = result.problems or ()
    failed = [is_not_null(problem.message) for problem in problems]
    blamed: Expression = Case(
        tuple((condition, Literal(problem.field, STRING)) for condition, problem in zip(failed, problems, strict=True)),
        Literal(None, STRING),
    )
    bad, good = replace(result, problems=None).split(any_of(*failed))
    reason = "the error hop's description field holds Java's own messages"
    description = Unavailable(reason, STRING) if problems else Literal(None, STRING)
    return good, Rejection(
        bad.select(step.input.fields), Literal(1, INTEGER), description, blamed, Literal(code or None, STRING)
    )
