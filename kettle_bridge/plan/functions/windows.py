"""Measures for `Window`: from a group's values, one list per argument, to one value for each of its rows."""

from itertools import accumulate
from typing import Any

from kettle_bridge.plan.expressions import first_type, function
from kettle_bridge.values.merging import merge_places
from kettle_bridge.values.sort_keys import rank
from kettle_bridge.values.sums import plus
from kettle_bridge.values.types import INTEGER


@function(INTEGER, can_fail=False)
def row_number(*, rows: int) -> list[Any]:
    """From 1. The engine passes `rows`, the size of the group, to every measure."""
    return list(range(1, rows + 1))


@function(first_type, can_fail=False)
def shifted(values: list[Any], *, offset: int, rows: int) -> list[Any]:
    """The value `offset` rows further on, or back if that is negative; null outside the group."""
    return [values[at] if 0 <= at < rows else None for at in range(offset, rows + offset)]


@function(first_type, can_fail=False)
def running_total(values: list[Any], *, rows: int) -> list[Any]:
    """The aggregate `total` of the rows up to and including each."""
    return list(accumulate(values, plus))


@function(INTEGER, can_fail=False)
def merge_place(sources: list[int], *keys: list[Any], descending: tuple[bool, ...], rows: int) -> list[Any]:
    """Each row's place when Kettle merges the `sources`, whose rows lie together, by plain keys."""
    ranks = [0] * rows
    for key, reverse in zip(keys, descending, strict=True):
        distinct = {value: at for at, value in enumerate(sorted(set(map(rank, key)), reverse=reverse))}
        ranks = [before * len(distinct) + distinct[rank(value)] for before, value in zip(ranks, key, strict=True)]
    return merge_places(ranks, [at for at in range(rows) if not at or sources[at] != sources[at - 1]])
