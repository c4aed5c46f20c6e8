"""Tab-separated lines to columns of cells and back, many lines at a time. A cell is one field's bytes."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import bytes_of
from kettle_bridge.errors import KettleBridgeError

CHUNK_BYTES = 2**20
MAX_LINE_BYTES = 256 * 2**20
_TAB, _LINE_FEED = b"\t\n"
_BEYOND_THE_END = 2**31


class LineError(Exception):
    """The line at `index` in its chunk has another number of fields than it should."""

    def __init__(self, index: int, fields: Sequence[bytes]) -> None:
        self.index, self.fields = index, fields


def read_line(stream: IO[bytes]) -> bytes:
    """The rest of the current line."""
    line = stream.readline(MAX_LINE_BYTES + 1)
    if len(line) > MAX_LINE_BYTES:
        raise too_long()
    return line


def too_long() -> KettleBridgeError:
    return KettleBridgeError(f"a row is longer than the limit of {MAX_LINE_BYTES >> 20} MB. Send smaller values.")


def read_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Each is whole lines, the last one ended too."""
    while chunk := stream.read(CHUNK_BYTES):
        if not chunk.endswith(b"\n"):
            chunk += read_line(stream).removesuffix(b"\n") + b"\n"
        yield chunk


def split(chunk: bytes, width: int) -> list[pa.Array]:
    data = np.frombuffer(chunk, np.uint8)
    ends = np.flatnonzero(data <= _LINE_FEED)
    if data.min() < _TAB:
        ends = ends[data[ends] >= _TAB]
    ends_line = data[ends] == _LINE_FEED
    if np.count_nonzero(ends_line) * width != len(ends) or not ends_line[width - 1 :: width].all():
        rows = (line.split(b"\t") for line in chunk.split(b"\n"))
        raise next(LineError(index, fields) for index, fields in enumerate(rows) if len(fields) != width)
    # The chunk as it is, seen as cells and separators in turn.
    offsets = np.zeros(2 * len(ends) + 1, np.int32)
    offsets[1::2], offsets[2::2] = ends, ends + 1
    pieces = pa.Array.from_buffers(pa.binary(), 2 * len(ends), [None, pa.py_buffer(offsets), pa.py_buffer(chunk)])
    return [
        pc.take(pieces, np.arange(2 * column, len(pieces), 2 * width, dtype=np.int32), boundscheck=False)
        for column in range(width)
    ]


def join(columns: Sequence[pa.Array], null: bytes) -> np.ndarray:
    filled = [cells.fill_null(null) if cells.null_count else cells for cells in columns]
    rows = pc.binary_join_element_wise(*filled, b"\t") if len(filled) > 1 else filled[0]
    return bytes_of(pc.binary_replace_slice(rows, _BEYOND_THE_END, _BEYOND_THE_END, b"\n"))[1]
