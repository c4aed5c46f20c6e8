"""The tables that `run` takes, to Arrow and back: pyarrow, pandas, polars, or anything with Arrow's C stream."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from kettle_bridge.api import pandas_frames
from kettle_bridge.errors import KettleBridgeError


def as_table(data: Any) -> pa.Table:
    if pandas_frames.is_frame(data):
        return pandas_frames.from_frame(data)
    if isinstance(data, pa.Table):
        return data
    if reader := as_reader(data):
        return reader.read_all()
    raise KettleBridgeError(
        f"run takes a pyarrow Table, a pandas or polars DataFrame, or anything with Arrow's C stream interface, "
        f"not a {type(data).__name__}."
        + (" For Spark, use RunKettleTrans." if type(data).__module__.startswith("pyspark") else "")
    )


def as_reader(data: Any) -> pa.RecordBatchReader | None:
    """None if it is no table and has no stream of batches."""
    if isinstance(data, pa.RecordBatchReader):
        return data
    if pandas_frames.is_frame(data):
        return pandas_frames.from_frame(data).to_reader()
    if _is_polars(data):
        frame = data.lazy().collect()
        # Its stream has view types, which older pyarrow cannot convert.
        return frame.to_arrow(compat_level=sys.modules["polars"].CompatLevel.oldest()).to_reader()
    if hasattr(type(data), "__arrow_c_stream__") and not type(data).__module__.startswith("pyspark"):
        return pa.RecordBatchReader.from_stream(data)
    return None


def converter_like(given: Iterable[Any]) -> Callable[[pa.Table], Any]:
    """Results are of the kind that came in: pandas, polars, or else pyarrow."""
    for data in given:
        if pandas_frames.is_frame(data):
            return pandas_frames.to_frame
        if _is_polars(data):
            return sys.modules["polars"].from_arrow
    return lambda table: table


def _is_polars(data: Any) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(data, (polars.DataFrame, polars.LazyFrame))
