"""Java's operators and methods, as far as other functions do not cover them."""

import math
import operator as operators
from decimal import Decimal
from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk import numbers, strings
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.powers import exact_power
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.plan.expressions import first_type, function
from kettle_bridge.values.formula_numbers import plain_decimal, quotient
from kettle_bridge.values.parsing import shown
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, ListOf

COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_BIT_OPERATORS = {"&": operators.and_, "|": operators.or_, "^": operators.xor}


@function(first_type, takes_nulls=True)
def not_null(value: Any, *, name: str) -> Any:
    if value is None:
        raise RowError(f"{name} is null. Test for null first, or fill it in with If Null.")
    return value


@function(BOOLEAN, can_fail=False)
def compare_numbers(left: float, right: float, *, operator: str) -> bool:
    """NaN equals nothing, and -0.0 equals 0.0."""
    return getattr(operators, COMPARISONS[operator])(left, right)


@function(INTEGER, can_fail=False)
def low_32_bits(number: int) -> int:
    return numbers.wrap_int(number)


@function(INTEGER, can_fail=False)
def truncate_to_int(number: float) -> int:
    return numbers.to_int(number)


@function(INTEGER, can_fail=False)
def bitwise(left: int, right: int, *, operator: str, bits: int) -> int:
    if operator in _BIT_OPERATORS:
        return _BIT_OPERATORS[operator](left, right)
    distance = right % bits
    shifted = left << distance if operator == "<<" else (left % 2**bits if operator == ">>>" else left) >> distance
    return numbers.wrap_long(shifted) if bits == 64 else numbers.wrap_int(shifted)


@function(first_type, can_fail=False)
def extreme(left: Any, right: Any, *, greatest: bool) -> Any:
    """`Math.max` or `Math.min`. Of equal BigNumbers it is the left one."""
    if isinstance(left, float) and (math.isnan(left) or math.isnan(right)):
        return math.nan
    return (max if greatest else min)(left, right, key=lambda number: (number, math.copysign(1, number)))


@function(NUMBER, can_fail=False)
def round_half_even(number: float) -> float:
    return math.copysign(round(number), number) if math.isfinite(number) else number


@function(NUMBER)
def power(base: float, exponent: float) -> float:
    return exact_power(base, exponent)


@function(INTEGER)
def parse_long(text: str, *, bits: int) -> int:
    return numbers.parse_long(text, bits)


@function(NUMBER)
def parse_double(text: str) -> float:
    return numbers.parse_double(text)


@function(BIGNUMBER)
def parse_decimal(text: str) -> Decimal:
    if (number := plain_decimal(text)) is None:
        raise RowError(f"{shown(text)} is not a number")
    return number


@function(BIGNUMBER)
def divide_to_scale(left: Decimal, right: Decimal, scale: int, mode: int) -> Decimal:
    if not 0 <= mode <= len(numbers.ROUNDING_MODES):
        raise RowError(f"there is no rounding mode {mode}")
    return quotient(left, right, scale, (*numbers.ROUNDING_MODES, numbers.UNNECESSARY)[mode])


@function(INTEGER, can_fail=False)
def order_of(left: Any, right: Any) -> int:
    """`compareTo` of texts, dates, Integers or BigNumbers."""
    return strings.compare(left, right) if isinstance(left, str) else (left > right) - (left < right)


def whole_characters(piece: str) -> str:
    """A column cannot hold half a character, so halves could not be joined again."""
    if piece and any("\ud800" <= end <= "\udfff" for end in (piece[0], piece[-1])):
        raise UnsupportedError("cutting a character such as an emoji in two is not supported here", "half a character")
    return piece


@function(STRING)
def cut(text: str, start: int, end: int | None = None, *, keep_whole: bool) -> str:
    piece = strings.substring(text, start, end)
    return whole_characters(piece) if keep_whole else piece


@function(INTEGER)
def unit_at(text: str, index: int) -> int:
    return ord(strings.substring(text, index, index + 1))


@function(STRING)
def unit_text(unit: int) -> str:
    return whole_characters(chr(unit % 0x10000))


@function(INTEGER, can_fail=False)
def index_of(text: str, part: str, start: int = 0) -> int:
    return strings.index_of(text, part, start)


@function(INTEGER, can_fail=False)
def last_index_of(text: str, part: str) -> int:
    return strings.last_index_of(text, part)


@function(STRING, can_fail=False)
def trim_controls(text: str) -> str:
    """`String.trim`."""
    return strings.java_trim(text)


@function(BOOLEAN, can_fail=False)
def same_ignoring_case(left: str, right: str) -> bool:
    return strings.equals_ignore_case(left, right)


@function(STRING, can_fail=False)
def replace_text(text: str, old: str, new: str) -> str:
    return strings.from_units(strings.to_units(text).replace(strings.to_units(old), strings.to_units(new)))


@function(STRING)
def replace_pattern(text: str, pattern: str, replacement: str, *, first_only: bool) -> str:
    return compile_java(pattern).replace_all(text, replacement, first_only)


@function(ListOf(STRING))
def split_by_pattern(text: str, pattern: str, limit: int = 0) -> list[str]:
    return compile_java(pattern).split(text, limit)


@function(STRING)
def piece_at(pieces: list[str], index: int) -> str:
    if not 0 <= index < len(pieces):
        raise RowError(f"there is no piece {index} in {shown(pieces)}")
    return pieces[index]


@function(INTEGER, can_fail=False)
def hash_code(text: str) -> int:
    code = 0
    for unit in strings.to_units(text):
        code = (31 * code + ord(unit)) % 2**32
    return numbers.wrap_int(code)


@function(INTEGER)
def round_as_float(number: int) -> int:
    """`Math.round` takes a whole number as a float, which has 24 bits."""
    if abs(number) > 2**24:
        raise UnsupportedError(f"Math.round of the whole number {number} is not supported; leave the call out")
    return number


@function(STRING, takes_nulls=True, can_fail=False)
def zero_padded(number: int | None, *, width: int) -> str:
    """`%05d`."""
    return "null".rjust(width) if number is None else f"{number:0{width}}"


@function(DATE)
def read_date(text: str, *, format: DateFormat) -> int:
    """`SimpleDateFormat.parse`, which ignores what follows the date."""
    instant, end = format.parse(text)
    if instant is None or end == 0:
        raise RowError(f"{shown(text)} is not a date of the form {format.mask}")
    return instant
