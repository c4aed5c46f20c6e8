"""Columns on their way to and from a script: as JSON, or, which is faster for text, joined into one string."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.values.types import (
    BINARY,
    DATE,
    INTEGER,
    NUMBER,
    TIMESTAMP,
    KettleType,
    null_where,
    to_column,
    to_values,
)

_SEPARATOR = "\x01"
_LARGEST_EXACT = 2**53 - 1
_DECODERS: dict[KettleType, Any] = {
    INTEGER: int,
    NUMBER: float,
    BINARY: bytes.fromhex,
    TIMESTAMP: lambda pair: pair[0] * 1000 + pair[1],
}


def encoded(column: pa.Array, kind: KettleType) -> tuple[str, str | None]:
    """The column's JSON and, if that only says where the nulls are, its joined text."""
    if not pa.types.is_string(column.type):
        return _as_json(to_values(column, kind), kind), None
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(column)], column.fill_null("")), _SEPARATOR)[0].as_py()
    if "\0" in joined or joined.count(_SEPARATOR) != len(column) - 1:
        return json.dumps(column.to_pylist()), None
    return json.dumps({"nulls": pc.indices_nonzero(column.is_null()).to_pylist()}), joined


def split_column(joined: str | None, nulls: list[int], length: int) -> pa.Array | None:
    """None if a text holds the separator."""
    pieces = pc.split_pattern(pa.array([joined], pa.string()), _SEPARATOR).flatten()
    if len(pieces) != length:
        return None
    if not nulls:
        return pieces
    is_null = np.zeros(length, bool)
    is_null[nulls] = True
    return null_where(pa.array(is_null), pieces)


def decoded(values: list[Any], kind: KettleType) -> pa.Array:
    """What JSON has no number for comes as text."""
    if kind is DATE:
        _check_dates(values)
    is_plain = kind is INTEGER and str not in map(type, values)
    decode = None if is_plain else _DECODERS.get(kind)
    return to_column([None if value is None else decode(value) for value in values] if decode else values, kind)


def _as_json(values: list[Any], kind: KettleType) -> str:
    if kind is NUMBER:
        return json.dumps(values).replace("NaN", '"NaN"').replace("Infinity", "1e999")
    if kind is DATE:
        _check_dates(values)
    elif kind is INTEGER and _has_inexact(values):
        values = [value if value is None or abs(value) <= _LARGEST_EXACT else str(value) for value in values]
    elif kind in (TIMESTAMP, BINARY):
        values = [None if value is None else value.hex() if kind is BINARY else divmod(value, 1000) for value in values]
    return json.dumps(values)


def _has_inexact(numbers: list[int | None]) -> bool:
    return max(map(abs, filter(None, numbers)), default=0) > _LARGEST_EXACT


def _check_dates(instants: list[int | None]) -> None:
    if _has_inexact(instants):
        raise UnsupportedError("a date this far away is not supported in a script", "JavaScript: date")
