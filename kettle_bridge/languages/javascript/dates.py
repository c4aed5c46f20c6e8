"""Rhino's reading of dates, and the date arithmetic of Kettle's script functions."""

import re
from calendar import isleap, monthrange

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.calendar import Calendar, count_days, days_in_month, weekday_of
from kettle_bridge.jdk.numbers import divide_longs
from kettle_bridge.jdk.zones import DAY

# Rhino asks for the summer time of other years in a year with the same calendar: by weekday of 1 January, from Sunday.
_COMMON_YEARS = (1978, 1973, 1974, 1975, 1981, 1971, 1977)
_LATER_COMMON_YEARS = (1978, 1973, 1985, 1986, 1981, 1971, 1977)  # those of Rhino 1.7.13
_LEAP_YEARS = (1984, 1996, 1980, 1992, 1976, 1988, 1972)
_START_OF_2038 = 2_145_916_800_000
_MOST_WORKING_DAYS = 200_000
_SATURDAY, _SUNDAY = 7, 1

_MONTHS = "january february march april may june july august september october november december".split()
_HOURS_WEST = {
    "gmt": 0,
    "ut": 0,
    "utc": 0,
    "est": 5,
    "edt": 4,
    "cst": 6,
    "cdt": 5,
    "mst": 7,
    "mdt": 6,
    "pst": 8,
    "pdt": 7,
}
_MINUTES_WEST = {zone: hours * 60 for zone, hours in _HOURS_WEST.items()}
_WORDS = ["am", "pm", *"monday tuesday wednesday thursday friday saturday sunday".split(), *_MONTHS, *_MINUTES_WEST]
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)\.(\d{3})Z", re.A)
_ANY_ISO = re.compile(
    r"(?:(?P<year>\d{4}|[-+]\d{6})(?:-(?P<month>\d\d)(?:-(?P<day>\d\d))?)?)?"
    r"(?:T(?P<hour>\d\d):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<milli>\d{3}))?)?"
    r"(?:Z|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d))?)?",
    re.A,
)
_CLOCK = (
    r"(?: (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?(?: (?P<half>[ap]m))?"
    r"(?: (?P<zone>[a-z]{2,3})(?P<offset>[-+]\d{4})?)?)?"
)
_FORMS = [
    re.compile(form, re.A)
    for form in (
        rf"(?P<year>\d{{4}})/(?P<month>\d\d?)/(?P<day>\d\d?){_CLOCK}",
        rf"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{{4}}|\d\d){_CLOCK}",
        rf"(?:[a-z]+ )?(?P<month>[a-z]+) (?P<day>\d\d?) (?P<year>\d{{4}}){_CLOCK}",
        rf"(?:[a-z]+ )?(?P<day>\d\d?) (?P<month>[a-z]+) (?P<year>\d{{4}}){_CLOCK}",
        rf"[a-z]+ (?P<month>[a-z]+) (?P<day>\d\d?){_CLOCK} (?P<year>\d{{4}})",
    )
]


def in_twin_year(instant: int, old_rhino: bool) -> int:
    if instant < 0 or (old_rhino and instant > _START_OF_2038):
        year = 1970 + instant * 400 // (146_097 * DAY) + 1
        while (first_day := count_days(year, 1, 1, True)) * DAY > instant:
            year -= 1
        twin = (_LEAP_YEARS if isleap(year) else _COMMON_YEARS if old_rhino else _LATER_COMMON_YEARS)[
            weekday_of(first_day) - 1
        ]
        instant += (count_days(twin, 1, 1, True) - first_day) * DAY
    return instant


def parse_script_date(text: str, old_rhino: bool) -> tuple[list[int], int | None] | int | None:
    """An instant; or the arguments for `Date.UTC`, and the zone's minutes west if any. None if it is not a date."""
    if not old_rhino and (instant := _iso_instant(text)) is not None:
        return instant
    if old_rhino and (iso := _ISO.fullmatch(text)):
        fields = list(map(int, iso.groups()))
        if fields[0] > 1582 and 1 <= fields[1] <= 12 and 1 <= fields[2] <= 28 + 3 * (fields[1] != 2) and fields[3] < 24:
            return [fields[0], fields[1] - 1, *fields[2:]], 0
    else:
        plain = " ".join(re.sub(r"\([^()]*\)", " ", text.lower()).replace(",", " ").split())
        words = [_word(word) for word in re.findall("[a-z]+", plain)]
        has_no_month = "/" not in plain and not set(words).intersection(_MONTHS)
        if None in words or has_no_month:
            return None
        found = next(filter(None, (form.fullmatch(plain) for form in _FORMS)), None)
        if (
            found
            and sum(word in _MONTHS for word in words) == (not found["month"].isdigit())
            and (read := _read(found))
        ):
            return read
    raise UnsupportedError(f"reading '{text}' as a JavaScript date is not supported; use str2date", "JavaScript: date")


def _iso_instant(text: str) -> int | None:
    """As Rhino 1.7.13 reads it: a time without a zone is in UTC too."""
    found = _ANY_ISO.fullmatch(text)
    if not text or not found:
        return None
    defaults = (1970, 1, 1, 0, 0, 0, 0, 0, 0)
    numbers = found.group("year", "month", "day", "hour", "minute", "second", "milli", "zone_hour", "zone_minute")
    year, month, day, hour, minute, second, milli, zone_hour, zone_minute = (
        int(digits or default) for digits, default in zip(numbers, defaults, strict=True)
    )
    clock = ((hour * 60 + minute) * 60 + second) * 1000 + milli
    is_day = 1 <= month <= 12 and 1 <= day <= monthrange(2000 + year % 400, month)[1]
    if not is_day or clock > DAY or max(minute, second, zone_minute) > 59 or zone_hour > 23:
        return None
    east = (zone_hour * 60 + zone_minute) * (-60_000 if found["sign"] == "-" else 60_000)
    instant = count_days(year, month, day, True) * DAY + clock - east
    return instant if abs(instant) <= 100_000_000 * DAY else None


def _word(start: str) -> str | None:
    return next((word for word in _WORDS if word.startswith(start)), None) if len(start) > 1 else None


def _read(found: re.Match[str]) -> tuple[list[int], int | None] | None:
    year, day, hour, minute, second = (int(found[name] or 0) for name in ("year", "day", "hour", "minute", "second"))
    name, zone = _word(found["month"]), _word(found["zone"] or "")
    month = _MONTHS.index(name) + 1 if name in _MONTHS else int(found["month"]) if found["month"].isdigit() else 0
    if len(found["year"]) == 2:
        year += 1900
    if (
        year < 100
        or not 1 <= month <= 12
        or day > 69
        or hour > (12 if found["half"] else 69)
        or max(minute, second) > 69
    ):
        return None
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "pm")
    west = _MINUTES_WEST.get(zone or "")
    if (zone and west is None) or (found["offset"] and (west or 0 < abs(int(found["offset"])) < 24)):
        return None
    if offset := found["offset"]:
        west = (int(offset[1:3]) * 60 + int(offset[3:])) * (-1 if offset[0] == "+" else 1)
    return [year, month - 1, day, hour, minute, second], west


def add_working_days(calendar: Calendar, instant: int, days: int) -> int:
    _check_span(days)
    while days > 0:
        instant = calendar.add(instant, "day", 1)
        days -= _is_working_day(calendar, instant)
    return instant


def date_difference(calendar: Calendar, start: int, end: int, unit: str, by_wall_clock: bool) -> int:
    if unit in ("y", "m"):
        first, last = calendar.moment(start), calendar.moment(end)
        years = last.year_of_era - first.year_of_era
        return years if unit == "y" else years * 12 + last.month - first.month
    offset = calendar.zone.offset
    origin, position = (start + offset(start), end + offset(end)) if by_wall_clock else (start, end)
    if unit != "wd":
        return divide_longs(position - origin, {"ss": 1000, "mi": 60_000, "hh": 3_600_000, "w": 7 * DAY}.get(unit, DAY))
    _check_span(abs(end - start) // DAY)
    direction, days = (1 if end < start else -1), 0
    while (origin - position) * direction > 0:
        days += _is_working_day(calendar, end)
        end = calendar.add(end, "day", direction)
        position = end + offset(end)
    return days


def truncate_date(calendar: Calendar, instant: int, level: int) -> int:
    if not 0 <= level <= 5:
        raise RowError(f"truncDate has no level {level}; use 0 to 5")
    now = calendar.moment(instant)
    kept = [now.year, now.month, now.day, now.hour, now.minute, now.second][: 6 - level]
    return calendar.instant(*kept, *[1, 1][len(kept) - 1 :])


def _is_working_day(calendar: Calendar, instant: int) -> bool:
    return calendar.moment(instant).day_of_week not in (_SATURDAY, _SUNDAY)


def _check_span(days: int) -> None:
    if days > _MOST_WORKING_DAYS:
        raise UnsupportedError(
            f"counting more than {_MOST_WORKING_DAYS:,} working days is not supported", "working days"
        )


def end_of_month(calendar: Calendar, instant: int, is_last: bool) -> int:
    """The same time on the month's first or last day."""
    now = calendar.moment(instant)
    day = days_in_month(now.year, now.month) if is_last else 1
    return calendar.instant(now.year, now.month, day, millisecond=now.time_of_day)
