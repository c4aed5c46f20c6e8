"""Java's `pow`, where its result does not depend on the implementation."""

import math
from contextlib import suppress
from fractions import Fraction

from kettle_bridge.errors import UnsupportedError

_LARGEST_EXPONENT = 1100


def exact_power(base: float, exponent: float) -> float:
    """Squares, and powers that a double holds without rounding. Any other may differ from Java's in its last digit."""
    if exponent == 0 or exponent == 1:
        return base if exponent else 1.0
    if exponent == 2 or math.isnan(base) or math.isnan(exponent):
        return base * base if exponent == 2 else math.nan
    with suppress(OverflowError, ZeroDivisionError, ValueError):
        result = math.pow(base, exponent)
        if exponent == 0.5 and Fraction(result) ** 2 == Fraction(base):
            return result
        if exponent.is_integer() and abs(exponent) <= _LARGEST_EXPONENT and Fraction(base) ** int(exponent) == result:
            return result
    raise UnsupportedError(
        f"{base} to the power of {exponent} is not supported, since its last digit may differ from Java's",
        "a power that needs rounding",
    )
