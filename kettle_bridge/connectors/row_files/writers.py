"""Writes batches as CSV, JSON Lines or Parquet."""

import base64
import csv
import json
import math
from collections.abc import Iterable
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.errors import KettleBridgeError

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_MOST_DAYS = 30_000 * 365


def write_parquet(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_csv(
    file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch], escape_formulas: bool = False
) -> None:
    def write(rows: Iterable[Iterable[Any]]) -> None:
        lines = _Lines()
        # With CRLF as the ending, the csv module quotes values that hold either half of it.
        csv.writer(lines, lineterminator="\r\n").writerows(rows)
        file.write("".join(lines).encode())

    def cells(column: pa.Array) -> list[Any]:
        return _cells(_kept_as_text(column) if escape_formulas else column)

    write([cells(pa.array(schema.names, pa.string()))])
    for batch in batches:
        write(zip(*map(cells, batch.columns), strict=True))


def write_jsonl(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    for batch in batches:
        rows = (dict(zip(schema.names, row, strict=True)) for row in zip(*map(_values, batch.columns), strict=True))
        file.write("".join(_json(row) + "\n" for row in rows).encode())


class _Lines(list[str]):
    def write(self, line: str) -> None:
        # A pair of quotes tells a row of nulls from the empty rows that spreadsheets leave.
        if not line.replace(",", "").strip():
            first, comma, rest = line[:-2].partition(",")
            line = f'"{first}"{comma}{rest}\r\n'
        self.append(line[:-2] + "\n")


def _kept_as_text(column: pa.Array) -> pa.Array:
    """A spreadsheet takes text that starts with one of these for a formula, unless an apostrophe comes first."""
    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    if column.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return column
    return pc.replace_substring_regex(column.cast(pa.large_string()), r"^([=+\-@\t\r])", r"'\1", max_replacements=1)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _cells(column: pa.Array) -> list[Any]:
    if pa.types.is_boolean(column.type):
        return column.cast(pa.string()).to_pylist()
    if pa.types.is_nested(column.type):
        return [None if value is None else _json(value) for value in _values(column)]
    return _values(column)


def _values(column: pa.Array) -> list[Any]:
    """Values that JSON can hold without losing anything."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _values(column.dictionary_decode())
    if pa.types.is_nested(kind) and not pa.types.is_union(kind):
        return _nested(column)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_time(kind):
        _check_range(column)
        return pc.replace_substring(column.cast(pa.string()), " ", "T", max_replacements=1).to_pylist()
    values = column.to_pylist()
    if pa.types.is_decimal(kind):
        return [None if value is None else f"{value:f}" for value in values]
    if pa.types.is_floating(kind):
        return [value if value is None or math.isfinite(value) else json.dumps(value) for value in values]
    if isinstance(next((value for value in values if value is not None), None), bytes):
        return [None if value is None else base64.b64encode(value).decode() for value in values]
    return values


def _check_range(column: pa.Array) -> None:
    """Past the year 32,767 Arrow writes a wrong date, or none."""
    kind = column.type
    per_day = 1 if kind == pa.date32() else 86_400 * _PER_SECOND[getattr(kind, "unit", "ms")]
    ticks = column.view(pa.int32() if kind.bit_width == 32 else pa.int64())
    if any(abs(each.as_py() or 0) > _MOST_DAYS * per_day for each in pc.min_max(ticks).values()):
        raise KettleBridgeError("a date lies more than 30,000 years away, so it has no text. Write Parquet.")


def _nested(column: pa.Array) -> list[Any]:
    """A map is a list of pairs."""
    kind, present = column.type, column.is_valid().to_pylist()
    if pa.types.is_struct(kind):
        parts = {each.name: _values(part) for each, part in zip(kind, column.flatten(), strict=True)}
        return [{name: part[at] for name, part in parts.items()} if has else None for at, has in enumerate(present)]
    if pa.types.is_map(kind):
        pairs = _nested(column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
        return [row and [list(pair.values()) for pair in row] for row in pairs]
    elements = iter(_values(column.flatten()))
    return [None if size is None else list(islice(elements, size)) for size in pc.list_value_length(column).to_pylist()]
