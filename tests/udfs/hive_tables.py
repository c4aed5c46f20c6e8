"""Parquet tables, which carry values into and out of Hive and Spark without the formats that are under test."""

import pyarrow as pa

from tests.udfs.cases import VALUES, awkward_table, unchanged

_NAMES = {pa.bool_(): "boolean", pa.int32(): "int", pa.int64(): "bigint", pa.float32(): "float", pa.float64(): "double"}
_NAMES |= {pa.string(): "string", pa.binary(): "binary", pa.timestamp("us"): "timestamp", pa.date32(): "date"}
_NAMES |= {pa.decimal128(38, 20): "decimal(38,20)", pa.list_(pa.string()): "array<string>"}


def hive_schema(table):
    return ", ".join(f"`{column.name}` {_NAMES[column.type]}" for column in table.schema)


def awkward(texts, blobs, *options, built=True, **more):
    table = awkward_table(text=(pa.string(), texts), blob=(pa.binary(), blobs), **VALUES, **more)
    return unchanged(table, hive_schema(table).replace("`", ""), *options, built=built)


def split_script(script):
    """The statements that come first, and the query."""
    *first, query, _ = script.split(";\n")
    return first, query
