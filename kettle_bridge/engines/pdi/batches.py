"""The bytes in which rows cross to the JVM and back. `java/Batch.java` is the other end.

A batch is its row count and column count, then for each column: Kettle's number for its type, a bitmap of the rows
that are not null, a zero, one slot per row, and data. A slot holds the value or, for text and bytes, where it ends in
the data. Numbers are little-endian and 64 bits wide, and every part is padded to 8 bytes. BigNumber crosses as text.
"""

import base64
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MOST_ROWS = 8192
_MOST_BYTES = 4 << 20

# Kettle's name for each type: its number, and the Arrow type that it crosses as.
TYPES = {
    "Number": (1, pa.float64()),
    "String": (2, pa.string()),
    "Date": (3, pa.timestamp("ms")),
    "Boolean": (4, pa.bool_()),
    "Integer": (5, pa.int64()),
    "BigNumber": (6, pa.string()),
    "Serializable": (7, pa.binary()),
    "Binary": (8, pa.binary()),
    "Timestamp": (9, pa.timestamp("us")),
}
_ARROW_TYPES = dict(TYPES.values())
_SLOT_TYPES = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary(), pa.bool_(): pa.int64()}
_WITH_DATA = (pa.string(), pa.binary())


def split(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Pieces of the batch that are small enough to send."""
    rows = max(1, min(_MOST_ROWS, batch.num_rows * _MOST_BYTES // max(1, batch.nbytes)))
    for start in range(0, batch.num_rows, rows):
        yield batch.slice(start, min(rows, batch.num_rows - start))


def encode(columns: Sequence[pa.Array], type_names: Sequence[str], rows: int) -> bytes:
    parts = [struct.pack("<qq", rows, len(columns))]
    for column, type_name in zip(columns, type_names, strict=True):
        number, arrow_type = TYPES[type_name]
        valid = np.packbits(pc.is_valid(column).to_numpy(zero_copy_only=False), bitorder="little")
        parts += [struct.pack("<q", number), _padded(valid.tobytes()), bytes(8)]
        if not rows:
            continue
        column = column.cast(_SLOT_TYPES.get(arrow_type, arrow_type))
        slots = np.frombuffer(column.buffers()[1], "<i8", rows + (arrow_type in _WITH_DATA), 8 * column.offset)
        if arrow_type in _WITH_DATA:
            data = memoryview(column.buffers()[2] or b"")[slots[0] : slots[-1]]
            parts += [(slots[1:] - slots[0]).tobytes(), _padded(bytes(data))]
        else:
            parts.append(slots.tobytes())
    return b"".join(parts)


def decode(batch: bytes) -> tuple[list[pa.Array], int]:
    """The columns and row count of a batch."""
    content = pa.py_buffer(batch)
    rows, count = struct.unpack_from("<qq", content)
    columns = []
    at = 16
    for _ in range(count):
        arrow_type = _ARROW_TYPES[struct.unpack_from("<q", content, at)[0]]
        valid = content.slice(at + 8, _padded_size((rows + 7) // 8))
        slots = content.slice(at + 8 + valid.size, 8 + 8 * rows)
        at += 8 + valid.size + slots.size
        if arrow_type in _WITH_DATA:
            data = content.slice(at, _padded_size(struct.unpack_from("<q", content, at - 8)[0]))
            at += data.size
            buffers = [valid, slots, data]
        else:
            buffers = [valid, slots.slice(8)]
        columns.append(pa.Array.from_buffers(_SLOT_TYPES.get(arrow_type, arrow_type), rows, buffers).cast(arrow_type))
    return columns, rows


def encode_text(rows: Sequence[Sequence[str | None]]) -> bytes:
    """A small table of text, such as variables or field descriptions."""
    columns = [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]
    return encode(columns, ["String"] * len(columns), len(rows))


def decode_rows(text: str) -> list[tuple[Any, ...]]:
    """A small table, which the JVM returns in Base64."""
    columns, _ = decode(base64.b64decode(text))
    return list(zip(*(column.to_pylist() for column in columns), strict=True))


def _padded_size(size: int) -> int:
    return size + -size % 8


def _padded(content: bytes) -> bytes:
    return content + bytes(-len(content) % 8)
