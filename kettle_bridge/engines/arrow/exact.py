"""Runs a function's exact form over columns, once for each distinct combination of values."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data, as_array
from kettle_bridge.errors import RowError
from kettle_bridge.plan.expressions import Call
from kettle_bridge.values.types import STRING, to_column, to_values


class Outcome(NamedTuple):
    """Values and, if any row failed, a message for each that did. Those rows' values are null."""

    values: Data
    errors: pa.Array | None = None

    def take(self, indices: pa.Array) -> "Outcome":
        return Outcome(self.values.take(indices), None if self.errors is None else self.errors.take(indices))


def run_exactly(call: Call, arguments: Sequence[Data], length: int) -> Outcome:
    varying = [data for data in arguments if isinstance(data, pa.Array)]
    if not call.function.deterministic or any(pa.types.is_list(array.type) for array in varying):
        return run_each(call, arguments, length)
    if not varying:
        values, errors = run_each(call, arguments, 1)
        return Outcome(values[0], None if errors is None else pa.repeat(errors[0], length))
    codes, examples = distinct_rows(varying)
    samples = [data.take(examples) if isinstance(data, pa.Array) else data for data in arguments]
    return run_each(call, samples, len(examples)).take(codes)


def run_each(call: Call, arguments: Sequence[Data], length: int) -> Outcome:
    columns = [
        to_values(as_array(data, length), part.type) for data, part in zip(arguments, call.arguments, strict=True)
    ]
    exact, takes_nulls = partial(call.function.exact, **call.options), call.function.takes_nulls
    values: list[Any] = [None] * length
    errors: dict[int, str] = {}
    for at, row in enumerate(zip(*columns, strict=True) if columns else [()] * length):
        if takes_nulls or None not in row:
            try:
                values[at] = exact(*row)
            except RowError as error:
                errors[at] = str(error)
    messages = to_column([errors.get(at) for at in range(length)], STRING) if errors else None
    return Outcome(to_column(values, call.type), messages)


def distinct_rows(arrays: Sequence[pa.Array]) -> tuple[pa.Array, pa.Array]:
    """A code for each row, from 0 in order of first appearance, and the index of a row with each code."""
    encoded = _encode(arrays[0])
    for array in arrays[1:]:
        other = _encode(array)
        encoded = _encode(pc.add(pc.multiply(encoded.indices.cast(pa.int64()), len(other.dictionary)), other.indices))
    examples = np.empty(len(encoded.dictionary), np.int64)
    examples[encoded.indices.to_numpy()] = np.arange(len(encoded))
    return encoded.indices, pa.array(examples)


def _encode(array: pa.Array) -> pa.DictionaryArray:
    # By their bits, so that 0.0 and -0.0 stay apart.
    comparable = array.view(pa.int64()) if array.type == pa.float64() else array
    return pc.dictionary_encode(comparable, null_encoding="encode")
