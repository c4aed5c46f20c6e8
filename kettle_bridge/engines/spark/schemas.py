"""Spark's types to Arrow's and back, and how a DataFrame holds a plan's columns."""

import re
from collections.abc import Iterable
from inspect import signature
from typing import Any

import pyarrow as pa
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.plan.expressions import Column
from kettle_bridge.values.types import (
    BIGNUMBER,
    BINARY,
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    STRING,
    TIMESTAMP,
    DataType,
    Foreign,
    KettleType,
    ListOf,
)

# Between the ends of a plan. A Date counts milliseconds, and a BigNumber is text, since Spark's types are narrower.
_HELD_AS: dict[KettleType, T.DataType] = {
    STRING: T.StringType(),
    INTEGER: T.LongType(),
    NUMBER: T.DoubleType(),
    BIGNUMBER: T.StringType(),
    BOOLEAN: T.BooleanType(),
    DATE: T.LongType(),
    TIMESTAMP: T.TimestampType(),
    BINARY: T.BinaryType(),
}
_MOST_DIGITS = 38
_IN_UTC: dict[str, Any] = {"timezone": "UTC"} if "timezone" in signature(to_arrow_type).parameters else {}


def held_as(kind: DataType) -> T.DataType:
    if isinstance(kind, ListOf):
        return T.ArrayType(_HELD_AS[kind.element])
    return spark_type(kind.arrow_type) if isinstance(kind, Foreign) else _HELD_AS[kind]


def arrow_type(kind: T.DataType) -> pa.DataType:
    try:
        return to_arrow_type(kind, **_IN_UTC)
    except (TypeError, NotImplementedError):
        # It can still follow the rows, as long as they stay in the JVM.
        return pa.struct([(kind.simpleString(), pa.null())])


def arrow_schema(schema: T.StructType) -> pa.Schema:
    return pa.schema((field.name, arrow_type(field.dataType)) for field in schema)


def spark_type(kind: pa.DataType) -> T.DataType:
    if pa.types.is_decimal(kind) and kind.precision > _MOST_DIGITS:
        raise KettleBridgeError(
            f'Spark\'s decimal has at most {_MOST_DIGITS} digits. Pass a narrower bignumber, or bignumber="text".'
        )
    return from_arrow_type(kind, prefer_timestamp_ntz=True)


class Layout:
    """The name and the Spark type of each column. Names are made up, so a user's never reaches Spark's parser."""

    def __init__(self, host_types: Iterable[T.DataType]) -> None:
        self._names: dict[Column, str] = {}
        # Arrow's types say less than Spark's, which can be user-defined.
        self._like_host = {Foreign(arrow_type(kind)): kind for kind in host_types if not isinstance(kind, T.AtomicType)}
        self.declared: dict[Column, T.DataType] = {}

    def name(self, column: Column) -> str:
        if column not in self._names:
            self._names[column] = f"c{len(self._names)}_{re.sub('[^A-Za-z0-9]', '', column.label)[:20]}"
        return self._names[column]

    def names(self, columns: Iterable[Column]) -> list[str]:
        return [self.name(column) for column in columns]

    def type(self, column: Column) -> T.DataType:
        if column in self.declared:
            return self.declared[column]
        if isinstance(column.type, Foreign) and column.type in self._like_host:
            return self._like_host[column.type]
        return held_as(column.type)

    def in_order(self, columns: Iterable[Column]) -> tuple[Column, ...]:
        return tuple(sorted(set(columns), key=self.name))
