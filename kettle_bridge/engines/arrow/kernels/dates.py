from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_HALF_UP

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.decimals import Decimals
from kettle_bridge.engines.arrow.kernel import Partial, decimal_kernel, kernel
from kettle_bridge.engines.arrow.kernels import bignumbers
from kettle_bridge.engines.arrow.keys import flags
from kettle_bridge.jdk.calendar import day_number_of
from kettle_bridge.jdk.zone_columns import changes_between, offsets_at, offsets_at_wall_clock, ticks_of, wall_clock_of
from kettle_bridge.jdk.zones import DAY, Zone, zone_named
from kettle_bridge.plan.functions import dates as functions
from kettle_bridge.plan.functions import formula
from kettle_bridge.values.formula_numbers import PLACES

# Java's calendar is Julian before these instants, and Arrow's runs out some time after.
_EARLIEST, _LATEST = day_number_of(1590, 1, 1) * DAY, day_number_of(10_000, 1, 1) * DAY
_DAY_ZERO = day_number_of(1900, 1, 1)
# Counting working days passes every change of the clocks, so it keeps to these years.
_FIRST_WALKED, _LAST_WALKED = _DAY_ZERO * DAY, day_number_of(2200, 1, 1) * DAY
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
    (start, odd_start), (end, odd_end) = _usual(instant), _usual(add_time(instant, days, milliseconds=DAY))
    later = _same_clock(ticks_of(start), ticks_of(end), zone_named(timezone))
    return Partial(_dates(later, instant, days), pc.or_(odd_start, odd_end))


@kernel(functions.add_months)
def add_months(instant: pa.Array, months: pa.Array, *, timezone: str) -> Partial:
    days, time, unusual = _local(instant, timezone)
    amounts = months.fill_null(0).to_numpy()
    month = days.astype("M8[D]").astype("M8[M]")
    target = month + amounts.clip(-(10**6), 10**6)
    first, after = (each.astype("M8[D]").astype(np.int64) for each in (target, target + 1))
    clock = np.minimum(first + days - month.astype("M8[D]").astype(np.int64), after - 1) * DAY + time
    too_far = (clock < _EARLIEST) | (clock >= _LATEST)
    later = _instants(np.where(too_far, 0, clock), timezone)
    return Partial(_dates(later, instant, months), pc.or_(unusual, pa.array(too_far)))


@kernel(functions.start_of_day)
@kernel(formula.day_of)
def start_of_day(instant: pa.Array, *, timezone: str) -> Partial:
    days, _, unusual = _local(instant, timezone)
    midnight = _instants(days * DAY, timezone)
    is_skipped = midnight + offsets_at(midnight, zone_named(timezone)) != days * DAY
    return Partial(_dates(midnight, instant), pc.or_(unusual, pa.array(is_skipped)))


@kernel(functions.week_of_year)
def week_of_year(instant: pa.Array, *, timezone: str, first_weekday: int, days_in_first_week: int) -> Partial:
    days, _, unusual = _local(instant, timezone)
    # A week belongs to the year that has enough of its last days.
    deciding = days - (days + 5 - first_weekday) % 7 + 7 - days_in_first_week
    new_year = deciding.astype("M8[D]").astype("M8[Y]").astype("M8[D]").astype(np.int64)
    return Partial(pa.array((deciding - new_year) // 7 + 1, mask=flags(instant.is_null())), unusual)


@kernel(functions.iso_year)
def iso_year(instant: pa.Array, *, timezone: str) -> Partial:
    usual, unusual = _usual(instant)
    return Partial(pc.iso_year(wall_clock_of(usual, timezone)), unusual)


@kernel(functions.working_days)
def working_days(end: pa.Array, start: pa.Array, *, timezone: str) -> Partial:
    zone, (ends, starts) = zone_named(timezone), (ticks_of(each) for each in (end, start))
    early, late = np.minimum(starts, ends), np.maximum(starts, ends)
    unusual, is_null = (early < _FIRST_WALKED) | (late > _LAST_WALKED), flags(pc.or_(end.is_null(), start.is_null()))
    early, late = (np.where(unusual | is_null, 0, each) for each in (early, late))
    first = ((early + offsets_at(early, zone)) // DAY).astype("M8[D]")
    counts = np.busday_count(first, first + _days_reached(early, late, zone)).astype(np.int64)
    return Partial(pa.array(np.where(starts > ends, -counts, counts), mask=is_null), pa.array(unusual))


def _days_reached(early: np.ndarray, late: np.ndarray, zone: Zone) -> np.ndarray:
    """Jumps to the eve of each change of the clocks, and crosses it as Java does."""
    changes = np.append(changes_between(int(early.min()), int(late.max()), zone) if zone.rules else [], _LATEST)
    changes, days, rows = changes.astype(np.int64), np.zeros(len(early), np.int64), np.arange(len(early))
    while len(rows):
        jump = (np.minimum(changes[np.searchsorted(changes, early, "right")] - 1, late) - early) // DAY
        days[rows] += jump + 1
        early = _same_clock(early + jump * DAY, early + (jump + 1) * DAY, zone)
        rows, early, late = (each[early <= late] for each in (rows, early, late))
    return days


@decimal_kernel(formula.serial_of)
def serial_of(instant: pa.Array, *, timezone: str) -> Partial:
    days, time, unusual = _local(instant, timezone)
    time_of_day = replace(Decimals.of_integers(pa.array(time)), valid=flags(instant.is_valid()))
    fraction, _ = bignumbers.quotient(time_of_day, bignumbers.constant(DAY, 0, time_of_day), PLACES, ROUND_HALF_UP)
    return Partial(bignumbers.add(fraction, Decimals.of_integers(pa.array(days - _DAY_ZERO))), unusual)


@kernel(formula.clock_part)
def clock_part(instant: pa.Array, *, part: str, timezone: str) -> Partial:
    """Formula's rounding shows only where the unit begins."""
    days, time, unusual = _local(instant, timezone)
    size, count = {"hour": (3_600_000, 24), "minute": (60_000, 60), "second": (1000, 60)}[part]
    is_unclear = (days < _DAY_ZERO) | ((time % size == 0) & (time > 0))
    return Partial(pa.array(time // size % count, mask=flags(instant.is_null())), pc.or_(unusual, pa.array(is_unclear)))


@decimal_kernel(formula.day_numbered)
def day_numbered(serial: Decimals, *, timezone: str) -> Partial:
    days = bignumbers.whole_part(serial).unscaled
    unusual = (days < _EARLIEST // DAY - _DAY_ZERO) | (days >= _LATEST // DAY - _DAY_ZERO)
    clock = (np.where(unusual, 0, days).astype(np.int64) + _DAY_ZERO) * DAY
    return Partial(serial.column(_instants(clock, timezone)).view(pa.timestamp("ms")), pa.array(unusual))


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


def _local(instants: pa.Array, timezone: str) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """The day since 1970 and the time of day that the clock shows, and which rows are out of range."""
    usual, unusual = _usual(instants)
    days, time = np.divmod(ticks_of(wall_clock_of(usual, timezone)), DAY)
    return days, time, unusual


def _instants(wall_clock: np.ndarray, timezone: str) -> np.ndarray:
    return wall_clock - offsets_at_wall_clock(wall_clock, zone_named(timezone))


def _same_clock(start: np.ndarray, plain: np.ndarray, zone: Zone) -> np.ndarray:
    """`Calendar.add` of days, where `plain` lies that many times 24 hours after `start`."""
    offsets = offsets_at(start, zone)
    shifted = plain + offsets - offsets_at(plain, zone)
    return np.where((shifted + offsets_at(shifted, zone)) // DAY == (plain + offsets) // DAY, shifted, plain)


def _dates(instants: np.ndarray, *arguments: pa.Array) -> pa.Array:
    """Null where any argument is."""
    nulls = np.logical_or.reduce([flags(argument.is_null()) for argument in arguments])
    return pa.array(instants, mask=nulls).view(pa.timestamp("ms"))
