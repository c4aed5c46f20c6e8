"""The functions of the Formula step that no others cover."""

import math
import re
from decimal import ROUND_DOWN, ROUND_FLOOR, Decimal
from functools import cache

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk import strings
from kettle_bridge.jdk.calendar import Calendar, count_days, days_in_month
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.locales import default_masks
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.numbers import big_add, big_multiply, big_subtract, set_scale
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.plan.expressions import function
from kettle_bridge.plan.functions.java import whole_characters
from kettle_bridge.values import formula_numbers as numbers
from kettle_bridge.values.parsing import shown
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, STRING

_SPACES = re.compile(f"([{strings.WHITESPACE}])[{strings.WHITESPACE}]+")


def _at_least(least: int, number: Decimal) -> int:
    if number < least:
        raise RowError(f"a position or count is {number}, but must be at least {least}")
    if number >= 2**30:
        raise UnsupportedError(f"a position or count of {number} is not supported in a formula", "Formula: huge count")
    return int(number)


@cache
def _calendar(timezone: str) -> Calendar:
    return Calendar(zone_named(timezone))


@cache
def _text_formats(locale: str, timezone: str) -> tuple[list[DateFormat], list[NumberFormat]]:
    """What text may be read as, in order. Each kind is tried in the locale's forms, the American, then ISO's."""
    masks = {tag: default_masks(tag) for tag in (locale, "en_US")}
    dates = [
        *((mask, tag) for tag, own in masks.items() for mask in own.date_times),
        *((mask, "en_US") for mask in ("yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss.SSSZ")),
        *((mask, tag) for tag, own in masks.items() for mask in own.dates),
        ("yyyy-MM-dd", "en_US"),
        *((mask, tag) for tag, own in masks.items() for mask in own.times[2:]),
        *((mask, "en_US") for mask in ("HH:mm:ss", "HH:mm")),
    ]
    plain = [(mask, tag) for tag, own in masks.items() for mask in ("#0.#", own.currency, own.number, own.percent)]
    return [DateFormat(mask, tag, timezone) for mask, tag in dates], [NumberFormat(*each) for each in plain]


@function(BIGNUMBER)
def number_in(text: str, *, locale: str, timezone: str) -> Decimal | None:
    """The number, or the serial number of the date, that the text is; null if it is neither."""
    if (plain := numbers.plain_decimal(text)) is not None or not re.search(r"[\d∞\ufffd]", text):
        return plain
    if re.search("[∞\ufffd]", text):
        raise UnsupportedError(f"reading {shown(text)} as a number is not supported", "Formula: conversion")
    date_formats, number_formats = _text_formats(locale, timezone)
    for date_format in date_formats:
        instant, end = date_format.parse(text)
        if instant is not None and end == len(text):
            return numbers.serial_of(instant, _calendar(timezone))
    for number_format in number_formats:
        number, end = number_format.parse(text, big=True)
        if number is not None and end == len(text):
            return Decimal(number)
    return None


@function(BOOLEAN)
def exactly_alike(left: str, right: str, *, locale: str, timezone: str) -> bool:
    """Formula's EXACT, for which two numbers need only be close in size."""
    first, second = (number_in.exact(text, locale=locale, timezone=timezone) for text in (left, right))
    return left == right if first is None or second is None else abs(abs(float(first)) - abs(float(second))) < 0.00005


@function(BOOLEAN)
def truth_in(text: str) -> bool:
    for truth in (True, False):
        if strings.equals_ignore_case(text, str(truth)):
            return truth
    raise RowError(f"{shown(text)} is neither TRUE nor FALSE")


@function(BIGNUMBER, can_fail=False)
def result_number(number: Decimal) -> Decimal:
    """At most 34 places."""
    return numbers.as_result(number)


@function(BIGNUMBER)
def divide(left: Decimal, right: Decimal) -> Decimal:
    return numbers.divided(left, right)


@function(BIGNUMBER, can_fail=False)
def whole_part(number: Decimal) -> Decimal:
    return numbers.whole_part(number)


@function(BIGNUMBER)
def modulo(left: Decimal, right: Decimal) -> Decimal:
    if not left and right < 0:
        return big_add(left, right)
    return big_subtract(left, big_multiply(right, numbers.quotient(left, right, 0, ROUND_FLOOR)))


@function(BOOLEAN, can_fail=False)
def is_odd(number: int) -> bool:
    return number % 2 == 1


@function(INTEGER)
def away_from_zero(number: Decimal, *, odd: bool) -> int:
    """To the next odd or even number."""
    size = _at_least(0, Decimal(math.ceil(min(abs(float(number)), 2**30))))
    return (size + (size % 2 != odd)) * (-1 if number < 0 else 1)


@function(STRING)
def middle(text: str, start: Decimal, length: Decimal, *, keep_whole: bool) -> str:
    """From `start`, counted from 1."""
    count, first = _at_least(0, length), _at_least(1, start) - 1
    piece = strings.from_units(strings.to_units(text)[first : first + count])
    return whole_characters(piece) if keep_whole else piece


@function(STRING)
def rightmost(text: str, length: Decimal, *, keep_whole: bool) -> str:
    start = max(1, strings.length(text) - _at_least(0, length) + 1)
    return middle.exact(text, Decimal(start), length, keep_whole=keep_whole)


@function(STRING)
def overwrite(new: str, text: str, start: Decimal, length: Decimal) -> str:
    first, units = _at_least(1, Decimal(int(start))) - 1, strings.to_units(text)
    rest = units[first + _at_least(0, Decimal(int(length))) :]
    return strings.from_units(units[:first] + strings.to_units(new) + rest)


@function(STRING, can_fail=False)
def squeeze(text: str) -> str:
    """Without white space at its ends, and with only the first of each run within."""
    return _SPACES.sub(r"\1", text.strip(strings.WHITESPACE))


@function(STRING, can_fail=False)
def capitalise(text: str) -> str:
    """Each letter that follows none gets its title case. The others stay as they are."""
    units = strings.to_units(text)
    return strings.from_units(
        "".join(
            unit.title() if unit.isalpha() and not before.isalpha() and len(unit.title()) == 1 else unit
            for before, unit in zip(" " + units, units, strict=False)
        )
    )


@function(INTEGER)
def position(part: str, text: str, start: Decimal = Decimal(1), *, wildcards: bool) -> int:
    """From 1. With `wildcards`, `?` and `*` are such, and the case of ASCII letters is ignored."""
    first = _at_least(1, Decimal(int(start))) - 1
    if not wildcards:
        found = strings.index_of(text, part, first)
    elif re.search(r"[\[\]^$|]", part):
        raise UnsupportedError(f"searching for {shown(part)} is not supported", "Formula: SEARCH for a pattern")
    else:
        pattern = re.sub(r"[.{}()+\\]", r"\\\g<0>", part).replace("?", ".").replace("*", ".*?")
        match = compile_java(pattern, "i").search(strings.substring(text, first))
        found = first + strings.length(match.text[: match.spans[0][0]]) if match else -1
    if found < 0:
        raise RowError(f"{shown(part)} is not in {shown(text)}")
    return found + 1


@function(STRING)
def substitute(text: str, old: str, new: str, which: Decimal | None = None) -> str:
    if not old or which is None:
        return text.replace(old, new) if old else text
    found = -1
    for _ in range(_at_least(1, which)):
        if (found := text.find(old, found + 1)) < 0:
            return text
    return text[:found] + new + text[found + len(old) :]


@function(STRING)
def repeated(times: Decimal, text: str) -> str:
    return strings.repeat(text, _at_least(0, Decimal(int(times)))) if int(times) else ""


@function(INTEGER, can_fail=False)
def occurrences(text: str, part: str) -> int:
    return text.count(part) if part else 0


@function(STRING)
def character(code: int) -> str:
    if code > 255:
        raise RowError(f"CHAR takes a code up to 255, not {code}")
    return whole_characters(chr(code % 0x10000))


@function(BIGNUMBER)
def serial_of(instant: int, *, timezone: str) -> Decimal:
    return numbers.serial_of(instant, _calendar(timezone))


@function(DATE)
def day_numbered(serial: Decimal, *, timezone: str) -> int:
    """The start of that day."""
    return numbers.instant_of(numbers.whole_part(serial), _calendar(timezone))


@function(DATE)
def day_of(instant: int, *, timezone: str) -> int:
    return day_numbered.exact(serial_of.exact(instant, timezone=timezone), timezone=timezone)


@function(DATE, can_fail=False)
def whole_seconds(instant: int) -> int:
    return instant - instant % 1000


@function(DATE)
def make_day(year: Decimal, month: Decimal, day: Decimal, *, timezone: str) -> int:
    """Months and days may run over."""
    if not (0 < year < 200_000 and max(abs(month), abs(day)) < 10**6):
        raise UnsupportedError(f"DATE({year};{month};{day}) is not supported", "Formula: far date")
    return _calendar(timezone).instant(int(year), int(month), int(day))


@function(DATE, can_fail=False)
def month_end(day: int, *, timezone: str) -> int:
    now = _calendar(timezone).moment(day)
    return _calendar(timezone).instant(now.year, now.month, days_in_month(now.year, now.month))


@function(INTEGER)
def clock_part(instant: int, *, part: str, timezone: str) -> int:
    """The hour, minute or second. It goes by a fraction of a day, so rounding can make it one too few."""
    fraction = numbers.day_fraction(serial_of.exact(instant, timezone=timezone))
    larger = big_multiply(fraction, Decimal({"hour": 1, "minute": 24, "second": 24 * 60}[part]))
    units = big_multiply(big_subtract(larger, numbers.whole_part(larger)), Decimal(24 if part == "hour" else 60))
    if part == "minute":
        return int(set_scale(big_add(units, numbers.MINUTE_NUDGE), 0, ROUND_DOWN))
    return int(numbers.whole_part(units))


@function(INTEGER)
def weekday_number(day_of_week: int, kind: int = 1) -> int:
    """From Sunday as 1, from Monday as 1, or from Monday as 0."""
    if not 1 <= kind <= 3:
        raise RowError(f"WEEKDAY has the kinds 1, 2 and 3, not {kind}")
    return day_of_week if kind == 1 else (day_of_week + 5) % 7 + (kind == 2)


@function(INTEGER, can_fail=False)
def days_between(start: int, end: int, *, timezone: str) -> int:
    """Formula's DAYS, which adds the years in between even if the end comes first."""
    first, last = _calendar(timezone).moment(start), _calendar(timezone).moment(end)
    years = abs(count_days(last.year, 1, 1, True) - count_days(first.year, 1, 1, True))
    return last.day_of_year - first.day_of_year + years


@function(INTEGER)
def date_difference(unit: str, start: int, end: int, *, timezone: str) -> int:
    calendar = _calendar(timezone)
    early, late = (calendar.moment(instant) for instant in sorted((start, end)))
    # Kettle adds a year or a month at a time, so a day that a month on the way lacks is lost for good.
    months = (late.year - early.year) * 12 + late.month - early.month
    on_the_way = (divmod(early.year * 12 + early.month + step, 12) for step in range(min(months, 48)))
    months -= min(early.day, early.day, *(days_in_month(year, month + 1) for year, month in on_the_way)) > late.day
    anniversary = (early.month, min(early.day, 28) if early.month == 2 and late.year > early.year else early.day)
    year_length = count_days(early.year + 1, 1, 1, True) - count_days(early.year, 1, 1, True)
    differences = {
        "d": late.day_number - early.day_number,
        "y": late.year - early.year - (anniversary > (late.month, late.day)),
        "m": months,
        "ym": months % 12,
        "md": late.day - early.day + (days_in_month(late.year, late.month) if early.day > late.day else 0),
        "yd": late.day_of_year - early.day_of_year + (year_length if early.day_of_year > late.day_of_year else 0),
    }
    if unit not in differences:
        raise RowError(f"DATEDIF has no unit {shown(unit)}; use {', '.join(differences)}")
    return differences[unit] * (1 if start < end else -1)


@function(DATE)
def time_numbered(serial: Decimal, *, timezone: str) -> int:
    """The time of day that the number's fraction stands for."""
    return numbers.instant_of(numbers.day_fraction(serial), _calendar(timezone))
