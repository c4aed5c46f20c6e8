"""PostgreSQL's columns as its JDBC driver describes them, and the rows that COPY sends."""

from typing import Any

import pyarrow as pa

from kettle_bridge.connectors.databases.driver import Cells, SqlColumn

_UNBOUNDED = 2**31 - 1
_TYPES = {
    16: ("bool", "BIT"),
    17: ("bytea", "BINARY"),
    18: ("char", "CHAR"),
    19: ("name", "VARCHAR"),
    20: ("int8", "BIGINT"),
    21: ("int2", "SMALLINT"),
    23: ("int4", "INTEGER"),
    25: ("text", "VARCHAR"),
    26: ("oid", "BIGINT"),
    700: ("float4", "REAL"),
    701: ("float8", "DOUBLE"),
    790: ("money", "DOUBLE"),
    869: ("inet", "OTHER"),
    1042: ("bpchar", "CHAR"),
    1043: ("varchar", "VARCHAR"),
    1082: ("date", "DATE"),
    1083: ("time", "TIME"),
    1114: ("timestamp", "TIMESTAMP"),
    1184: ("timestamptz", "TIMESTAMP"),
    1266: ("timetz", "TIME"),
    1560: ("bit", "BIT"),
    1700: ("numeric", "NUMERIC"),
}
# What a function must return for each of Kettle's types.
RESULT_TYPES: dict[Any, str] = {
    "Number": "DOUBLE",
    "BigNumber": "NUMERIC",
    "Integer": "BIGINT",
    "String": "VARCHAR",
    "Date": "TIMESTAMP",
    "Boolean": "BIT",
}


def column_of(name: str, oid: int, modifier: int, is_enum: bool) -> SqlColumn:
    own, kind = _TYPES.get(oid, ("", "VARCHAR" if is_enum else "OTHER"))
    precision = scale = {"float4": 8, "float8": 17}.get(own, 0)
    if own == "numeric" and modifier != -1:
        precision, scale = divmod(modifier - 4, 0x10000)
    elif own == "money":
        precision = _UNBOUNDED
    elif kind in ("TIME", "TIMESTAMP"):
        scale = 6 if modifier == -1 else modifier
    size = {"char": 1, "name": _UNBOUNDED}.get(own, _UNBOUNDED if modifier == -1 else modifier - 4)
    return SqlColumn(name, kind, own, precision, scale, size, signed=own != "oid")


def csv_columns(lines: bytearray, width: int) -> list[Cells]:
    from pyarrow import csv

    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.BufferReader(pa.py_buffer(lines)),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 1),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            check_utf8=False,
        ),
    )
    return [column.combine_chunks().slice(1) for column in table.columns]
