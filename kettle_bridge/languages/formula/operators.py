"""A formula's operators."""

from functools import partial

from kettle_bridge.languages.formula.values import (
    ZERO,
    Conversions,
    Kind,
    Plain,
    Value,
    double,
    for_each_kind,
    given,
    in_turn,
    leaves,
    not_supported,
)
from kettle_bridge.languages.java.operators import compared
from kettle_bridge.plan.expressions import Call, Expression, Literal, when
from kettle_bridge.plan.functions import arithmetic, formula, java, text
from kettle_bridge.plan.functions.logic import is_null
from kettle_bridge.plan.functions.ordering import text_key
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, INTEGER, NUMBER

_ARITHMETIC = {"+": arithmetic.add, "-": arithmetic.subtract, "*": arithmetic.multiply, "/": formula.divide}
_COMPARISONS = {"=": "==", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_NUMERIC = (Kind.NUMBER, Kind.LOGICAL, Kind.DAY, Kind.MOMENT, Kind.TIME)
_MOST_PAIRS_OF_KINDS = 400


def infix(convert: Conversions, operator: str, left: Value, right: Value) -> Value:
    if operator == "&":
        return Plain(Kind.TEXT, joined(convert.text(left), convert.text(right)))
    if operator in _COMPARISONS:
        return Plain(Kind.LOGICAL, comparison(convert, _COMPARISONS[operator], left, right))
    # Here, unlike in a function, text that is no number counts as zero.
    first, second = convert.number(left, ZERO), convert.number(right, ZERO)
    if operator == "^":
        return Plain(Kind.NUMBER, in_turn(java.power, double(first), double(second)))
    return Plain(Kind.NUMBER, in_turn(_ARITHMETIC[operator], first, second))


def joined(first: Expression, *others: Expression) -> Expression:
    earlier = first.arguments if isinstance(first, Call) and first.function is text.concat else (first,)
    return in_turn(text.concat, *earlier, *others)


def comparison(convert: Conversions, operator: str, left: Value, right: Value) -> Expression:
    if len(list(leaves(left))) * len(list(leaves(right))) > _MOST_PAIRS_OF_KINDS:
        raise not_supported("comparing two long choices between values of different types")

    def with_right(first: Plain) -> Expression:
        return given(first.value, for_each_kind(right, BOOLEAN, partial(_compare, convert, operator, first)))

    return for_each_kind(left, BOOLEAN, with_right)


def _compare(convert: Conversions, operator: str, left: Plain, right: Plain) -> Expression:
    """The left value is known to be available."""
    first, second, is_equality = left.value, right.value, operator in ("==", "!=")
    is_numeric = left.kind in _NUMERIC or right.kind in _NUMERIC
    as_texts = _compare_texts(operator, convert.text(left), convert.text(right))
    if left.kind is right.kind is Kind.TEXT:
        answer = as_texts
    elif first.type == second.type and first.type is not BIGNUMBER and not (is_equality and first.type is NUMBER):
        answer = compared(operator, first, second)
    elif is_numeric:
        numbers = convert.number_or_null(left), convert.number_or_null(right)
        answer = compared(operator, java.order_of(*numbers), Literal(0, INTEGER))
        for side, number in zip((left, right), numbers, strict=True):
            answer = when(is_null(number), as_texts, answer) if side.kind is Kind.TEXT else answer
    elif is_equality and Kind.TEXT not in (left.kind, right.kind):
        answer = Literal(operator == "!=", BOOLEAN)
    else:
        answer = as_texts
    return given(second, answer)


def _compare_texts(operator: str, left: Expression, right: Expression) -> Expression:
    return (
        compared(operator, left, right)
        if operator in ("==", "!=")
        else compared(operator, text_key(left), text_key(right))
    )
