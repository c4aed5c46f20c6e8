"""Kettle's values from the text that a server sends for numbers and dates."""

from decimal import Decimal, InvalidOperation

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.databases.driver import Cells
from kettle_bridge.connectors.databases.moments import instants_from
from kettle_bridge.errors import RowError
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, STRING, TIMESTAMP, storage_type


def as_array(cells: Cells, kind: pa.DataType) -> pa.Array:
    return cells if isinstance(cells, pa.Array) else pa.array(cells, kind)


def from_texts(texts: pa.Array, holder: FieldHolder, has_offsets: bool = False) -> pa.Array:
    """For any field but a Boolean or Binary one."""
    if holder.type is STRING:
        return texts
    if holder.type in (DATE, TIMESTAMP):
        return instants_from(texts, holder.environment.timezone, has_offsets)
    if holder.type is BIGNUMBER:
        if pc.any(pc.match_substring(texts, "N", ignore_case=True)).as_py():
            raise RowError(f"column '{holder.name}' holds NaN or infinity, which no BigNumber can. Select a double.")
        return texts
    try:
        return texts.cast(storage_type(holder.type))
    except pa.ArrowInvalid:
        read = _whole if holder.type is INTEGER else float
        try:
            return pa.array([text and read(text) for text in texts.to_pylist()], storage_type(holder.type))
        except (ValueError, OverflowError, InvalidOperation) as error:
            raise RowError(f"column '{holder.name}' holds a value that is no {holder.type}: {error}") from None


def _whole(text: str) -> int:
    return int(Decimal(text))
