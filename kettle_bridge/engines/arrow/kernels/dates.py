from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.jdk.calendar import day_number_of
from kettle_bridge.jdk.zone_columns import offsets_at, ticks_of, wall_clock_of
from kettle_bridge.jdk.zones import DAY, zone_named
from kettle_bridge.plan.functions import dates as functions

# Java's calendar is Julian before these instants, and Arrow's runs out some time after.
_EARLIEST, _LATEST = day_number_of(1584, 1, 1) * DAY, day_number_of(10_000, 1, 1) * DAY
_PARTS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "day_of_week": lambda clock: pc.day_of_week(clock, count_from_zero=False, week_start=7),
    **{
        part: getattr(pc, part)
        for part in ("year", "quarter", "month", "day", "day_of_year", "hour", "minute", "second")
    },
}


@kernel(functions.date_part)
def date_part(instant: pa.Array, *, part: str, timezone: str) -> Partial:
    usual, unusual = _usual(instant)
    return Partial(_PARTS[part](wall_clock_of(usual, timezone)), unusual)


@kernel(functions.add_time)
def add_time(instant: pa.Array, amount: pa.Array, *, milliseconds: int) -> pa.Array:
    low_bits = amount.cast(pa.int32(), safe=False).cast(pa.int64())
    return pc.add(instant.view(pa.int64()), pc.multiply(low_bits, milliseconds)).view(instant.type)


@kernel(functions.add_days)
def add_days(instant: pa.Array, days: pa.Array, *, timezone: str) -> Partial:
    later, zone = add_time(instant, days, milliseconds=DAY), zone_named(timezone)
    (start, odd_start), (end, odd_end) = _usual(instant), _usual(later)
    clock_changed = pa.array(offsets_at(ticks_of(start), zone) != offsets_at(ticks_of(end), zone))
    return Partial(later, pc.or_(pc.or_(odd_start, odd_end), clock_changed))


@kernel(functions.clock_difference)
def clock_difference(end: pa.Array, start: pa.Array, *, milliseconds: int, timezone: str) -> Partial:
    (end, odd_end), (start, odd_start) = _usual(end), _usual(start)
    difference = pc.subtract(*(wall_clock_of(each, timezone).view(pa.int64()) for each in (end, start)))
    return Partial(pc.divide(difference, milliseconds), pc.or_(odd_end, odd_start))


def _usual(instants: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The instants with a stand-in for each that is out of range, and which those are."""
    ticks = ticks_of(instants)
    unusual = pa.array(np.logical_or(ticks < _EARLIEST, ticks >= _LATEST))
    return pc.if_else(unusual, pa.scalar(0, instants.type), instants) if unusual.true_count else instants, unusual
