"""Functions on text. Lengths and positions count UTF-16 units, as in Java."""

from decimal import Decimal

from kettle_bridge.errors import RowError
from kettle_bridge.jdk import charsets, strings
from kettle_bridge.jdk.numbers import big_to_string, wrap_int
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING, ListOf


@function(STRING, can_fail=False)
def trim(text: str, *, side: str) -> str:
    """Kettle's trimming, of `strings.WHITESPACE`: left, right or both."""
    return strings.trim(text, side)


@function(STRING, can_fail=False)
def upper(text: str, *, language: str = "") -> str:
    """`language` is from `strings.case_language`, so nearly always empty."""
    return strings.upper(text, language)


@function(STRING, can_fail=False)
def lower(text: str, *, language: str = "") -> str:
    return strings.lower(text, language)


@function(STRING, can_fail=False)
def init_cap(text: str, *, language: str = "") -> str:
    return strings.init_cap(text, language)


@function(STRING, can_fail=False)
def concat(*texts: str) -> str:
    return "".join(texts)


@function(INTEGER, can_fail=False)
def length(text: str) -> int:
    return strings.length(text)


@function(STRING, can_fail=False)
def substring(text: str, *, start: int, end: int | None = None) -> str:
    """As a Python slice: negative positions count from the end, and none is out of range."""
    return strings.from_units(strings.to_units(text)[start:end])


@function(STRING, can_fail=False)
def pad(text: str, *, side: str, filler: str, size: int) -> str:
    return strings.pad(text, filler, size, side)


@function(STRING, can_fail=False)
def repeat(text: str, times: int) -> str:
    """A negative number of times counts as once."""
    return text if wrap_int(times) < 0 else strings.repeat(text, wrap_int(times))


@function(BOOLEAN, can_fail=False)
def contains(text: str, *, part: str) -> bool:
    return part in text


@function(STRING, can_fail=False)
def replace(text: str, *, old: str, new: str) -> str:
    """`old` is not empty."""
    return text.replace(old, new)


@function(STRING, can_fail=False)
def digits_only(text: str) -> str:
    return strings.digits_only(text)


@function(STRING, can_fail=False)
def remove_digits(text: str) -> str:
    return strings.without_digits(text)


@function(ListOf(STRING), can_fail=False)
def split(text: str, *, delimiter: str, keep_trailing: bool) -> list[str]:
    """`delimiter` is not empty. Unless `keep_trailing`, empty pieces at the end are dropped."""
    return text.split(delimiter) if keep_trailing else strings.split_literal(text, delimiter)


@function(ListOf(STRING))
def split_enclosed(text: str, *, delimiter: str, enclosure: str, remove_enclosure: bool) -> list[str]:
    return strings.split_enclosed(text, delimiter, enclosure, remove_enclosure)


@function(STRING, can_fail=False)
def first_with_prefix(pieces: list[str], *, prefix: str, remove_prefix: bool) -> str | None:
    return next((piece[len(prefix) * remove_prefix :] for piece in pieces if piece.startswith(prefix)), None)


@function(STRING, can_fail=False)
def recode(text: str, *, written_as: str, read_as: str) -> str:
    """What is left of text after it was written in one of Python's codecs and read in another."""
    return charsets.encode(text, written_as).decode(read_as, "replace")


@function(STRING, can_fail=False)
def bignumber_text(number: Decimal) -> str:
    """`BigDecimal.toString`."""
    return big_to_string(number)


@function(STRING, can_fail=False)
def to_hex(text: str, *, digits: int) -> str:
    """The last `digits` hexadecimal digits of each unit."""
    return "".join(f"{ord(unit):04X}"[-digits:] for unit in strings.to_units(text))


@function(STRING)
def from_hex(text: str, *, digits: int) -> str:
    if text.strip("0123456789abcdefABCDEF"):
        raise RowError(f"{text!r} is not hexadecimal")
    whole = "0" * (-len(text) % digits) + text
    return strings.from_units("".join(chr(int(whole[at : at + digits], 16)) for at in range(0, len(whole), digits)))


@function(STRING, can_fail=False)
def trim_spaces(text: str, *, side: str) -> str:
    """Only U+0020: left, right or both."""
    return {"left": str.lstrip, "right": str.rstrip, "both": str.strip}[side](text, " ")
