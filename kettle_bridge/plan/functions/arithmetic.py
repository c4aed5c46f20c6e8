"""Java's arithmetic. Operands are all Integers, which wrap around, all Numbers or all BigNumbers."""

import math
from decimal import Decimal
from typing import Any

from kettle_bridge.errors import RowError
from kettle_bridge.jdk import numbers as java
from kettle_bridge.plan.expressions import first_type, function
from kettle_bridge.values.types import BIGNUMBER, INTEGER, NUMBER

_MODES = {-1: java.HALF_CEILING, **dict(enumerate((*java.ROUNDING_MODES, java.UNNECESSARY)))}


@function(first_type, can_fail=False)
def add(left: Any, right: Any) -> Any:
    return java.big_add(left, right) if isinstance(left, Decimal) else _wrapped(left + right)


@function(first_type, can_fail=False)
def subtract(left: Any, right: Any) -> Any:
    return java.big_subtract(left, right) if isinstance(left, Decimal) else _wrapped(left - right)


@function(first_type, can_fail=False)
def multiply(left: Any, right: Any) -> Any:
    return java.big_multiply(left, right) if isinstance(left, Decimal) else _wrapped(left * right)


@function(NUMBER, can_fail=False)
def divide_numbers(left: float, right: float) -> float:
    return java.divide_doubles(left, right)


@function(INTEGER)
def divide_integers(left: int, right: int) -> int:
    """Towards zero."""
    return java.divide_longs(left, right)


@function(BIGNUMBER)
def divide_bignumbers(left: Decimal, right: Decimal, *, precision: int, rounding: str) -> Decimal:
    return java.big_divide(left, right, precision, rounding)


@function(NUMBER, can_fail=False)
def remainder_of_numbers(left: float, right: float) -> float:
    """In all three, the result has the sign of `left`."""
    return java.remainder_doubles(left, right)


@function(INTEGER)
def remainder_of_integers(left: int, right: int) -> int:
    return java.remainder_longs(left, right)


@function(BIGNUMBER)
def remainder_of_bignumbers(left: Decimal, right: Decimal) -> Decimal:
    return java.big_remainder(left, right)


@function(BIGNUMBER, can_fail=False)
def drop_zero_fraction(number: Decimal) -> Decimal:
    return java.without_zero_fraction(number)


@function(first_type, can_fail=False)
def absolute(number: Any) -> Any:
    return number.copy_abs() if isinstance(number, Decimal) else _wrapped(abs(number))


@function(NUMBER, can_fail=False)
def square_root(number: float) -> float:
    """NaN for a negative number."""
    return math.sqrt(number) if number >= 0 else math.nan


@function(NUMBER)
def not_negative(number: float) -> float:
    if not number >= 0:
        raise RowError(f"{java.double_to_string(number)} has no square root")
    return number


@function(NUMBER, can_fail=False)
def ceiling(number: float) -> float:
    return math.copysign(math.ceil(number), number) if math.isfinite(number) else number


@function(NUMBER, can_fail=False)
def floor(number: float) -> float:
    return math.copysign(math.floor(number), number) if math.isfinite(number) else number


@function(INTEGER, can_fail=False)
def truncate(number: float) -> int:
    """The cast `(long) number`."""
    return java.to_long(number)


@function(BIGNUMBER)
def exact_bignumber(number: float) -> Decimal:
    """`new BigDecimal(number)`, with every binary digit."""
    return Decimal(number + 0.0) if math.isfinite(number) else java.big_from_double(number)


@function(BIGNUMBER)
def printed_bignumber(number: float) -> Decimal:
    """`BigDecimal.valueOf(number)`, with the digits that Java prints."""
    return java.big_from_double(number)


@function(first_type, can_fail=False)
def round_to(number: Any, places: int, *, rounding: str) -> Any:
    """A Number is rounded by the digits that Java prints. `rounding` is one of `decimal`'s, or `HALF_CEILING`."""
    return _rounded(number, places, rounding)


@function(first_type)
def round_by_mode(number: Any, places: int, mode: int) -> Any:
    """`mode` is Java's number for a rounding mode, or -1 for `HALF_CEILING`."""
    return _rounded(number, places, _MODES.get(mode))


def _rounded(number: Any, places: int, rounding: str | None) -> Any:
    places = java.wrap_int(places)
    if (isinstance(number, int) and places >= 0) or (isinstance(number, float) and not math.isfinite(number)):
        return number
    if rounding is None:
        raise RowError("the rounding mode must be from -1 to 7")
    if isinstance(number, float):
        return java.round_double(number, places, rounding)
    rounded = java.set_scale(Decimal(number), places, rounding)
    return java.big_to_long(rounded) if isinstance(number, int) else rounded


def _wrapped(number: int | float) -> int | float:
    return java.wrap_long(number) if isinstance(number, int) else number
