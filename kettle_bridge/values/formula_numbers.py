"""The decimal arithmetic of Formula, and its dates, which are numbers of days since 1900."""

import re
from decimal import ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, ROUND_UP, Decimal

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.calendar import Calendar, count_days
from kettle_bridge.jdk.numbers import MOST_DIGITS, big_add, big_multiply, big_subtract, set_scale
from kettle_bridge.jdk.zones import DAY

# Quotients keep this many places. Results keep six fewer, after a nudge that turns 0.999... into 1.
PLACES = 40
_RESULT_PLACES = 34
_RESULT_NUDGE = Decimal("5e-35")
_WHOLE_NUDGE = Decimal("5e-39")
MINUTE_NUDGE = Decimal("9e-38")

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,9})?")
_DAY_ZERO = count_days(1900, 1, 1, True)


def plain_decimal(text: str) -> Decimal | None:
    """`new BigDecimal(text)`; None where that fails."""
    if not _PLAIN.fullmatch(text):
        return None
    number = Decimal(text)
    return number if number else number.copy_abs()


def quotient(left: Decimal, right: Decimal, places: int, rounding: str) -> Decimal:
    if not right:
        raise RowError("division by zero")
    if max(abs(places), abs(left.adjusted()), abs(right.adjusted())) > MOST_DIGITS:
        raise UnsupportedError(f"a number of more than {MOST_DIGITS:,} digits is not supported", "huge number")
    (a, b), (c, d) = left.as_integer_ratio(), right.as_integer_ratio()
    # One more digit, and a last one that says whether anything follows, decide every way of rounding.
    shift = places + 1
    digits, rest = divmod(abs(a * d) * 10 ** max(0, shift), abs(b * c) * 10 ** max(0, -shift))
    sign = (left < 0) != (right < 0)
    return set_scale(Decimal((sign, Decimal(digits * 10 + bool(rest)).as_tuple().digits, -shift - 1)), places, rounding)


def divided(left: Decimal, right: Decimal) -> Decimal:
    return _without_trailing_zeros(quotient(left, right, PLACES, ROUND_HALF_UP))


def whole_part(number: Decimal) -> Decimal:
    """Rounded down, unless it is a hair below a positive whole number."""
    return set_scale(big_add(number, _WHOLE_NUDGE) if number > 0 else number, 0, ROUND_FLOOR)


def as_result(number: Decimal) -> Decimal:
    if set_scale(number, _RESULT_PLACES, ROUND_DOWN) == number:
        return number
    nudged = big_add(number, _RESULT_NUDGE.copy_sign(number))
    rounded = set_scale(nudged, _RESULT_PLACES, ROUND_UP if number < 0 else ROUND_DOWN)
    return nudged if nudged == rounded else _without_trailing_zeros(rounded)


def serial_of(instant: int, calendar: Calendar) -> Decimal:
    moment = calendar.moment(instant)
    if moment.year < 1:
        _check_gregorian(moment.year)
    fraction = quotient(Decimal(moment.time_of_day), Decimal(DAY), PLACES, ROUND_HALF_UP)
    # Years count as Gregorian even before 1582, where text such as 31.01.20 lands.
    day = count_days(moment.year, 1, 1, True) + moment.day_of_year - 1
    return big_add(fraction, Decimal(day - _DAY_ZERO))


def day_fraction(serial: Decimal) -> Decimal:
    serial = set_scale(serial, PLACES, ROUND_UP)
    return big_subtract(serial, Decimal(int(serial)))


def instant_of(serial: Decimal, calendar: Calendar) -> int:
    days = whole_part(serial)
    _check_gregorian(1900 + int(days) // 366 if abs(days) < 10**8 else 0)
    time = set_scale(big_multiply(big_subtract(serial, days), Decimal(DAY)), 0, ROUND_HALF_UP)
    return calendar.instant(1900, 1, int(days) + 1, 0, 0, 0, int(time))


def _check_gregorian(year: int) -> None:
    if not 1585 < year < 200_000:
        raise UnsupportedError("a date before 1586 or after 200,000 is not supported in a formula", "Formula: far date")


def _without_trailing_zeros(number: Decimal) -> Decimal:
    """Of a number with a fraction."""
    fraction = f"{number:f}".partition(".")[2]
    return set_scale(number, len(fraction.rstrip("0")), ROUND_DOWN)
