"""Kernels for BigNumbers: Kettle's arithmetic, and that of Formula, which computes in them throughout."""

import decimal
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.decimals import MOST_DIGITS, Decimals, divided, largest, narrowed, ten_to, times
from kettle_bridge.engines.arrow.kernel import Partial, decimal_kernel
from kettle_bridge.engines.arrow.keys import flags
from kettle_bridge.engines.arrow.number_text import written_digits
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.numbers import ROUNDING_MODES, UNNECESSARY
from kettle_bridge.plan.functions import arithmetic, conversion, formula, java, logic, text
from kettle_bridge.values import formula_numbers
from kettle_bridge.values.types import BIGNUMBER, INTEGER, NUMBER, KettleType

_DIGITS_OF_A_QUOTIENT = 34


def constant(number: int, scale: int, like: Decimals) -> Decimals:
    return Decimals(np.full(len(like), number), np.full(len(like), scale), like.valid)


@decimal_kernel(arithmetic.add)
def add(left: Decimals, right: Decimals) -> Decimals:
    scale = np.maximum(left.scale, right.scale)
    return Decimals(narrowed(left.at_scale(scale) + right.at_scale(scale)), scale, left.valid & right.valid)


@decimal_kernel(arithmetic.subtract)
def subtract(left: Decimals, right: Decimals) -> Decimals:
    return add(left, replace(right, unscaled=-right.unscaled))


@decimal_kernel(arithmetic.multiply)
def multiply(left: Decimals, right: Decimals) -> Decimals:
    return Decimals(times(left.unscaled, right.unscaled), left.scale + right.scale, left.valid & right.valid)


@decimal_kernel(arithmetic.absolute)
def absolute(number: Decimals) -> Decimals:
    return replace(number, unscaled=abs(number.unscaled))


@decimal_kernel(arithmetic.drop_zero_fraction)
def drop_zero_fraction(number: Decimals) -> Decimals:
    whole = number.rounded(0, decimal.ROUND_DOWN)
    return whole.where(subtract(number, whole).unscaled == 0, number)


@decimal_kernel(arithmetic.round_to)
def round_to(number: Decimals, places: pa.Array, *, rounding: str) -> Decimals | None:
    wanted = places.fill_null(0).to_numpy()
    if largest(wanted) > MOST_DIGITS or rounding == UNNECESSARY:
        return None
    return replace(number.rounded(wanted, rounding), valid=number.valid & flags(places.is_valid()))


def quotient(left: Decimals, right: Decimals, places: int, rounding: str) -> Partial:
    """Division by zero is left to the exact form."""
    is_zero, shift = right.unscaled == 0, places + right.scale - left.scale
    numerators = times(left.unscaled, ten_to(shift.clip(min=0)))
    denominators = times(np.where(is_zero, 1, right.unscaled), ten_to((-shift).clip(min=0)))
    made = Decimals(divided(numerators, denominators, rounding), np.full(len(left), places), left.valid & right.valid)
    return Partial(made, pa.array(is_zero & made.valid))


@decimal_kernel(arithmetic.divide_bignumbers)
def divide_bignumbers(left: Decimals, right: Decimals, *, precision: int, rounding: str) -> Partial | None:
    if rounding == UNNECESSARY:
        return None
    context = decimal.Context(precision or _DIGITS_OF_A_QUOTIENT, rounding if precision else decimal.ROUND_HALF_EVEN)
    is_zero, valid = right.unscaled == 0, left.valid & right.valid
    divisors = replace(right, unscaled=np.where(is_zero, 1, right.unscaled))
    operands = (map(Decimal, side.text.fill_null("1").to_numpy(zero_copy_only=False)) for side in (left, divisors))
    texts = pa.array(list(map(str, map(context.divide, *operands))), mask=~valid)
    # Zero has no sign in Java, and a quotient that ends is exact there, however long.
    ends = times(left.unscaled, ten_to(4 * pc.binary_length(divisors.digits).to_numpy())) % divisors.unscaled == 0
    is_long = flags(pc.greater_equal(pc.binary_length(texts), _DIGITS_OF_A_QUOTIENT)) & (not precision)
    return Partial(texts, pa.array(valid & (is_zero | (left.unscaled == 0) | (ends & is_long))))


@decimal_kernel(java.divide_to_scale)
def divide_to_scale(left: Decimals, right: Decimals, scale: pa.Array, mode: pa.Array) -> Partial | None:
    (places, *other_places), (number, *other_modes) = (each.unique().to_pylist() for each in (scale, mode))
    if other_places or other_modes or places not in range(MOST_DIGITS) or number not in range(len(ROUNDING_MODES)):
        return None
    return quotient(left, right, places, ROUNDING_MODES[number])


@decimal_kernel(java.order_of)
def order_of(left: Decimals, right: Decimals) -> pa.Array:
    difference = subtract(left, right)
    return difference.column((difference.unscaled > 0).astype(np.int64) - (difference.unscaled < 0))


@decimal_kernel(java.extreme)
def extreme(left: Decimals, right: Decimals, *, greatest: bool) -> Decimals:
    difference = subtract(left, right) if greatest else subtract(right, left)
    return replace(left.where(difference.unscaled >= 0, right), valid=difference.valid)


@decimal_kernel(formula.divide)
def divide(left: Decimals, right: Decimals) -> Partial:
    made, by_zero = quotient(left, right, formula_numbers.PLACES, decimal.ROUND_HALF_UP)
    return Partial(made.without_trailing_zeros(), by_zero)


@decimal_kernel(formula.modulo)
def modulo(left: Decimals, right: Decimals) -> Partial:
    whole, by_zero = quotient(left, right, 0, decimal.ROUND_FLOOR)
    is_special = (left.unscaled == 0) & (right.unscaled < 0)
    return Partial(subtract(left, multiply(right, whole)), pc.or_(by_zero, pa.array(is_special)))


@decimal_kernel(formula.whole_part)
def whole_part(number: Decimals) -> Decimals:
    if number.scale.max() > 38:
        number = add(number, constant(5, 39, number)).where(number.unscaled > 0, number)
    return number.rounded(0, decimal.ROUND_FLOOR)


@decimal_kernel(formula.result_number)
def result_number(number: Decimals) -> Decimals:
    if number.scale.max() <= 34:
        return number
    is_negative = number.unscaled < 0
    nudged = add(number, replace(constant(5, 35, number), unscaled=np.where(is_negative, -5, 5)))
    rounded = nudged.rounded(34, decimal.ROUND_FLOOR)
    result = nudged.where(subtract(nudged, rounded).unscaled == 0, rounded.without_trailing_zeros())
    return number.where(subtract(number, number.rounded(34, decimal.ROUND_DOWN)).unscaled == 0, result)


@decimal_kernel(arithmetic.printed_bignumber)
def printed_bignumber(number: pa.Array) -> Partial:
    made, left_out = Decimals.of_doubles(number)
    return Partial(made, pa.array(left_out))


@decimal_kernel(conversion.cast)
def cast(value: Any, *, source: KettleType, target: KettleType) -> Any:
    if target is BIGNUMBER:
        return (
            printed_bignumber(value) if source is NUMBER else Decimals.of_integers(value) if source is INTEGER else None
        )
    if target is INTEGER:
        whole = value.rounded(0, decimal.ROUND_DOWN).unscaled
        return None if whole.dtype == object else value.column(whole)
    return value.to_doubles() if target is NUMBER else None


@decimal_kernel(conversion.format_number)
def format_number(value: Decimals, *, format: NumberFormat) -> Partial | None:
    places = format.layout.most_fractions
    if places > 18:
        return None
    sizes, unit = abs(value.rounded(places, decimal.ROUND_HALF_EVEN).unscaled), 10**places
    wholes = narrowed(sizes // unit)
    if wholes.dtype == object:
        return None
    written = written_digits(wholes, narrowed(sizes % unit), value.unscaled < 0, pa.array(~value.valid), format)
    # Java has its own rule for a number whose digits all lie past the last place.
    is_tiny = (value.unscaled != 0) & (pc.binary_length(value.digits).to_numpy() + places <= value.scale)
    return None if written is None else Partial(written, pa.array(is_tiny))


decimal_kernel(logic.is_null, parses=False)(lambda number: pa.array(~number.valid))
decimal_kernel(logic.is_not_null, parses=False)(lambda number: pa.array(number.valid))
decimal_kernel(java.not_null, parses=False)(lambda number, name: Partial(number, pa.array(~number.valid)))
decimal_kernel(text.bignumber_text)(lambda number: number.text)
