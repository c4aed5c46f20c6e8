"""Pig's BinStorage files, which carry values into and out of Pig without the formats that are under test."""

import io
import struct
from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow as pa

_RECORD = b"\x01\x02\x03"
_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)
_NULL, _DATETIME, _BYTEARRAY, _CHARARRAY, _BIGDECIMAL, _TUPLE, _BAG = 1, 30, 50, 55, 70, 110, 120
_FIXED = {pa.bool_(): (5, "?"), pa.int32(): (10, "i"), pa.int64(): (15, "q"), pa.float32(): (20, "f")}
_FIXED[pa.float64()] = (25, "d")
_NAMES = {pa.bool_(): "boolean", pa.int32(): "int", pa.int64(): "long", pa.float32(): "float", pa.float64(): "double"}
_NAMES |= {pa.string(): "chararray", pa.binary(): "bytearray", pa.timestamp("us"): "datetime"}


def pig_schema(table):
    return ", ".join(f"{column.name}:{_NAMES.get(column.type, 'bigdecimal')}" for column in table.schema)


def store(table, path):
    with open(path, "wb") as file:
        for row in table.to_pylist():
            file.write(_RECORD + struct.pack(">Bi", _TUPLE, len(row)))
            file.writelines(map(_datum, row.values(), table.schema.types))


def load(folder):
    rows = []
    for part in sorted(folder.glob("part-*")):
        stream = io.BytesIO(part.read_bytes())
        while stream.read(len(_RECORD)):
            rows.append(_read(stream))
    return rows


def _datum(value, kind):
    match value:
        case None:
            return bytes([_NULL])
        case str():
            return struct.pack(">BH", _CHARARRAY, len(value.encode())) + value.encode()
        case bytes():
            return struct.pack(">Bi", _BYTEARRAY, len(value)) + value
        case Decimal():
            return struct.pack(">Bi", _BIGDECIMAL, len(str(value))) + str(value).encode()
        case datetime():
            return struct.pack(">Bqh", _DATETIME, (value - _EPOCH) // _MILLISECOND, -330)
    return struct.pack(">B" + _FIXED[kind][1], _FIXED[kind][0], value)


def _read(stream):
    def take(code):
        return struct.unpack(f">{code}", stream.read(struct.calcsize(f">{code}")))[0]

    readers = {tag: lambda code=code: take(code) for tag, code in _FIXED.values()} | {
        _NULL: lambda: None,
        _DATETIME: lambda: _EPOCH + take("qh") * _MILLISECOND,
        _BYTEARRAY: lambda: stream.read(take("i")),
        _CHARARRAY: lambda: stream.read(take("H")).decode(),
        _BIGDECIMAL: lambda: Decimal(stream.read(take("i")).decode()),
        _TUPLE: lambda: tuple(_read(stream) for _ in range(take("i"))),
        _BAG: lambda: [_read(stream) for _ in range(take("q"))],
    }
    return readers[take("B")]()
