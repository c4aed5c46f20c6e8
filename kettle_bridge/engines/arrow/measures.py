"""Evaluates a measure over groups of rows.

Its kernel takes the `Groups`, then an array for each argument and the options, and may return None to decline.
An aggregate's gives a value for each group. A window function's gets adjacent groups, and gives one for each row.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from kettle_bridge.engines.arrow.batch import BATCH_ROWS
from kettle_bridge.engines.arrow.buffer import joined, taken
from kettle_bridge.engines.arrow.groups import Groups
from kettle_bridge.engines.arrow.kernels import kernel_for
from kettle_bridge.errors import RowError
from kettle_bridge.plan.expressions import Call, Column
from kettle_bridge.plan.functions import windows
from kettle_bridge.values.types import to_column, to_values


def for_each_group(column: Column, call: Call, groups: Groups, arguments: Sequence[pa.Array]) -> pa.Array:
    kernel = kernel_for(call.function)
    result = kernel.run(groups, *arguments, **call.options) if kernel else None
    try:
        return _exactly(call, groups, arguments) if result is None else result
    except RowError as error:
        raise RowError(f"field '{column.label}': {error}") from None


def for_each_row(column: Column, call: Call, groups: Groups, arguments: Sequence[pa.Array]) -> pa.Array:
    if not _is_window_function(call):
        return taken(for_each_group(column, call, groups, arguments), groups.of_row, repeating=True)
    if groups.adjacent:
        return for_each_group(column, call, groups, arguments)
    runs = Groups(groups.of_row[groups.order], groups.count, adjacent=True)
    places = np.empty_like(groups.order)
    places[groups.order] = np.arange(len(places))
    return for_each_group(column, call, runs, [groups.together(values) for values in arguments]).take(places)


def _is_window_function(call: Call) -> bool:
    return call.function.__module__ == windows.__name__


def _exactly(call: Call, groups: Groups, arguments: Sequence[pa.Array]) -> pa.Array:
    """About a batch of rows at a time, since Python's values are several times the size of Arrow's."""
    exact = partial(call.function.exact, **call.options)
    arranged = [groups.together(values) for values in arguments]
    pieces = []
    cuts = np.flatnonzero(np.diff(groups.starts // BATCH_ROWS)) + 1
    for starts, sizes in zip(np.split(groups.starts, cuts), np.split(groups.sizes, cuts), strict=True):
        lists = [
            to_values(values.slice(starts[0], sizes.sum()), argument.type)
            for values, argument in zip(arranged, call.arguments, strict=True)
        ]
        results = [
            exact(*(values[start : start + size] for values in lists), rows=size)
            for start, size in zip((starts - starts[0]).tolist(), sizes.tolist(), strict=True)
        ]
        pieces.append(to_column(list(chain(*results)) if _is_window_function(call) else results, call.type))
    return joined(pieces)
