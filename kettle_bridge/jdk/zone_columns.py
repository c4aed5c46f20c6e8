"""Columns of instants to a time zone's wall clock and back, by Java's rules."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa

from kettle_bridge.jdk.zones import CYCLE, CYCLE_START, DAY, HISTORY_START, Zone, zone_named

_SLOT_BITS = 28  # about three days
_SPAN = 128 << _SLOT_BITS
_PER_MILLISECOND = {"ms": 1, "us": 1000, "ns": 1_000_000}


def wall_clock_of(instants: pa.Array, zone: str) -> pa.Array:
    """Both are timestamps of the same type."""
    ticks, scale = ticks_of(instants), _PER_MILLISECOND[instants.type.unit]
    return _like(instants, ticks + offsets_at(ticks // scale, zone_named(zone)) * scale)


def instants_of(wall_clock: pa.Array, zone: str) -> pa.Array:
    ticks, scale = ticks_of(wall_clock), _PER_MILLISECOND[wall_clock.type.unit]
    return _like(wall_clock, ticks - offsets_at_wall_clock(ticks // scale, zone_named(zone)) * scale)


def ticks_of(timestamps: pa.Array) -> np.ndarray:
    """Null is 0."""
    return timestamps.view(pa.int64()).fill_null(0).to_numpy()


def offsets_at(instants: np.ndarray, zone: Zone) -> np.ndarray:
    """`Zone.offset` for many."""
    if zone.rules is None or not len(instants):
        return np.full(len(instants), zone.standard_offset)
    instants = np.maximum(instants, HISTORY_START - 1)
    if instants.max() > CYCLE_START:
        instants = np.where(instants > CYCLE_START, CYCLE_START + (instants - CYCLE_START) % CYCLE, instants)
    # Searching is slow, so it is done once for each slot of time, and again only in slots where the offset changes.
    slots = instants >> _SLOT_BITS
    first = int(slots.min())
    slots -= first
    edges = (np.arange(slots.max() + 2) + first) << _SLOT_BITS
    spans = np.unique(edges[np.flatnonzero(np.bincount(slots))] // _SPAN)
    starts, offsets = np.array([period for span in spans.tolist() for period in _periods(zone, span)]).T
    periods = np.searchsorted(starts, edges, "right") - 1
    result = offsets[periods][slots]
    changing = np.flatnonzero((periods[:-1] != periods[1:])[slots])
    result[changing] = offsets[np.searchsorted(starts, instants[changing], "right") - 1]
    return result


def offsets_at_wall_clock(wall_clock: np.ndarray, zone: Zone) -> np.ndarray:
    """`Zone.offset_at_wall_clock` for many."""
    offsets = offsets_at(wall_clock + DAY, zone)
    if zone.rules is not None:
        too_early = offsets_at(wall_clock - offsets, zone) != offsets
        offsets[too_early] = offsets_at(wall_clock[too_early] - DAY, zone)
    return offsets


def changes_between(first: int, last: int, zone: Zone) -> np.ndarray:
    """The instants at which the offset changes, in order. A few may lie outside."""
    periods = [period for span in range(first // _SPAN, last // _SPAN + 1) for period in _periods(zone, span)]
    return np.array([start for (_, before), (start, offset) in pairwise(periods) if offset != before], np.int64)


@lru_cache(maxsize=8192)
def _periods(zone: Zone, span: int) -> list[tuple[int, int]]:
    """When each offset of the span begins. `zoneinfo` does not list its changes, so they are searched for."""
    periods = [(span * _SPAN, zone.offset(span * _SPAN))]
    for day in (*range(span * _SPAN + DAY, (span + 1) * _SPAN, DAY), (span + 1) * _SPAN):
        while zone.offset(day) != periods[-1][1]:
            same, changed = max(day - DAY, periods[-1][0]), day
            while changed - same > 1:
                middle = (same + changed) // 2
                same, changed = (middle, changed) if zone.offset(middle) == periods[-1][1] else (same, middle)
            periods.append((changed, zone.offset(changed)))
    return periods


def _like(timestamps: pa.Array, ticks: np.ndarray) -> pa.Array:
    nulls = timestamps.is_null().to_numpy(zero_copy_only=False) if timestamps.null_count else None
    return pa.array(ticks, pa.int64(), mask=nulls).view(timestamps.type)
