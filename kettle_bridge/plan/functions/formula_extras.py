"""The rarer functions of the Formula step."""

import unicodedata
from decimal import Decimal
from functools import reduce
from operator import add
from urllib.parse import quote

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.errors.masking import shown
from kettle_bridge.jdk import strings
from kettle_bridge.jdk.calendar import Calendar
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.plan.expressions import function
from kettle_bridge.plan.functions.java import whole_characters
from kettle_bridge.values import formula_numbers as numbers
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING

_NARROW_PUNCTUATION = dict(zip("―‘’”、。「」゛゜・ー￥", "ｰ`'\"､｡｡｡ﾞﾟ･ｰ\\", strict=True))


@function(INTEGER)
def first_code(text: str) -> int:
    if not text:
        raise RowError("empty text has no first character")
    return ord(strings.to_units(text)[0])


@function(STRING)
def character_with_code(code: int) -> str:
    return whole_characters(chr(code % 0x10000))


@function(STRING)
def printable(text: str) -> str:
    """Without control characters, and without the codes below U+10000 that Unicode has not given out."""
    kept = [each for each in text if each > "\uffff" or unicodedata.category(each) not in ("Cc", "Cn")]
    if any(each <= "\uffff" and unicodedata.ucd_3_2_0.category(each) == "Cn" for each in kept):
        raise UnsupportedError(f"CLEAN of {shown(text)} depends on Java's version of Unicode", "Formula: CLEAN")
    return "".join(kept)


@function(STRING)
def half_width(text: str) -> str:
    if any("\u30a1" <= each <= "\u30f3" for each in text):
        raise UnsupportedError("ASC of katakana is not supported in a formula", "Formula: ASC")
    return "".join(
        chr(ord(each) - 0xFEE0) if "\uff01" <= each <= "\uff5e" else _NARROW_PUNCTUATION.get(each, each)
        for each in text
    )


@function(STRING)
def url_encoded(text: str) -> str:
    return quote(text, safe="!*'()", errors="replace")


@function(BOOLEAN)
def is_like(text: str, pattern: str) -> bool:
    """The pattern is a regular expression in which `*` and `%` stand for any text. It may match anywhere."""
    return compile_java(pattern.replace("*", ".*").replace("%", ".*")).search(text) is not None


@function(NUMBER, can_fail=False)
def variance(*values: float) -> float:
    mean = reduce(add, values) / len(values)
    return reduce(add, ((value - mean) * (value - mean) for value in values)) / (len(values) - 1)


@function(DATE)
def moment_numbered(serial: Decimal, *, timezone: str) -> int:
    return numbers.instant_of(serial, Calendar(zone_named(timezone)))


@function(BIGNUMBER, can_fail=False)
def day_fraction(serial: Decimal) -> Decimal:
    return numbers.day_fraction(serial)


@function(DATE)
def time_on(day: int, hour: int, minute: int, second: int, *, timezone: str) -> int:
    """The parts may run over."""
    calendar = Calendar(zone_named(timezone))
    now = calendar.moment(day)
    return calendar.instant(now.year, now.month, now.day, hour, minute, second)


@function(DATE)
def day_before(instant: int, kind: int | None = None, *, timezone: str) -> int:
    """Kind 1 skips Saturday and Sunday, and kind 2 Friday and Saturday."""
    calendar = Calendar(zone_named(timezone))
    if kind not in (None, 1, 2):
        raise RowError(f"PREVWEEKDAY has the kinds 1 and 2, not {kind}")
    now = calendar.moment(instant)
    days = {None: {}, 1: {1: 2, 2: 3}, 2: {7: 2, 1: 3}}[kind].get(now.day_of_week, 1)
    return calendar.instant(now.year, now.month, now.day - days)
