"""A time zone's offsets as a table in the query, so that the JVM's own copy of the rules plays no part."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from kettle_bridge.engines.spark.translations.registry import Scope, require
from kettle_bridge.jdk.calendar import day_number_of
from kettle_bridge.jdk.zone_columns import offsets_at, offsets_at_wall_clock
from kettle_bridge.jdk.zones import CYCLE, DAY, HISTORY_START, Zone, zone_named

Offsets = Callable[[np.ndarray, Zone], np.ndarray]

# Every zone follows one rule through these years, which have all 14 calendars. Later years borrow from them.
_SETTLED_YEARS = range(2088, 2130)
_START, _END = HISTORY_START - 2 * DAY, day_number_of(_SETTLED_YEARS.stop, 1, 1) * DAY
_MOST_SLOTS = 20_000


def offset_at(scope: Scope, instant: object, timezone: str) -> str:
    return _looked_up(scope, instant, zone_named(timezone), offsets_at)


def instant_of(scope: Scope, wall_clock: object, timezone: str) -> str:
    offset = _looked_up(scope, wall_clock, zone_named(timezone), offsets_at_wall_clock)
    return str(wall_clock) if offset == "(0)" else f"try_subtract({wall_clock}, {offset})"


def _looked_up(scope: Scope, time: object, zone: Zone, offsets: Offsets) -> str:
    if zone.rules is None:
        return f"({zone.standard_offset})"
    width, changes, before = _table(zone, offsets)
    in_cycle = f"((greatest({time}, {_END}L) - {_END}L) % {CYCLE}L)"
    borrowed = f"{in_cycle} + get({_array(_days_to_borrow())}, CAST({in_cycle} DIV {CYCLE // 400}L AS INT)) * {DAY}L"
    since = scope.bind(f"IF({time} < {_END}L, greatest({time}, {_START}L), {borrowed} + {_END}L) - ({_START}L)")
    slot = scope.bind(f"CAST({since} DIV {width}L AS INT)")
    has_changed = f"IF({since} % {width}L >= get({changes}, {slot}) * 1000L, 1, 0)"
    return scope.bind(f"get({before}, {slot} + {has_changed}) * 1000")


@cache
def _table(zone: Zone, offsets: Offsets) -> tuple[int, str, str]:
    """Slots of time so narrow that the offset changes at most once in each.

    Gives their width, how many seconds into each the change comes, and the offset in seconds before it.
    """
    days = np.arange(_START, _END + 1, DAY)
    same = days[np.flatnonzero(np.diff(offsets(days, zone)))]
    changed = same + DAY
    while len(same) and changed[0] - same[0] > 1:
        middle = (same + changed + 1) // 2
        is_same = offsets(middle, zone) == offsets(same, zone)
        same, changed = np.where(is_same, middle, same), np.where(is_same, changed, middle)
    changed = (changed + 500) // 1000 * 1000
    width = int(np.diff(changed).min(initial=3650 * DAY)) // 1000 * 1000
    starts = np.arange(_START, _END + 2 * width, width)
    require(len(starts) <= _MOST_SLOTS, f"the time zone {zone.id}")
    changes = np.zeros(len(starts), np.int64)
    changes[(changed - _START) // width] = (changed - _START) % width // 1000
    return width, _array(changes), _array(offsets(starts - 1, zone) // 1000)


def _days_to_borrow() -> list[int]:
    """For each of the 400 years after the table, how far it is to a year in the table with the same calendar."""

    def calendar(year: int) -> tuple[int, int]:
        return day_number_of(year, 1, 1) % 7, day_number_of(year, 3, 1) % 7

    lender = {calendar(year): year for year in _SETTLED_YEARS[1:-1]}
    later = range(_SETTLED_YEARS.stop, _SETTLED_YEARS.stop + 400)
    return [day_number_of(lender[calendar(year)], 1, 1) - day_number_of(year, 1, 1) for year in later]


def _array(numbers: Iterable[int]) -> str:
    # One text, since Spark would analyse an array's elements one by one. It is folded before the run.
    return f"CAST(split('{' '.join(map(str, numbers))}', ' ') AS ARRAY<INT>)"
