"""Kettle's order of values, as keys that any engine can compare plainly."""

import math
import re
from decimal import Decimal
from functools import cache
from typing import Any

# UTF-16 puts these after every supplementary character. The last one is there since it serves as their prefix.
_AFTER_SURROGATES = re.compile("[\ue000-\uffff\U0010ffff]")
_NINES_COMPLEMENT = str.maketrans("0123456789", "9876543210")
_SIGNED_BYTES = bytes(byte ^ 0x80 for byte in range(256))
_EXPONENT_BIAS = 5 * 10**10


def rank(value: Any) -> tuple[Any, ...]:
    """Orders the values of one type: null first, -0.0 below 0.0, and NaN above all and equal to itself."""
    if value is None:
        return (0,)
    if isinstance(value, float):
        return (2,) if math.isnan(value) else (1, value, math.copysign(1, value))
    return (1, value)


def in_utf16_order(text: str) -> str:
    """A text whose order by code point is that of `String.compareTo`."""
    return _AFTER_SURROGATES.sub(lambda found: "\U0010ffff" + found[0].replace("\U0010ffff", "\x01"), text)


def without_case(text: str) -> str:
    """A text whose order by code point is that of `String.compareToIgnoreCase`."""
    return text.lower() if text.isascii() else "".join(map(_fold, text))


@cache
def _fold(character: str) -> str:
    upper = character.upper()
    return (upper if len(upper) == 1 else character).lower()[0]


def decimal_in_order(number: Decimal) -> str:
    """A text that sorts as the number does, whatever its scale."""
    if not number:
        return "1"
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    magnitude = f"{number.adjusted() + _EXPONENT_BIAS:011}{digits}"
    return "2" + magnitude if number > 0 else "0" + magnitude.translate(_NINES_COMPLEMENT) + "~"


def bytes_in_order(data: bytes) -> str:
    """A text that sorts as Kettle sorts binary values: by length, then by signed bytes."""
    return f"{len(data):08x}{data.translate(_SIGNED_BYTES).hex()}"
