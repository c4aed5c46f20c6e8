"""Java's GregorianCalendar, which is Julian before 15 October 1582.

Instants are milliseconds since 1970 and day numbers are days since 1970. Months count from 1, weekdays from 1 for
Sunday, and year 0 is 1 BC.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.locales import locale_named
from kettle_bridge.jdk.zones import DAY, Zone, zone_named

FIRST_GREGORIAN_DAY = -141_427
CUTOVER_YEAR = 1582
_MILLISECONDS = {"hour": 3_600_000, "minute": 60_000, "second": 1000, "millisecond": 1}


class Moment(NamedTuple):
    """What the clock and the calendar show at an instant."""

    year: int
    month: int
    day: int
    hour: int
    minute: int
    second: int
    millisecond: int
    day_number: int
    offset: int

    @property
    def year_of_era(self) -> int:
        """Java's YEAR field."""
        return self.year if self.year > 0 else 1 - self.year

    @property
    def day_of_week(self) -> int:
        return weekday_of(self.day_number)

    @property
    def day_of_year(self) -> int:
        return self.day_number - day_number_of(self.year, 1, 1) + 1

    @property
    def month_start(self) -> int:
        return day_number_of(self.year, self.month, 1)

    @property
    def time_of_day(self) -> int:
        return ((self.hour * 60 + self.minute) * 60 + self.second) * 1000 + self.millisecond


def count_days(year: int, month: int, day: int, gregorian: bool) -> int:
    """The day number in one of the two calendars. Months and days may run over."""
    years, since_march = divmod(year * 12 + month - 3, 12)
    days = years * 365 + years // 4 + (153 * since_march + 2) // 5 + day
    return days - years // 100 + years // 400 - 719_469 if gregorian else days - 719_471


def day_number_of(year: int, month: int, day: int) -> int:
    gregorian = count_days(year, month, day, True)
    if year >= CUTOVER_YEAR and gregorian >= FIRST_GREGORIAN_DAY:
        return gregorian
    return count_days(year, month, day, False)


def date_of(day_number: int) -> tuple[int, int, int]:
    """Year, month and day."""
    if day_number >= FIRST_GREGORIAN_DAY:
        centuries, rest = divmod(4 * (day_number + 719_468) + 3, 146_097)
        days = rest // 4
    else:
        centuries, days = 0, day_number + 719_470
    years, rest = divmod(4 * days + 3, 1461)
    since_march, rest = divmod(5 * (rest // 4) + 2, 153)
    return centuries * 100 + years + (since_march > 9), (since_march + 2) % 12 + 1, rest // 5 + 1


def weekday_of(day_number: int) -> int:
    return (day_number + 4) % 7 + 1


def weekday_on_or_after(day_number: int, weekday: int) -> int:
    return day_number + (weekday - weekday_of(day_number)) % 7


def days_in_month(year: int, month: int) -> int:
    """The number of the month's last day."""
    gregorian = year > CUTOVER_YEAR
    return count_days(year, month + 1, 1, gregorian) - count_days(year, month, 1, gregorian)


def moment_at(instant: int, offset: int) -> Moment:
    day_number, time = divmod(instant + offset, DAY)
    clock = (time // 3_600_000, time // 60_000 % 60, time // 1000 % 60, time % 1000)
    return Moment(*date_of(day_number), *clock, day_number, offset)


@dataclass(frozen=True)
class Calendar:
    zone: Zone
    first_weekday: int = 1
    days_in_first_week: int = 1

    def moment(self, instant: int) -> Moment:
        return moment_at(instant, self.zone.offset(instant))

    def instant(
        self, year: int, month: int, day: int, hour: int = 0, minute: int = 0, second: int = 0, millisecond: int = 0
    ) -> int:
        """As a lenient calendar: any part may run over."""
        days, time = divmod(((hour * 60 + minute) * 60 + second) * 1000 + millisecond, DAY)
        return self.instant_at(day_number_of(year, month, day + days) * DAY + time)

    def instant_at(self, wall_clock: int) -> int:
        return wall_clock - self.zone.offset_at_wall_clock(wall_clock)

    def add(self, instant: int, unit: str, amount: int) -> int:
        """`Calendar.add`. The unit is year, month, week, day, hour, minute, second or millisecond."""
        if unit in _MILLISECONDS or not amount:
            return instant + amount * _MILLISECONDS.get(unit, 0)
        now = self.moment(instant)
        if unit in ("year", "month"):
            years, month = (amount, now.month - 1) if unit == "year" else divmod(now.month - 1 + amount, 12)
            year = now.year + years
            return self.instant(year, month + 1, min(now.day, days_in_month(year, month + 1)), 0, 0, 0, now.time_of_day)
        days = amount * {"week": 7, "day": 1}[unit]
        plain = instant + days * DAY
        same_clock = plain + now.offset - self.zone.offset(plain)
        return same_clock if self.moment(same_clock).day_number == now.day_number + days else plain

    def first_week_start(self, first_day: int) -> int:
        """The day on which week 1 begins, for the month or year that begins on `first_day`."""
        start = weekday_on_or_after(first_day, self.first_weekday)
        return start - 7 if start - first_day >= self.days_in_first_week else start

    def week_date(self, moment: Moment) -> tuple[int, int]:
        """The year that the week belongs to, and the week's number in it."""
        year = moment.year + 1
        while (start := self.first_week_start(day_number_of(year, 1, 1))) > moment.day_number:
            year -= 1
        return year, (moment.day_number - start) // 7 + 1

    def week_of_year(self, moment: Moment) -> int:
        return self.week_date(moment)[1]

    def week_of_month(self, moment: Moment) -> int:
        return (moment.day_number - self.first_week_start(moment.month_start)) // 7 + 1


@cache
def calendar_for(locale: str, timezone: str) -> Calendar:
    rules = locale_named(locale)
    return Calendar(zone_named(timezone), rules.first_weekday, rules.days_in_first_week)


def calendar_of(environment: Environment) -> Calendar:
    """`Calendar.getInstance()`."""
    return calendar_for(environment.locale, environment.timezone)
