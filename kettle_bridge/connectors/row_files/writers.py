"""Writes batches as CSV, JSON Lines or Parquet."""

import base64
import csv
import json
import math
from collections.abc import Iterable
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc


def write_parquet(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_csv(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    def write(rows: Iterable[Iterable[Any]]) -> None:
        lines = _Lines()
        # With CRLF as the ending, the csv module quotes values that hold either half of it.
        csv.writer(lines, lineterminator="\r\n").writerows(rows)
        file.write("".join(lines).encode())

    write([schema.names])
    for batch in batches:
        write(zip(*map(_cells, batch.columns), strict=True))


def write_jsonl(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    for batch in batches:
        rows = (dict(zip(schema.names, row, strict=True)) for row in zip(*map(_values, batch.columns), strict=True))
        file.write("".join(_json(row) + "\n" for row in rows).encode())


class _Lines(list[str]):
    def write(self, line: str) -> None:
        self.append(line[:-2] + "\n")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _cells(column: pa.Array) -> list[Any]:
    if pa.types.is_boolean(column.type):
        return column.cast(pa.string()).to_pylist()
    if pa.types.is_nested(column.type):
        return [None if value is None else _json(value) for value in column.to_pylist()]
    return _values(column)


def _values(column: pa.Array) -> list[Any]:
    """Values that JSON can hold without losing anything."""
    kind = column.type
    if pa.types.is_timestamp(kind):
        return pc.replace_substring(column.cast(pa.string()), " ", "T", max_replacements=1).to_pylist()
    if pa.types.is_date(kind) or pa.types.is_time(kind):
        return column.cast(pa.string()).to_pylist()
    values = column.to_pylist()
    if pa.types.is_decimal(kind):
        return [None if value is None else f"{value:f}" for value in values]
    if pa.types.is_floating(kind):
        return [value if value is None or math.isfinite(value) else json.dumps(value) for value in values]
    if isinstance(next((value for value in values if value is not None), None), bytes):
        return [None if value is None else base64.b64encode(value).decode() for value in values]
    return values
