"""What compiled JavaScript needs besides the functions of other steps. None of them fails."""

import math
from decimal import Decimal

from kettle_bridge.jdk import strings
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import DATE, NUMBER, STRING


@function(STRING, can_fail=False)
def number_text(number: float) -> str:
    """JavaScript's `String(number)`."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    shortest = Decimal(repr(number + 0.0)).normalize()
    return f"{shortest:f}" if not number or 1e-6 <= abs(number) < 1e21 else f"{shortest:e}"


@function(STRING, can_fail=False)
def units_between(text: str, start: int, end: int) -> str:
    """Neither position is negative. Either may lie past the end."""
    return strings.from_units(strings.to_units(text)[start:end])


@function(STRING, can_fail=False)
def replace_first(text: str, *, old: str, new: str) -> str:
    return text.replace(old, new, 1)


@function(DATE, can_fail=False)
def leading_date(text: str, *, format: DateFormat) -> int | None:
    """The date that the text begins with; null if there is none that a script can hold."""
    instant, end = format.parse(text)
    return instant if instant is not None and end and abs(instant) < 2**53 else None


@function(NUMBER, can_fail=False)
def leading_number(text: str, *, format: NumberFormat) -> float | None:
    """The number that the text begins with; null if there is none."""
    number, _ = format.parse(text)
    return None if number is None else float(number)
