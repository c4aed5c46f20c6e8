"""Java's time zones. The rules come from `zoneinfo`; `zones.json` has what Java adds: names, aliases, last offsets.

Instants, wall clocks and offsets are all in milliseconds.
"""

import json
import pkgutil
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cache, cached_property
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from kettle_bridge.errors import UnsupportedError

DAY = 86_400_000
# Java knows no history before 1900, and uses today's standard offset there.
HISTORY_START = -2_208_988_800_000
# From the year 2400 on, rules repeat as the calendar does.
CYCLE_START = 13_569_465_600_000
CYCLE = 146_097 * DAY

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)
_CUSTOM = re.compile(r"GMT([+-])(?:([0-9]{1,2})(?::([0-9]{2}))?|([0-9]{1,2})([0-9]{2}))")
# Their summer time is negative in `zoneinfo`, and Java's is not.
_NAMES_UNKNOWN = ("Africa/Casablanca", "Africa/El_Aaiun", "Africa/Windhoek")
_WINTER_IS_SPECIAL = ("Europe/Dublin", "Eire")
_IRISH_STANDARD_TIME = -59_004_000_000  # from February 1968


@dataclass(frozen=True)
class Zone:
    id: str
    standard_offset: int
    savings: int
    names: tuple[str, ...]  # long and short for standard time, then for daylight time
    rules: str | None  # its key in `zoneinfo`; None if the offset is fixed

    def offset(self, instant: int) -> int:
        if self.rules is None or instant < HISTORY_START:
            return self.standard_offset
        return (self._local(instant).utcoffset() or timedelta()) // _MILLISECOND

    def offset_at_wall_clock(self, wall_clock: int) -> int:
        """A repeated time is the later one. A skipped time is read with the offset before the change."""
        if self.rules is None:
            return self.standard_offset
        after = self.offset(wall_clock + DAY)
        return after if self.offset(wall_clock - after) == after else self.offset(wall_clock - DAY)

    def daylight_offset(self, instant: int) -> int:
        """How much of the offset is daylight saving."""
        if self.rules is None or instant < HISTORY_START:
            return 0
        if self.rules in _NAMES_UNKNOWN:
            raise UnsupportedError(f"the names of the time zone {self.id} are not supported", "time zone name")
        if self.rules in _WINTER_IS_SPECIAL and instant > _IRISH_STANDARD_TIME:
            return self.offset(instant)
        return max(0, (self._local(instant).dst() or timedelta()) // _MILLISECOND)

    def _local(self, instant: int) -> datetime:
        if instant > CYCLE_START:
            instant = CYCLE_START + (instant - CYCLE_START) % CYCLE
        return (_EPOCH + instant * _MILLISECOND).astimezone(self._rules)

    @cached_property
    def _rules(self) -> ZoneInfo:
        try:
            return ZoneInfo(self.rules or "UTC")
        except ZoneInfoNotFoundError:
            raise UnsupportedError(f"this machine lacks the time zone {self.rules}; install tzdata") from None


@cache
def zone_named(id: str) -> Zone:
    """As `TimeZone.getTimeZone`, so an unknown id is GMT."""
    if id in _table()["zones"]:
        standard, savings, names, *alias = _table()["zones"][id]
        rules = alias[0] if alias else id
        is_fixed = rules.startswith(("Etc/", "GMT")) or rules in ("UTC", "UCT", "Universal", "Zulu", "Greenwich")
        named = tuple(_table()["names"][names].split("|"))
        return Zone(id, standard * 1000, savings * 1000, named, None if is_fixed else rules)
    minutes = _custom_minutes(id)
    if minutes is not None:
        name = _custom_id(minutes)
        return Zone(name, minutes * 60_000, 0, (name,) * 4, None)
    if id.startswith("SystemV/") or _is_newer_zone(id):
        raise UnsupportedError(f"the time zone '{id}' is not supported", "time zone")
    return zone_named("GMT")


def zone_ids() -> list[str]:
    return list(_table()["zones"])


def named_zones() -> Iterator[Zone]:
    """The zones in the order in which Java tries their names."""
    return (zone for zone in map(zone_named, zone_ids()) if not zone.names[0].startswith("GMT"))


def portable_zone_id(id: str) -> str | None:
    """An id that Java reads as the user means it, also for Spark's `+02:00` and `Z`. None if there is no such zone."""
    if id in _table()["zones"]:
        is_java_only = len(id) == 3 and id not in ("CET", "EET", "MET", "WET", "EST", "MST", "HST")
        return (zone_named(id).rules or id) if is_java_only else id
    minutes = 0 if id == "Z" else _custom_minutes(re.sub(r"^(UTC?)?(?=[+-])", "GMT", id))
    if minutes is None:
        return id if _is_newer_zone(id) else None
    if minutes % 60 == 0 and -12 <= minutes // 60 <= 14:
        return f"Etc/GMT{-minutes // 60:+d}" if minutes else "UTC"
    return _custom_id(minutes)


def _custom_minutes(id: str) -> int | None:
    match = _CUSTOM.fullmatch(id)
    if not match:
        return None
    hours, minutes = int(match[2] or match[4]), int(match[3] or match[5] or 0)
    return int(f"{match[1]}1") * (hours * 60 + minutes) if hours < 24 and minutes < 60 else None


def _custom_id(minutes: int) -> str:
    return f"GMT{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def _is_newer_zone(id: str) -> bool:
    try:
        return bool(re.fullmatch(r"[A-Z]\w+(/[A-Z][\w-]+)+", id) and ZoneInfo(id))
    except (ZoneInfoNotFoundError, OSError, ValueError):
        return False


@cache
def _table() -> dict[str, Any]:
    """Each of its `zones` has its standard offset and savings in seconds, its index in `names`, and maybe an alias."""
    return json.loads(pkgutil.get_data(__name__, "zones.json") or b"")
