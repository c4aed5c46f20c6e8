"""Comparison of two values of one type, and the keys that carry Kettle's own rules. Steps use `plan.comparison`."""

from decimal import Decimal
from typing import Any

from kettle_bridge.plan.expressions import function
from kettle_bridge.values.sort_keys import (
    bytes_in_order,
    decimal_in_order,
    hash_of,
    hash_of_all,
    in_utf16_order,
    rank,
    without_case,
)
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING, TIMESTAMP, KettleType


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def is_same(left: Any, right: Any) -> bool:
    """Takes plain keys. Null equals null, NaN equals NaN, and -0.0 differs from 0.0."""
    return rank(left) == rank(right)


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def is_before(left: Any, right: Any) -> bool:
    """Takes plain keys. Null comes first, NaN last, and -0.0 before 0.0."""
    return rank(left) < rank(right)


@function(STRING, can_fail=False)
def text_key(text: str) -> str:
    """Sorts by UTF-16 units. Two keys are equal only if their texts are."""
    return in_utf16_order(text)


@function(STRING, can_fail=False)
def caseless_key(text: str) -> str:
    """The lower case of the upper case of each character alone."""
    return without_case(text)


@function(STRING, can_fail=False)
def bignumber_key(number: Decimal) -> str:
    return decimal_in_order(number)


@function(INTEGER, takes_nulls=True, can_fail=False)
def compare_bignumbers(left: Decimal | None, right: Decimal | None) -> int:
    """-1, 0 or 1. Null comes first."""
    if left is None or right is None:
        return (right is None) - (left is None)
    return (left > right) - (left < right)


@function(STRING, can_fail=False)
def scaled_key(number: Decimal) -> str:
    """Equal only for the same value at the same scale. Its order means nothing."""
    return str(number if number else number.copy_abs())


@function(STRING, can_fail=False)
def binary_key(data: bytes) -> str:
    return bytes_in_order(data)


@function(INTEGER, can_fail=False)
def hash_code(value: Any, *, kind: KettleType) -> int:
    """Java's, from 0 to 2^32 - 1."""
    return hash_of(value // 1000 if kind is TIMESTAMP else value)


@function(INTEGER, takes_nulls=True, can_fail=False)
def combined_hash(*codes: int | None) -> int:
    return hash_of_all((code or 0 for code in codes), 1)
