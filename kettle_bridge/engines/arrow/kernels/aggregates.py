"""These take the `Groups` first; see `measures`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.buffer import taken
from kettle_bridge.engines.arrow.groups import Groups
from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.engines.arrow.keys import flags, in_order, numbered
from kettle_bridge.plan.functions import aggregates


@kernel(aggregates.count_rows)
def count_rows(groups: Groups) -> pa.Array:
    return pa.array(groups.sizes)


@kernel(aggregates.count)
def count(groups: Groups, values: pa.Array) -> pa.Array:
    return pa.array(_counts(groups, values))


@kernel(aggregates.count_distinct)
def count_distinct(groups: Groups, keys: pa.Array) -> pa.Array:
    numbers = numbered([keys], len(keys))
    span = int(numbers.max(initial=0)) + 1
    pairs = (groups.of_row * span + numbers)[flags(keys.is_valid())]
    pairs.sort()
    return pa.array(np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] // span, minlength=groups.count))


@kernel(aggregates.total)
def total(groups: Groups, values: pa.Array) -> pa.Array | None:
    if values.type not in (pa.int64(), pa.float64()):
        return None
    # Adding -0.0 changes no Number, and `add.at` goes through the rows in their order.
    nothing = -0.0 if values.type == pa.float64() else 0
    totals = np.full(groups.count, nothing)
    with np.errstate(all="ignore"):
        np.add.at(totals, groups.of_row, values.fill_null(nothing).to_numpy())
    return pa.array(totals, mask=_counts(groups, values) == 0)


@kernel(aggregates.first)
def first(groups: Groups, values: pa.Array, chosen: pa.Array | None = None) -> pa.Array:
    return taken(values, first_rows(groups, values, chosen))


@kernel(aggregates.last)
def last(groups: Groups, values: pa.Array, chosen: pa.Array | None = None) -> pa.Array:
    return taken(values, last_rows(groups, values, chosen))


@kernel(aggregates.minimum)
def minimum(groups: Groups, values: pa.Array, keys: pa.Array, chosen: pa.Array | None = None) -> pa.Array:
    return taken(values, lowest_rows(groups, values, keys, chosen))


@kernel(aggregates.maximum)
def maximum(groups: Groups, values: pa.Array, keys: pa.Array, chosen: pa.Array | None = None) -> pa.Array:
    return taken(values, highest_rows(groups, values, keys, chosen))


@kernel(aggregates.join_texts)
def join_texts(groups: Groups, texts: pa.Array, *, separator: str) -> pa.Array:
    kept = _from_first(groups, flags(pc.greater(pc.binary_length(texts), 0))) & flags(texts.is_valid())
    bounds = np.append(0, np.cumsum(np.bincount(groups.of_row[kept], minlength=groups.count)))
    rows = groups.order if kept.all() else groups.order[kept[groups.order]]
    parts = texts.take(rows).cast(pa.large_string())
    return pc.binary_join(pa.LargeListArray.from_arrays(bounds, parts), pa.scalar(separator, parts.type))


def first_rows(groups: Groups, _values: pa.Array, chosen: pa.Array | None = None) -> np.ndarray:
    return groups.first_rows(None if chosen is None else flags(chosen))


def last_rows(groups: Groups, _values: pa.Array, chosen: pa.Array | None = None) -> np.ndarray:
    return groups.last_rows(None if chosen is None else flags(chosen))


def lowest_rows(groups: Groups, _values: pa.Array, keys: pa.Array, chosen: pa.Array | None = None) -> np.ndarray:
    return _rows_with_least(groups, in_order(keys), chosen)


def highest_rows(groups: Groups, _values: pa.Array, keys: pa.Array, chosen: pa.Array | None = None) -> np.ndarray:
    return _rows_with_least(groups, ~in_order(keys), chosen)


# The measures whose value is that of one row in the group, with the way to find those rows.
PICKED_ROWS = {
    aggregates.first: first_rows,
    aggregates.last: last_rows,
    aggregates.minimum: lowest_rows,
    aggregates.maximum: highest_rows,
}


def _from_first(groups: Groups, marked: np.ndarray) -> np.ndarray:
    """For each row, whether it or an earlier one in its group is marked."""
    if marked.all():
        return marked
    starts = groups.first_rows(marked)
    return np.arange(len(marked)) >= np.where(starts < 0, len(marked), starts)[groups.of_row]


def _rows_with_least(groups: Groups, ranks: np.ndarray, chosen: pa.Array | None) -> np.ndarray:
    highest = np.iinfo(np.int64).max
    among = True if chosen is None else flags(chosen)
    least = np.full(groups.count, highest)
    np.minimum.at(least, groups.of_row, ranks if chosen is None else np.where(among, ranks, highest))
    return groups.first_rows((ranks == least[groups.of_row]) & among)


def _counts(groups: Groups, values: pa.Array) -> np.ndarray:
    if not values.null_count:
        return groups.sizes
    return groups.sizes - np.bincount(groups.of_row[flags(values.is_null())], minlength=groups.count)
