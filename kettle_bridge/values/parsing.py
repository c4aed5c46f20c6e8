"""Kettle's reading of text as a value, and the reverse. Empty text is null, and failures are `RowError`s."""

import math
import re
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.errors.masking import shown
from kettle_bridge.jdk.calendar import Calendar
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import DIGIT, NumberFormat
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.numbers import MOST_DIGITS, big_from_double, to_long
from kettle_bridge.jdk.strings import fold_case, java_trim
from kettle_bridge.jdk.zones import zone_named

_PLAIN_DECIMAL = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE]([+-]?\d+))?".replace(r"\d", DIGIT))
_SQL_TIMESTAMP = re.compile(
    r"(\d{4}|\+\d{3})-(\+\d|\d\d?)-(\+\d|\d\d?) ([+-]?\d{1,9}):([+-]?\d{1,9}):([+-]?\d{1,9})(?:\.(\d{1,9}))?"
)
NANOS = "NANO"


class UncaughtError(RowError):
    """A failure that stops most steps even if they have an error hop, since Kettle does not expect it."""


def read_number(text: str, format: NumberFormat, lenient: bool) -> float | None:
    return float(_number(text, format, lenient)) if text else None


def read_integer(text: str, format: NumberFormat, lenient: bool) -> int | None:
    if not text:
        return None
    number = _number(text, format, lenient)
    return number if isinstance(number, int) else to_long(number)


def read_bignumber(text: str, format: NumberFormat, lenient: bool, as_double: bool = False) -> Decimal | None:
    """Text that does not fit the mask gets a second chance as a plain decimal. `as_double` keeps a double's digits."""
    if not text:
        return None
    try:
        number = _number(text, format, lenient, big=not as_double)
        if as_double and math.isfinite(number):
            return Decimal(number) if isinstance(number, int) else big_from_double(number)
        if not isinstance(number, Decimal):
            raise RowError(f"{shown(text)} is not a finite number. Correct the value.")
        return number
    except RowError:
        if (plain := plain_decimal(text)) is None:
            raise
        return plain


def plain_decimal(text: str) -> Decimal | None:
    """`new BigDecimal(text)`; None where that fails."""
    match = _PLAIN_DECIMAL.fullmatch(text)
    if not match:
        return None
    if Decimal(match[1] or 0).copy_abs() > MOST_DIGITS:
        raise UnsupportedError(f"the exponent of {shown(text)} is too large", "huge exponent")
    return Decimal(text) or Decimal(text).copy_abs()


def sql_timestamp(text: str, timezone: str) -> int | None:
    """`Timestamp.valueOf`; None where that fails."""
    match = _SQL_TIMESTAMP.fullmatch(java_trim(text))
    if not match or not 1 <= int(match[2]) <= 12 or not 1 <= int(match[3]) <= 31:
        return None
    return _with_fraction(Calendar(zone_named(timezone)).instant(*map(int, match.groups()[:6])), match[7] or "")


def read_boolean(text: str) -> bool | None:
    return fold_case(text) in ("y", "yes", "true", "1") if text else None


def read_date(text: str, format: DateFormat) -> int | None:
    """Whatever follows the date is ignored."""
    if not text:
        return None
    instant, position = _parse_date(text, format)
    if instant is None:
        raise RowError(_not_a_date(text, format, position))
    return instant


def read_timestamp(text: str, format: DateFormat) -> int | None:
    """SQL's form comes first, in the default time zone. The mask is tried only for other text."""
    if not text:
        return None
    timezone = format.default_timezone or format.timezone
    if (plain := sql_timestamp(text, timezone)) is not None:
        return plain
    marked, width = marking_nanos(format)
    if not width:
        instant, position = _parse_date(text, format)
        if instant is None:
            raise UncaughtError(_not_a_date(text, format, position))
        return microseconds(instant * 1_000_000)
    # Kettle takes the fraction from wherever the mask stops matching.
    complete, start = _parse_date(text, marked)
    instant = _parse_date(text[:start] + text[start + width :] + NANOS, marked)[0] if complete is None else None
    if instant is None:
        raise RowError(_not_a_date(text, format, start))
    default = Calendar(zone_named(timezone))
    moment, fraction = default.moment(instant), java_trim("." + text[start : start + width])[1:]
    if moment.year_of_era > 9999 or not re.fullmatch(r"\d{1,9}", fraction):
        raise UncaughtError(_not_a_date(text, format, start))
    return _with_fraction(default.instant(moment.year_of_era, *moment[1:6]), fraction)


def write_number(value: int | float | Decimal, format: NumberFormat) -> str:
    try:
        return format.format(value)
    except MalformedMaskError:
        raise RowError(_malformed(format.mask, "number")) from None


def write_date(instant: int, format: DateFormat) -> str:
    try:
        return format.format(instant)
    except MalformedMaskError:
        raise UncaughtError(_malformed(format.mask, "date")) from None


def write_timestamp(instant: int, format: DateFormat) -> str:
    marked, width = marking_nanos(format)
    if not width:
        return write_date(instant // 1000, format)
    # Kettle pads the nanoseconds to the mask's width and then cuts them, so leading zeros can get lost.
    fraction = f"{instant % 1_000_000 * 1000:0{width}}"[:width]
    text = write_date(instant // 1000, marked)
    return text.replace(NANOS, fraction, 1) if NANOS in text else fraction + text


def microseconds(nanoseconds: int) -> int:
    if nanoseconds % 1000 or not -(2**63) <= nanoseconds // 1000 < 2**63:
        raise UnsupportedError(
            f"a Timestamp of {nanoseconds} ns since 1970 is not supported: it must be whole microseconds in 64 bits",
            "nanoseconds",
        )
    return nanoseconds // 1000


def _number(text: str, format: NumberFormat, lenient: bool, big: bool = False) -> Any:
    try:
        number, end = format.parse(text, big)
    except MalformedMaskError:
        raise RowError(_malformed(format.mask, "number")) from None
    if number is None or (end < len(text) and not lenient):
        raise RowError(
            f"cannot read {shown(text)} as a number with the mask '{format.mask}', at character {end + 1}. "
            "Correct the value or the mask."
        )
    return number


def _parse_date(text: str, format: DateFormat) -> tuple[int | None, int]:
    try:
        return format.parse(text)
    except MalformedMaskError:
        raise UncaughtError(_malformed(format.mask, "date")) from None


@lru_cache(maxsize=1024)
def marking_nanos(format: DateFormat) -> tuple[DateFormat, int]:
    """The format with a mark for its fraction of a second, and that fraction's width if it is more than three."""
    first, last = format.mask.find("S"), format.mask.rfind("S")
    if last - first < 3:
        return format, 0
    return replace(format, mask=f"{format.mask[:first]}'{NANOS}'{format.mask[last + 1 :]}"), last - first + 1


def _with_fraction(instant: int, digits: str) -> int:
    return microseconds(instant * 1_000_000 + int(digits.ljust(9, "0")))


def _not_a_date(text: str, format: DateFormat, position: int) -> str:
    return (
        f"cannot read {shown(text)} as a date with the mask '{format.mask}', at character {position + 1}. "
        "Correct the value or the mask."
    )


def _malformed(mask: str, kind: str) -> str:
    return f"'{mask}' is not a valid {kind} mask. Correct it."
