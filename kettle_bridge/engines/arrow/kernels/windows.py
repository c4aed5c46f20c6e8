"""These take adjacent `Groups` first; see `measures`."""

import numpy as np
import pyarrow as pa

from kettle_bridge.engines.arrow.buffer import taken
from kettle_bridge.engines.arrow.groups import Groups
from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.engines.arrow.keys import flags, ranked, run_starts
from kettle_bridge.plan.functions import windows
from kettle_bridge.values.merging import merge_places


@kernel(windows.row_number)
def row_number(groups: Groups) -> pa.Array:
    return pa.array(groups.order - groups.starts[groups.of_row] + 1)


@kernel(windows.shifted)
def shifted(groups: Groups, values: pa.Array, *, offset: int) -> pa.Array:
    rows = groups.order + offset
    inside = (rows >= 0) & (rows < len(rows)) & (groups.of_row.take(rows, mode="clip") == groups.of_row)
    return taken(values, np.where(inside, rows, -1))


@kernel(windows.running_total)
def running_total(groups: Groups, values: pa.Array) -> pa.Array | None:
    if values.type not in (pa.int64(), pa.float64()):
        return None
    add_up = _running_integers if values.type == pa.int64() else _running_numbers
    known = _running_integers(groups, pa.array(flags(values.is_valid()).astype(np.int64)))
    with np.errstate(all="ignore"):
        return pa.array(add_up(groups, values), mask=known == 0)


@kernel(windows.merge_place)
def merge_place(groups: Groups, sources: pa.Array, *keys: pa.Array, descending: tuple[bool, ...]) -> pa.Array | None:
    if groups.count > 1:
        return None
    ranks, _ = ranked(keys, descending, len(sources))
    starts = np.flatnonzero(run_starts([sources], len(sources)))
    return pa.array(merge_places(ranks.data, starts.tolist()), pa.int64())


def _running_integers(groups: Groups, values: pa.Array) -> np.ndarray:
    terms = values.fill_null(0).to_numpy()
    totals = np.cumsum(terms)
    return totals - (totals - terms)[groups.starts][groups.of_row]


def _running_numbers(groups: Groups, values: pa.Array) -> np.ndarray:
    """In the rows' order: long groups one at a time, and the short ones side by side."""
    totals = values.fill_null(-0.0).to_numpy().copy()
    is_long = groups.sizes > 100
    for start, size in zip(groups.starts[is_long], groups.sizes[is_long], strict=True):
        np.cumsum(totals[start : start + size], out=totals[start : start + size])
    rows, left = groups.starts[~is_long], groups.sizes[~is_long]
    while len(rows):
        rows, left = rows[left > 1] + 1, left[left > 1] - 1
        totals[rows] += totals[rows - 1]
    return totals
