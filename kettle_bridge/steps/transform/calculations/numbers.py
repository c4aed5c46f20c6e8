"""Arithmetic. It is done in the type of field A, to which the others are converted first."""

import decimal
from collections.abc import Callable
from decimal import Decimal
from functools import partial, reduce

from kettle_bridge.jdk.numbers import HALF_CEILING, ROUNDING_MODES, UNNECESSARY, parse_long
from kettle_bridge.plan.conversion import as_number, as_type, convert
from kettle_bridge.plan.expressions import Expression, Literal, Unavailable, when
from kettle_bridge.plan.functions import arithmetic as do
from kettle_bridge.plan.functions import text
from kettle_bridge.plan.functions.conversion import cast
from kettle_bridge.plan.functions.logic import any_of, coalesce, is_null, same_integer
from kettle_bridge.plan.stream import Field
from kettle_bridge.steps.common.text_fields import required
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.transform.calculations.operands import (
    Calculation,
    Operands,
    null_if_any_is,
    on_operands,
    wrong_type,
)
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.types import (
    BIGNUMBER,
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    STRING,
    TIMESTAMP,
    DataType,
    KettleType,
)

_NO_PLACES = Literal(0, INTEGER)
_NO_ROUNDING = Literal(7, INTEGER)


def _numeric(make: Callable[..., Expression], *fields: Field) -> Expression:
    kind = fields[0].type
    return on_operands(make, fields, [kind] * len(fields)) if kind in NUMERIC else wrong_type(fields)


def _to(kind: KettleType, value: Expression) -> Expression:
    return value if value.type is kind else cast(value, source=value.type, target=kind)


def _product(left: Expression, right: Expression) -> Expression:
    product = do.multiply(left, right)
    return do.drop_zero_fraction(product) if left.type is BIGNUMBER else product


def _quotient(step: Step, left: Expression, right: Expression) -> Expression:
    if left.type is not BIGNUMBER:
        return (do.divide_integers if left.type is INTEGER else do.divide_numbers)(left, right)
    variables = step.settings.variables
    precision = parse_long(variables.get("KETTLE_BIGDECIMAL_DIVISION_PRECISION", "0"), bits=32)
    rounding = f"ROUND_{variables.get('KETTLE_BIGDECIMAL_DIVISION_ROUNDING_MODE')}"
    rounding = rounding if rounding in (*ROUNDING_MODES, UNNECESSARY) else decimal.ROUND_HALF_EVEN
    return do.drop_zero_fraction(do.divide_bignumbers(left, right, precision=max(precision, 0), rounding=rounding))


def _hundred(kind: DataType) -> Literal:
    return Literal(100 if kind is INTEGER else 100.0 if kind is NUMBER else Decimal(100), kind)


def _sum(*fields: Field) -> Expression:
    a, b = fields[:2]
    if a.type is STRING:
        return on_operands(text.concat, fields, [STRING] * len(fields))
    if a.type is BOOLEAN:
        # Field C counts only by being null.
        return null_if_any_is(fields, any_of(a.value, as_type(b, BOOLEAN)))
    if a.type in NUMERIC and b.type is STRING and len(fields) == 2:
        assert isinstance(a.type, KettleType)
        return null_if_any_is(fields, coalesce(do.add(a.value, as_type(b, a.type)), a.value))
    return _numeric(lambda *values: reduce(do.add, values), *fields)


def _difference(given: Operands) -> Expression:
    kind = given.a.type if given.a.type in NUMERIC else INTEGER
    return on_operands(do.subtract, [given.a, given.b], [kind, kind])


def _multiple(a: Field, b: Field) -> Expression:
    for words, times in ((a, b), (b, a)):
        if words.type is STRING and times.type in NUMERIC:
            return on_operands(text.repeat, [words, times], [STRING, INTEGER])
    return _numeric(_product, a, b)


def _text_if_any_is(*fields: Field) -> DataType:
    return STRING if any(field.type is STRING for field in fields) else fields[0].type


def _percentage(given: Operands) -> Expression:
    return _numeric(lambda a, b: _quotient(given.step, _product(_hundred(a.type), a), b), given.a, given.b)


def _with_percentage(change: Callable[..., Expression], given: Operands) -> Expression:
    return _numeric(lambda a, b: change(a, _quotient(given.step, _product(a, b), _hundred(a.type))), given.a, given.b)


def _root(square: Expression, kind: DataType) -> Expression:
    root = do.square_root(square)
    return do.printed_bignumber(root) if kind is BIGNUMBER else _to(INTEGER, root) if kind is INTEGER else root


def _hypotenuse(given: Operands) -> Expression:
    def make(a: Expression, b: Expression) -> Expression:
        return _root(_to(NUMBER, do.add(do.multiply(a, a), do.multiply(b, b))), given.a.type)

    fields, kind = [given.a, given.b], INTEGER if given.a.type is INTEGER else NUMBER
    return on_operands(make, fields, [kind, kind]) if given.a.type in NUMERIC else wrong_type(fields)


def _nearest(value: Expression) -> Expression:
    """Even a BigNumber goes by way of a double and a long."""
    assert isinstance(value.type, KettleType)
    return value if value.type is INTEGER else _to(value.type, _to(INTEGER, _to(NUMBER, value)))


def _whole(direction: Callable[..., Expression], value: Expression) -> Expression:
    if value.type is BIGNUMBER:
        return do.exact_bignumber(direction(_to(NUMBER, value)))
    return value if value.type is INTEGER else direction(value)


def _absolute(value: Expression) -> Expression:
    """An Integer goes by way of a double."""
    return do.absolute(do.truncate(_to(NUMBER, value)) if value.type is INTEGER else value)


def _rounded_to_b(given: Operands, make: Callable[..., Expression]) -> Expression:
    fields = [given.a, given.b]
    return on_operands(make, fields, [given.a.type, INTEGER]) if given.a.type in NUMERIC else wrong_type(fields)


def _round_to_places(given: Operands) -> Expression:
    is_even = given.step.settings.properties.get("ROUND_2_MODE", "").upper() == decimal.ROUND_HALF_EVEN
    return _rounded_to_b(given, partial(do.round_to, rounding=decimal.ROUND_HALF_EVEN if is_even else HALF_CEILING))


def _mode(field: Field) -> Expression:
    return do.truncate(required(as_number(field), field.name))


def _round_in_mode_b(given: Operands) -> Expression:
    mode = _mode(given.b)
    rounded = _numeric(lambda a: do.round_by_mode(a, _NO_PLACES, mode), given.a)
    return when(same_integer(mode, _NO_ROUNDING), _numeric(lambda a: a, given.a), rounded)


def _round_in_mode_c(given: Operands) -> Expression:
    mode = _mode(given.c)
    rounded = _rounded_to_b(given, lambda a, b: do.round_by_mode(a, b, mode))
    # A missing mode fails even when there is nothing to round.
    return when(is_null(mode), Literal(None, rounded.type), rounded)


def _remainder(given: Operands) -> Expression:
    """Unlike the others, this is done in the type of the new field."""
    kind = given.target.type
    a, b = (Field(given.target, convert(field, given.target)) for field in (given.a, given.b))
    if kind is BIGNUMBER:
        return do.drop_zero_fraction(do.remainder_of_bignumbers(a.value, b.value))
    if kind in NUMERIC:
        return (do.remainder_of_integers if kind is INTEGER else do.remainder_of_numbers)(a.value, b.value)
    return wrong_type([a, b])


def _first_not_null(given: Operands) -> Expression:
    a, b = given.a, given.b
    assert isinstance(a.type, KettleType)
    if a.type is TIMESTAMP and b.type is not TIMESTAMP:
        return Unavailable(f"Kettle puts the {b.type} '{b.name}' in a Timestamp unconverted", TIMESTAMP)
    return when(is_null(a.value), as_type(b, a.type), as_type(a, a.type))


CALCULATIONS = {
    "ADD": Calculation(lambda x: _sum(x.a, x.b), NUMBER, lambda x: _text_if_any_is(x.a, x.b)),
    "ADD3": Calculation(lambda x: _sum(x.a, x.b, x.c), NUMBER, lambda x: _text_if_any_is(x.a, x.b, x.c)),
    "SUBTRACT": Calculation(_difference, NUMBER, lambda x: INTEGER if x.a.type in (DATE, TIMESTAMP) else x.a.type),
    "MULTIPLY": Calculation(lambda x: _multiple(x.a, x.b), NUMBER, lambda x: _text_if_any_is(x.a, x.b)),
    "DIVIDE": Calculation(lambda x: _numeric(partial(_quotient, x.step), x.a, x.b), NUMBER),
    "REMAINDER": Calculation(_remainder, NUMBER),
    "SQUARE": Calculation(lambda x: _multiple(x.a, x.a), NUMBER),
    "SQUARE_ROOT": Calculation(
        lambda x: _numeric(lambda a: _root(do.not_negative(_to(NUMBER, a)), a.type), x.a), NUMBER
    ),
    "PERCENT_1": Calculation(_percentage, NUMBER),
    "PERCENT_2": Calculation(partial(_with_percentage, do.subtract), NUMBER),
    "PERCENT_3": Calculation(partial(_with_percentage, do.add), NUMBER),
    "COMBINATION_1": Calculation(lambda x: _numeric(lambda a, b, c: do.add(a, _product(b, c)), x.a, x.b, x.c), NUMBER),
    "COMBINATION_2": Calculation(_hypotenuse, NUMBER),
    "ROUND_1": Calculation(lambda x: _numeric(_nearest, x.a), INTEGER),
    "ROUND_2": Calculation(_round_to_places, NUMBER),
    "ROUND_STD_1": Calculation(
        lambda x: _numeric(lambda a: do.round_to(a, _NO_PLACES, rounding=decimal.ROUND_HALF_UP), x.a), INTEGER
    ),
    "ROUND_STD_2": Calculation(
        lambda x: _rounded_to_b(x, partial(do.round_to, rounding=decimal.ROUND_HALF_UP)), NUMBER
    ),
    "ROUND_CUSTOM_1": Calculation(_round_in_mode_b, NUMBER),
    "ROUND_CUSTOM_2": Calculation(_round_in_mode_c, NUMBER),
    "CEIL": Calculation(lambda x: _numeric(partial(_whole, do.ceiling), x.a), INTEGER),
    "FLOOR": Calculation(lambda x: _numeric(partial(_whole, do.floor), x.a), INTEGER),
    "ABS": Calculation(lambda x: _numeric(_absolute, x.a), INTEGER),
    "NVL": Calculation(_first_not_null, None),
    "COPY_FIELD": Calculation(lambda x: x.a.value, None),
}
