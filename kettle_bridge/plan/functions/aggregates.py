"""Measures with one value for a group: each takes one list per argument, and `rows`, the size of the group.

Where a measure has `chosen`, that argument is optional, and leaves out the rows where it is not true.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import dropwhile
from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.plan.expressions import first_type, function
from kettle_bridge.values.sort_keys import rank
from kettle_bridge.values.sums import plus
from kettle_bridge.values.types import INTEGER, NUMBER, STRING

Chosen = Sequence[bool | None] | None


@function(INTEGER, can_fail=False)
def count_rows(*, rows: int) -> int:
    return rows


@function(INTEGER, can_fail=False)
def count(values: list[Any], *, rows: int) -> int:
    """The values that are not null."""
    return rows - values.count(None)


@function(INTEGER, can_fail=False)
def count_distinct(keys: list[Any], *, rows: int) -> int:
    """Of plain keys that are not null."""
    return len({rank(key) for key in _known(keys)})


@function(first_type, can_fail=False)
def total(values: list[Any], *, rows: int) -> Any:
    """Added from first to last, skipping nulls; null if all are. Integers wrap around."""
    return reduce(plus, values, None)


@function(first_type, can_fail=False)
def first(values: list[Any], chosen: Chosen = None, *, rows: int) -> Any:
    return next((values[at] for at in _among(chosen, rows)), None)


@function(first_type, can_fail=False)
def last(values: list[Any], chosen: Chosen = None, *, rows: int) -> Any:
    return next((values[at] for at in reversed(_among(chosen, rows))), None)


@function(first_type, can_fail=False)
def minimum(values: list[Any], keys: list[Any], chosen: Chosen = None, *, rows: int) -> Any:
    """The value in the first row that has the lowest plain key. A null key is the lowest."""
    at = min(_among(chosen, rows), key=lambda row: rank(keys[row]), default=None)
    return None if at is None else values[at]


@function(first_type, can_fail=False)
def maximum(values: list[Any], keys: list[Any], chosen: Chosen = None, *, rows: int) -> Any:
    """The value in the first row that has the highest plain key."""
    at = max(_among(chosen, rows), key=lambda row: rank(keys[row]), default=None)
    return None if at is None else values[at]


@function(first_type, can_fail=False)
def survivor(
    values: list[Any], keys: list[Any], kept_keys: list[Any], chosen: Chosen, *, lower: bool, fills: bool, rows: int
) -> Any:
    """Starting from null, a row's value takes over if its key is `lower`, or else higher, than the holder's kept key.

    If it `fills`, it also takes over from null.
    """
    value, to_beat = None, rank(None)
    for at in _among(chosen, rows):
        if (fills and value is None) or (rank(keys[at]) < to_beat if lower else rank(keys[at]) > to_beat):
            value, to_beat = values[at], rank(kept_keys[at])
    return value


@function(STRING, can_fail=False)
def join_with_nulls(texts: list[str | None], chosen: Chosen, *, separator: str, rows: int) -> str | None:
    """From the first text on, with later nulls spelt out. Null if there is no text."""
    parts = dropwhile(lambda text: text is None, (texts[at] for at in _among(chosen, rows)))
    spelt = ["null" if text is None else text for text in parts]
    return separator.join(spelt) if spelt else None


@function(STRING, can_fail=False)
def join_texts(texts: list[str | None], *, separator: str, rows: int) -> str:
    """Skips nulls, and empty texts at the start. It is never null."""
    known = _known(texts)
    return separator.join(known[next((at for at, text in enumerate(known) if text), rows) :])


@function(NUMBER, can_fail=False)
def standard_deviation(values: list[float | None], *, sample: bool, rows: int) -> float | None:
    """By Welford's method, skipping nulls; null if all are."""
    size, mean, squares = 0, 0.0, 0.0
    for size, value in enumerate(_known(values), 1):
        distance = value - mean
        mean += distance / size
        squares += distance * (value - mean)
    if not size:
        return None
    return math.sqrt(squares / (size - sample)) if size > sample and squares >= 0 else math.nan


@function(NUMBER)
def percentile(values: list[float | None], *, percent: float, rows: int) -> float:
    """Interpolated at `percent` of one more than the number of values, as Commons Math does. NaN if all are null."""
    ordered = sorted(_known(values))
    if len(ordered) < 2:
        return ordered[0] if ordered else math.nan
    if any(map(math.isnan, ordered)):
        raise UnsupportedError("a percentile of values with NaN among them is not supported; filter those out")
    position = percent * (len(ordered) + 1) / 100
    if not 1 <= position < len(ordered):
        return ordered[0 if position < 1 else -1]
    lower, upper = ordered[int(position) - 1 : int(position) + 1]
    return lower + position % 1 * (upper - lower)


@function(NUMBER)
def nearest_rank(values: list[float | None], *, percent: float, rows: int) -> float:
    ordered = sorted(_known(values), key=rank)
    position = percent / 100 * len(ordered)
    if not 0 < position <= len(ordered):
        raise RowError(f"a group of {len(ordered)} values has no percentile {percent:g}. Filter out null values first.")
    return ordered[math.ceil(position) - 1]


def _known(values: list[Any]) -> list[Any]:
    return [value for value in values if value is not None]


def _among(chosen: Chosen, rows: int) -> Sequence[int]:
    return range(rows) if chosen is None else [at for at in range(rows) if chosen[at]]
