"""Kettle's types, and how their values are held.

| Type      | One value                     | A column inside an engine            |
|-----------|-------------------------------|--------------------------------------|
| String    | str                           | string                               |
| Integer   | int, within 64 bits           | int64                                |
| Number    | float                         | float64                              |
| BigNumber | Decimal, with Java's scale    | string, as `Decimal` reads it        |
| Boolean   | bool                          | bool                                 |
| Date      | int, milliseconds since 1970  | timestamp[ms], an instant            |
| Timestamp | int, microseconds since 1970  | timestamp[us], an instant            |
| Binary    | bytes                         | binary                               |
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


class KettleType(str, Enum):
    STRING = "String"
    INTEGER = "Integer"
    NUMBER = "Number"
    BIGNUMBER = "BigNumber"
    BOOLEAN = "Boolean"
    DATE = "Date"
    TIMESTAMP = "Timestamp"
    BINARY = "Binary"

    def __str__(self) -> str:
        return self.value

    @classmethod
    def named(cls, name: str | None) -> "KettleType | None":
        """The type of that name in any letter case; None for any other name."""
        return cls.__members__.get((name or "").upper())


STRING = KettleType.STRING
INTEGER = KettleType.INTEGER
NUMBER = KettleType.NUMBER
BIGNUMBER = KettleType.BIGNUMBER
BOOLEAN = KettleType.BOOLEAN
DATE = KettleType.DATE
TIMESTAMP = KettleType.TIMESTAMP
BINARY = KettleType.BINARY


@dataclass(frozen=True)
class ListOf:
    """Several values for one row, between a function and the operator that takes them apart."""

    element: KettleType


@dataclass(frozen=True)
class Foreign:
    """A host's type that Kettle lacks. Such a column can follow the rows, but no step can read it."""

    arrow_type: pa.DataType

    def __str__(self) -> str:
        return str(self.arrow_type)


DataType = KettleType | ListOf | Foreign

_STORAGE = {
    STRING: pa.string(),
    INTEGER: pa.int64(),
    NUMBER: pa.float64(),
    BIGNUMBER: pa.string(),
    BOOLEAN: pa.bool_(),
    DATE: pa.timestamp("ms"),
    TIMESTAMP: pa.timestamp("us"),
    BINARY: pa.binary(),
}


def storage_type(kind: DataType) -> pa.DataType:
    if isinstance(kind, ListOf):
        return pa.list_(_STORAGE[kind.element])
    return kind.arrow_type if isinstance(kind, Foreign) else _STORAGE[kind]


def to_values(column: pa.Array, kind: DataType) -> list[Any]:
    """A column's values as the functions of the plan take them."""
    if isinstance(kind, ListOf):
        flat = iter(to_values(column.flatten(), kind.element))
        sizes = column.value_lengths().to_pylist()
        return [None if size is None else [next(flat) for _ in range(size)] for size in sizes]
    if kind in (DATE, TIMESTAMP):
        return column.view(pa.int64()).to_pylist()
    if kind is BIGNUMBER:
        return [None if text is None else Decimal(text) for text in column.to_pylist()]
    return column.to_pylist()


def to_column(values: Sequence[Any], kind: DataType) -> pa.Array:
    """The reverse of `to_values`."""
    if kind in (BIGNUMBER, ListOf(BIGNUMBER)):
        values = [_each(str, value) for value in values]
    try:
        return pa.array(values, storage_type(kind))
    except UnicodeEncodeError:
        return pa.array([_each(_encodable, value) for value in values], storage_type(kind))


def _each(change: Any, value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [_each(change, element) for element in value]
    return None if value is None else change(value)


def _encodable(text: str) -> str:
    """Join surrogate pairs. Half of one becomes `?`, as it does when Java writes UTF-8."""
    joined = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    return joined.encode("utf-8", "replace").decode("utf-8")


def null_where(condition: pa.Array, values: pa.Array) -> pa.Array:
    # With a null scalar in place of the array, pyarrow 17 corrupts a slice of texts.
    return pc.if_else(condition, pa.nulls(len(values), values.type), values) if condition.true_count else values
