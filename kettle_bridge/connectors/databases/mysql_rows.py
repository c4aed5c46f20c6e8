"""Reads the rows of a MySQL result a column at a time, several times as fast as PyMySQL reads them one by one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

_CHUNK_BYTES = 2 * 2**20
_LONGEST_PACKET = 0xFFFFFF  # a row of this length goes on in the next packet
_NULL, _END, _ERROR = 0xFB, 0xFE, 0xFF
_LENGTH_BYTES = {0xFC: 2, 0xFD: 3, 0xFE: 8}


def read_columns(connection: Any, width: int) -> Iterator[list[pa.Array]]:
    """The rest of a query's only result, whose column descriptions PyMySQL has read."""
    from pymysql import err

    data, starts, at = bytearray(), [], 0
    connection._result.unbuffered_active = False

    def fill(size: int) -> None:
        while len(data) < size:
            try:
                more = connection._rfile.read1(_CHUNK_BYTES)
            except OSError:
                more = b""
            if not more:
                raise err.OperationalError(2013, "Lost connection to MySQL server during query")
            data.extend(more)

    while True:
        if len(data) < at + 5:
            fill(at + 5)
        length = data[at] | data[at + 1] << 8 | data[at + 2] << 16
        end, more = at + 4 + length, length == _LONGEST_PACKET
        while more:
            fill(end + 4)
            length = int.from_bytes(data[end : end + 3], "little")
            del data[end : end + 4]
            end, more = end + length, length == _LONGEST_PACKET
        if len(data) < end:
            fill(end)
        if data[at + 4] == _ERROR:
            err.raise_mysql_exception(bytes(data[at + 4 : end]))
        if data[at + 4] == _END and end - at < 13:
            break
        starts.append(at + 4)
        at = end
        if at >= _CHUNK_BYTES:
            yield _columns(bytes(data[:at]), starts, width)
            del data[:at]
            starts, at = [], 0
    if starts:
        yield _columns(bytes(data[:at]), starts, width)


def _columns(data: bytes, starts: list[int], width: int) -> list[pa.Array]:
    """Each value is its length and its bytes. A first byte from 0xFB on is null, or says how long the length is."""
    octets, places, columns = np.frombuffer(data, np.uint8), np.array(starts), []
    for _ in range(width):
        first = octets[places]
        lengths, places = np.where(first < _NULL, first, 0).astype(np.int64), places + 1
        for mark, size in _LENGTH_BYTES.items():
            rows = np.flatnonzero(first == mark)
            for byte in range(size if len(rows) else 0):
                lengths[rows] |= octets[places[rows] + byte].astype(np.int64) << 8 * byte
            places[rows] += size
        # Every other element of this array is a value, and those between are the rest of the rows.
        edges = np.column_stack([places, places + lengths]).ravel().astype(np.int32)
        spaced = pa.Array.from_buffers(pa.binary(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(data)])
        columns.append(spaced.take(pa.array(np.arange(0, len(edges), 2), mask=first == _NULL)))
        places = places + lengths
    return columns
