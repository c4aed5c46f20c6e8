"""Kettle's order of values, as keys that any engine can compare plainly."""

import math
import re
import struct
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import Any

# UTF-16 puts these after every supplementary character. The last one is there since it serves as their prefix.
_AFTER_SURROGATES = re.compile("[\ue000-\uffff\U0010ffff]")
_NINES_COMPLEMENT = str.maketrans("0123456789", "9876543210")
_SIGNED_BYTES = bytes(byte ^ 0x80 for byte in range(256))
EXPONENT_BIAS = 5 * 10**10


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
    magnitude = f"{number.adjusted() + EXPONENT_BIAS:011}{digits}"
    return "2" + magnitude if number > 0 else "0" + magnitude.translate(_NINES_COMPLEMENT) + "~"


def bytes_in_order(data: bytes) -> str:
    """A text that sorts as Kettle sorts binary values: by length, then by signed bytes."""
    return f"{len(data):08x}{data.translate(_SIGNED_BYTES).hex()}"


def hash_of(value: Any) -> int:
    """Java's `hashCode`, without its sign. That of a date is that of its milliseconds."""
    if isinstance(value, bool):
        return 1231 if value else 1237
    if isinstance(value, str):
        return hash_of_all(memoryview(value.encode("utf-16")).cast("H")[1:], 0)
    if isinstance(value, bytes):
        return hash_of_all(memoryview(value).cast("b"), 1)
    if isinstance(value, Decimal):
        sign, digits, exponent = value.as_tuple()
        unscaled = int(Decimal((0, digits, 0)))
        words = [unscaled >> shift for shift in reversed(range(0, unscaled.bit_length(), 32))]
        return hash_of_all((hash_of_all(words, 0) * (-1) ** sign, -int(exponent)), 0)
    if isinstance(value, float):
        (value,) = struct.unpack("q", struct.pack("d", math.nan if math.isnan(value) else value))
    return (value ^ (value >> 32)) % 2**32


def hash_of_all(codes: Iterable[int], seed: int) -> int:
    for code in codes:
        seed = (31 * seed + code) % 2**32
    return seed
