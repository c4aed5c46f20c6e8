"""Functions on Dates, by Java's calendar in the time zone that they are given."""

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.calendar import Calendar, days_in_month, weekday_of
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.numbers import divide_longs, wrap_int, wrap_long
from kettle_bridge.jdk.zones import DAY, zone_named
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import DATE, INTEGER

MONDAY = 2
_END_OF_TIME = 2**62
_WEEKEND = (1, 7)
_MOST_DAYS_COUNTED = 4_000_000


@function(INTEGER, can_fail=False)
def date_part(instant: int, *, part: str, timezone: str) -> int:
    """`part` is year, quarter, month, day, day_of_year, day_of_week (1 is Sunday), hour, minute or second."""
    moment = _calendar(timezone).moment(instant)
    return (moment.month + 2) // 3 if part == "quarter" else getattr(moment, "year_of_era" if part == "year" else part)


@function(INTEGER, can_fail=False)
def week_of_year(instant: int, *, timezone: str, first_weekday: int, days_in_first_week: int) -> int:
    calendar = Calendar(zone_named(timezone), first_weekday, days_in_first_week)
    return calendar.week_of_year(calendar.moment(instant))


@function(INTEGER, can_fail=False)
def iso_year(instant: int, *, timezone: str) -> int:
    calendar = Calendar(zone_named(timezone), MONDAY, 4)
    moment = calendar.moment(instant)
    return moment.year_of_era + calendar.week_date(moment)[0] - moment.year


@function(DATE, can_fail=False)
def add_time(instant: int, amount: int, *, milliseconds: int) -> int:
    """`amount` times that many milliseconds. Here and below, only the amount's low 32 bits count."""
    return wrap_long(instant + wrap_int(amount) * milliseconds)


@function(DATE, can_fail=False)
def add_days(instant: int, days: int, *, timezone: str) -> int:
    return wrap_long(_calendar(timezone).add(instant, "day", wrap_int(days)))


@function(DATE, can_fail=False)
def add_months(instant: int, months: int, *, timezone: str) -> int:
    """A day that the new month lacks becomes its last."""
    calendar = _calendar(timezone)
    now = calendar.moment(instant)
    total = wrap_int(now.month - 1 + months)
    # Whole years are added to the year of the era, which before the common era runs backwards.
    years = divide_longs(total, 12)
    year, month = divmod((now.year + (years if now.year > 0 else -years)) * 12 + total - 12 * years, 12)
    day = min(now.day, days_in_month(year, month + 1))
    return wrap_long(calendar.instant(year, month + 1, day, millisecond=now.time_of_day))


@function(DATE)
def start_of_day(instant: int, *, timezone: str) -> int:
    calendar = _calendar(timezone)
    midnight = calendar.instant_at(calendar.moment(instant).day_number * DAY)
    if calendar.moment(midnight).time_of_day:
        raise RowError(f"that day has no midnight in {timezone}, where the clocks went forward")
    return wrap_long(midnight)


@function(INTEGER, can_fail=False)
def clock_difference(end: int, start: int, *, milliseconds: int, timezone: str) -> int:
    """Between what the clock shows at the two instants, in whole units of that many milliseconds."""
    if max(abs(end), abs(start)) > _END_OF_TIME:
        raise UnsupportedError("a difference of dates that are a hundred million years away is not supported")
    zone = zone_named(timezone)
    return divide_longs(wrap_long(end + zone.offset(end) - start - zone.offset(start)), milliseconds)


@function(INTEGER, can_fail=False)
def working_days(end: int, start: int, *, timezone: str) -> int:
    """The weekdays met in going a day at a time from the earlier instant, as far as the later."""
    calendar, (early, late) = _calendar(timezone), sorted((start, end))
    first = calendar.moment(early).day_number
    weeks, rest = divmod(_days_reached(calendar, early, late), 7)
    count = 5 * weeks + sum(weekday_of(first + day) not in _WEEKEND for day in range(rest))
    return -count if start > end else count


@function(INTEGER)
def parse_time(text: str, mask: str, *, locale: str) -> int:
    """The milliseconds since midnight that the text begins with."""
    instant, _ = DateFormat(mask, locale, "UTC", False).parse(text)
    if instant is None:
        raise RowError(f"{text!r} is not a time of the form {mask}")
    return wrap_int(instant)


def _calendar(timezone: str) -> Calendar:
    return Calendar(zone_named(timezone))


def _days_reached(calendar: Calendar, early: int, late: int) -> int:
    zone = calendar.zone
    if zone.rules is None:
        return (late - early) // DAY + 1
    if late - early > _MOST_DAYS_COUNTED * DAY:
        raise UnsupportedError(f"counting working days over more than {_MOST_DAYS_COUNTED:,} days is not supported")
    # A time of day that a clock change skips is shifted, and stays so, which is why this has to walk.
    days = 0
    while early <= late:
        if early + 7 * DAY <= late and zone.offset(early + 7 * DAY) == zone.offset(early):
            early, days = early + 7 * DAY, days + 7
        else:
            early, days = calendar.add(early, "day", 1), days + 1
    return days
