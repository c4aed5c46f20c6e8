"""What steps that span rows make of a row's number or a group's measures."""

from decimal import Decimal
from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.numbers import big_divide, big_multiply, divide_longs, without_zero_fraction, wrap_long
from kettle_bridge.plan.expressions import first_type, function
from kettle_bridge.values.types import BIGNUMBER, INTEGER


@function(INTEGER, can_fail=False)
def counter_value(row_number: int, *, start: int, increment: int, period: int | None = None) -> int:
    """For a row counted from 1. It starts again after `period` rows, and wraps around at 64 bits."""
    return wrap_long(start + increment * ((row_number - 1) % period if period else row_number - 1))


@function(INTEGER, can_fail=False)
def round_of(row_number: int, *, turns: int) -> int:
    """From 0, for a row counted from 1, when each round has `turns` rows."""
    return (row_number - 1) // turns


@function(first_type, can_fail=False)
def average(total: Any, count: int) -> Any:
    """In the type of the total, so an Integer is cut toward zero. Null for a count of zero."""
    if not count:
        return None
    if isinstance(total, Decimal):
        return without_zero_fraction(big_divide(total, Decimal(count)))
    return divide_longs(total, count) if isinstance(total, int) else total / count


@function(BIGNUMBER)
def unrounded_average(total: Decimal, count: int) -> Decimal | None:
    if not count:
        return None
    quotient = big_divide(total, Decimal(count))
    if big_multiply(quotient, Decimal(count)) != total:
        raise RowError(f"the average {total} / {count} has endless digits. Make the target a Number.")
    return quotient


@function(lambda *_, returns, **__: returns, takes_nulls=True)
def refuse(*, message: str, returns: Any) -> Any:
    """Refuse the run if any row gets here. Put it in a branch of a `Case`."""
    raise UnsupportedError(message)
