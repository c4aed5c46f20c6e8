"""How Java's SimpleDateFormat reads text, and how its calendar makes an instant of the fields that were read."""

import math
import re
import time
from collections.abc import Iterable
from decimal import Decimal
from functools import cache

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.calendar import (
    CUTOVER_YEAR,
    FIRST_GREGORIAN_DAY,
    Calendar,
    count_days,
    date_of,
    day_number_of,
    days_in_month,
    moment_at,
    weekday_on_or_after,
)
from kettle_bridge.jdk.date_mask import DateMask, Part
from kettle_bridge.jdk.number_format import DIGIT, INFINITY
from kettle_bridge.jdk.strings import equals_ignore_case
from kettle_bridge.jdk.zones import DAY, Zone, named_zones, zone_named

_NUMBER = re.compile(f"-?(?:{INFINITY}|{DIGIT}+(?:E-?{DIGIT}{{1,9}})?)|\ufffd")
_BLANKS = re.compile("[ \t]*")
# Letters that set the same field of the calendar.
_FIELD_OF = {"L": "M", "k": "H", "h": "K", "u": "E"}
_NAME_KINDS = {"E": ("days", "short_days"), "a": ("halves",), "G": ("eras",)}


class _MismatchError(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


def parse_date(format: DateMask, text: str) -> tuple[int | None, int]:
    reader = _Reader(format, text)
    try:
        for part, following in zip(format.parts, (*format.parts[1:], None), strict=False):
            reader.read(part, following is not None and following.is_number)
    except _MismatchError as mismatch:
        return None, mismatch.position
    instant = _instant_of(reader.fields, format, reader.zone)
    if instant is not None and reader.year_is_ambiguous and instant < _century_start(format.calendar):
        later = {name: value + 100 * (name in "yY") for name, value in reader.fields.items()}
        instant = _instant_of(later, format, reader.zone)
    return instant, reader.position


@cache
def first_year_of_century(calendar: Calendar) -> int:
    """A year of two digits is this one or one of the next 99."""
    return calendar.moment(_century_start(calendar)).year


@cache
def _century_start(calendar: Calendar) -> int:
    return calendar.add(time.time_ns() // 1_000_000, "year", -80)


class _Reader:
    def __init__(self, format: DateMask, text: str) -> None:
        self.format, self.text, self.position = format, text, 0
        self.zone = format.calendar.zone
        self.fields: dict[str, int] = {}  # by pattern letter, in the order in which they were last set
        self.year_is_ambiguous = False

    def set(self, name: str, value: int) -> None:
        self.fields.pop(name, None)
        self.fields[name] = value

    def read(self, part: Part, number_follows: bool) -> None:
        text, start = self.text, self.position
        if not part.width:
            for character in part.text:
                if not text.startswith(character, self.position):
                    raise _MismatchError(self.position)
                self.position += 1
            return
        first = _BLANKS.match(text, start).end()  # type: ignore[union-attr]
        if first == len(text):
            raise _MismatchError(start)
        if part.is_number:
            self.number(part, first, start + part.width if number_follows else len(text))
        elif part.text == "X":
            self.iso_zone(first, part.width)
        elif part.text in "zZ":
            self.general_zone(first)
        else:
            self.name(part, first)

    def number(self, part: Part, first: int, end: int) -> None:
        match = _NUMBER.match(self.text, first, end) if end <= len(self.text) else None
        if not match:
            raise _MismatchError(first)
        letter, value, self.position = part.text, _java_int(match[0]), match.end()
        if letter in "yY" and part.width <= 2 and len(match[0]) == 2 and match[0].isdecimal():
            first_year = first_year_of_century(self.format.calendar)
            self.year_is_ambiguous = value == first_year % 100
            value = first_year + (value - first_year) % 100
        elif letter in "kh":
            last = 24 if letter == "k" else 12
            if not self.format.lenient and not 1 <= value <= last:
                raise _MismatchError(self.position)
            value = 0 if value == last else value
        elif letter == "u" and 1 <= value <= 7:
            value = value % 7 + 1
        self.set(_FIELD_OF.get(letter, letter), value)

    def name(self, part: Part, first: int) -> None:
        names = self.format.rules.names
        if part.text in "ML":
            kinds = ["months", "short_months", "lone_months", "lone_short_months"]
            kinds = kinds if part.text == "L" or self.format.has_one_field else kinds[:2]
            rounds = [[pair for kind in kinds for pair in enumerate(names[kind], 1)]]
        else:
            rounds = [list(enumerate(names[kind], part.text == "E")) for kind in _NAME_KINDS[part.text]]
        for candidates in rounds:
            if found := [(value, name) for value, name in candidates if self.has(name, self.position)]:
                value, name = max(found, key=lambda pair: len(pair[1]))
                self.set(_FIELD_OF.get(part.text, part.text), value)
                self.position += len(name)
                return
        raise _MismatchError(first)

    def has(self, name: str, start: int) -> bool:
        return equals_ignore_case(self.text[start : start + len(name)], name)

    def iso_zone(self, first: int, width: int) -> None:
        if self.text[first] == "Z":
            self.set_offset(0, first + 1)
        elif self.text[first] in "+-":
            self.offset(first, ("dd", "dddd", "dd:dd")[width - 1])
        else:
            raise _MismatchError(first + 1)

    def general_zone(self, first: int) -> None:
        if self.text[first] in "+-":
            self.offset(first, "dddd")
        elif not self.has("GMT", self.position):
            self.zone_name(first)
        elif self.text.startswith(("+", "-"), sign := first + 3):
            self.offset(sign, "dd:dd" if re.match("[0-9]{2}", self.text[sign + 1 : sign + 3]) else "d:dd")
        else:
            self.set_offset(0, sign)

    def offset(self, sign: int, shape: str) -> None:
        """In `shape`, d stands for a digit."""
        digits, hour_digits = "", 1 if shape == "d:dd" else 2
        for at, wanted in enumerate(shape, sign + 1):
            character = self.text[at : at + 1]
            if not character or character not in ("0123456789" if wanted == "d" else wanted):
                raise _MismatchError(at)
            digits += character if wanted == "d" else ""
            if int(digits[:hour_digits]) > 23 or int(digits[hour_digits:] or 0) > 59:
                raise _MismatchError(at)
        minutes = int(digits[:hour_digits]) * 60 + int(digits[hour_digits:] or 0)
        self.set_offset(minutes * (60_000 if self.text[sign] == "+" else -60_000), sign + 1 + len(shape))

    def set_offset(self, offset: int, end: int) -> None:
        self.fields.update(offset=offset, savings=0)
        self.position = end

    def zone_name(self, first: int) -> None:
        if not self.format.rules.english_zone_names and not self.text.startswith("UTC", first):
            raise UnsupportedError(f"names of time zones in the locale {self.format.locale} are not supported")
        default = zone_named(self.format.default_timezone or self.format.timezone)
        for zone in (self.zone, default, *_zones_by_name()):
            for index, name in enumerate(zone.names):
                if self.has(name, first):
                    savings = zone.savings if index >= 2 else 0
                    if savings or (index < 2 and name.lower() != zone.names[index + 2].lower()):
                        self.fields.pop("offset", None)
                        self.fields["savings"] = savings
                    self.zone, self.position = zone, first + len(name)
                    return
        raise _MismatchError(first)


@cache
def _zones_by_name() -> Iterable[Zone]:
    first: dict[tuple[str, ...], Zone] = {}
    for zone in named_zones():
        first.setdefault(zone.names, zone)
    return tuple(first.values())


def _java_int(text: str) -> int:
    """`intValue()` of what NumberFormat parsed: a long wraps, and a double is clamped."""
    if len(text) < 10 and text.isdecimal():
        return int(text)
    value = Decimal(0 if text == "\ufffd" else text.replace(INFINITY, "Infinity"))
    if -(2**63) <= value < 2**63 and (value.adjusted() >= 0 and value == int(value)):
        return (int(value) + 2**31) % 2**32 - 2**31
    return math.trunc(max(-(2**31), min(2**31 - 1, float(value))))


def _instant_of(fields: dict[str, int], format: DateMask, zone: Zone) -> int | None:
    """None where a strict calendar would show other fields than were read."""
    calendar, order = format.calendar, {name: at for at, name in enumerate(fields, 1)}
    if order.get("Y", 0) > order.get("y", 0):
        by_week = _with_week_date(fields, calendar, format.lenient)
        return None if by_week is None else _instant_of(by_week, format, zone)
    half_day = [order.get("K", 0), order.get("a", 0)]
    if "H" in fields and (not all(half_day) or order["H"] > max(half_day)):
        hour = fields["H"]
    else:
        hour = fields.get("K", 0) + 12 * fields.get("a", 0)
    clock = ((hour * 60 + fields.get("m", 0)) * 60 + fields.get("s", 0)) * 1000 + fields.get("S", 0)
    days, clock = divmod(clock, DAY)
    year = fields.get("y", 1970) if fields.get("G", 1) else 1 - fields.get("y", 1970)
    by = _deciding_field(order)
    day = days + _day_number(fields, by, year, calendar, gregorian=True)
    if year < CUTOVER_YEAR or day < FIRST_GREGORIAN_DAY or (year == CUTOVER_YEAR and by in "Dw"):
        day = days + _day_number(fields, by, year, calendar, gregorian=False)
    wall_clock = day * DAY + clock
    offset = fields["offset"] if "offset" in fields else zone.offset_at_wall_clock(wall_clock)
    if "savings" in fields and "offset" not in fields:
        offset += fields["savings"] - zone.daylight_offset(wall_clock - offset)
    instant = wall_clock - offset
    if abs(instant) >= 2**63:
        if format.lenient:
            raise UnsupportedError(f"a date in the year {year} is not supported", "huge year")
        return None
    if format.lenient:
        return instant
    moment = moment_at(instant, offset if "savings" in fields else zone.offset(instant))
    shown = {"G": moment.year > 0, "a": moment.hour > 11, "E": moment.day_of_week}
    checked = (name for name in fields if name not in ("offset", "savings", "Y"))
    agrees = all(
        fields[name] == (shown[name] if name in shown else format.number_for(name, moment)) for name in checked
    )
    return instant if agrees and -13 * 3_600_000 <= fields.get("offset", 0) <= 14 * 3_600_000 else None


def _deciding_field(order: dict[str, int]) -> str:
    """Of the ways to name a day, the complete one that was read last: d, D, or a week (W, F or w) and a weekday."""
    weekday = order.get("E", 0)
    weeks = {name: order.get(name, 0) for name in "WFw"}
    complete = {name: max(at, weekday) for name, at in weeks.items() if at and weekday}
    complete |= {name: order[name] for name in "dD" if name in order}
    if complete:
        return max(complete, key=lambda name: (complete[name], order[name]))
    latest = max(weeks, key=weeks.__getitem__)
    if weekday > weeks[latest]:
        return "F"
    return latest if weeks[latest] else "d"


def _day_number(fields: dict[str, int], by: str, year: int, calendar: Calendar, gregorian: bool) -> int:
    month = 1 if by in "Dw" else fields.get("M", 1)
    first, weekday = count_days(year, month, 1, gregorian), fields.get("E", calendar.first_weekday)
    number = fields.get(by, 1)
    if by in "dD":
        return first + number - 1
    if by != "F":
        return weekday_on_or_after(calendar.first_week_start(first), weekday) + 7 * (number - 1)
    return weekday_on_or_after(
        first + (7 * (number - 1) if number >= 0 else days_in_month(year, month) + 7 * number), weekday
    )


def _with_week_date(fields: dict[str, int], calendar: Calendar, lenient: bool) -> dict[str, int] | None:
    """A week year overrides month and day: week 1 and its first day stand in for what is missing."""
    year, week, weekday = fields["Y"], fields.get("w", 1), fields.get("E", calendar.first_weekday)
    if year < 2 or year - CUTOVER_YEAR in (0, 1) or max(year, abs(week)) > 10**6 or ("y" in fields and not lenient):
        raise UnsupportedError(f"reading week {week} of the week year {year} is not supported", "week year")
    if not 1 <= weekday <= 7:
        if not lenient:
            return None
        weeks, since_monday = divmod(weekday - 1, 7)
        week, weekday = week + weeks, (since_monday + 1) % 7 + 1
    start = calendar.first_week_start(day_number_of(year if fields.get("G", 1) else 1 - year, 1, 1))
    day = weekday_on_or_after(start, weekday) + 7 * (week - 1)
    if not lenient and calendar.week_date(moment_at(day * DAY, 0)) != (year, week):
        return None
    year, month, day = date_of(day)
    rest = {name: value for name, value in fields.items() if name not in ("Y", "G", "y", "M", "d", "w")}
    return rest | {"G": int(year > 0), "y": year if year > 0 else 1 - year, "M": month, "d": day}
