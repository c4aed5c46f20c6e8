"""pandas DataFrames to Arrow tables and back, without importing pandas for those who have none."""

import sys
from typing import Any

import pyarrow as pa

from kettle_bridge.errors import KettleBridgeError


def is_frame(data: Any) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def from_frame(frame: Any) -> pa.Table:
    """As everywhere in pandas, NaN in a NumPy-backed column is a missing value. The index is left out."""
    try:
        return pa.Table.from_pandas(frame, preserve_index=False)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise KettleBridgeError(
            f"the DataFrame cannot be typed: {error}. Give each column one name and type."
        ) from None


def to_frame(table: pa.Table) -> Any:
    """Columns that NumPy would damage get a nullable type: integers or booleans with nulls, and NaN beside null."""
    import pandas as pd
    import pyarrow.compute as pc

    def series(column: pa.ChunkedArray) -> Any:
        kind = column.type
        if column.null_count and pa.types.is_integer(kind):
            return column.cast(pa.int64()).to_pandas(types_mapper=lambda _: pd.Int64Dtype())
        if column.null_count and pa.types.is_boolean(kind):
            return column.to_pandas(types_mapper=lambda _: pd.BooleanDtype())
        if column.null_count and pa.types.is_floating(kind) and pc.any(pc.is_nan(column)).as_py():
            return column.to_pandas(types_mapper=pd.ArrowDtype)
        return column.to_pandas()

    frame = pd.DataFrame(dict(enumerate(map(series, table.columns))), index=pd.RangeIndex(table.num_rows))
    return frame.set_axis(table.column_names, axis="columns")
