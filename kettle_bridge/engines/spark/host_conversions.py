"""Functions of the plan that convert between Spark's types and Kettle's."""

from typing import Any

import pyarrow as pa

from kettle_bridge.engines.arrow.kernel import kernel
from kettle_bridge.engines.host_columns import from_host, to_host
from kettle_bridge.errors import RowError
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import BIGNUMBER, Foreign, KettleType, to_column, to_values

INSTANT = pa.timestamp("us", "UTC")


@function(lambda _, *, kind, **__: kind, can_fail=False)
def from_spark(value: Any, *, host: pa.DataType, kind: KettleType, timezone: str) -> Any:
    return to_values(from_host(pa.array([value], host), kind, timezone), kind)[0]


@kernel(from_spark)
def _from_spark(column: pa.Array, *, host: pa.DataType, kind: KettleType, timezone: str) -> pa.Array:
    return from_host(column, kind, timezone)


@function(Foreign(INSTANT), can_fail=False)
def to_instant(milliseconds: int) -> int:
    if abs(milliseconds) >= 2**63 // 1000:
        raise RowError("the date is too far from today for Spark's timestamp")
    return milliseconds * 1000


@kernel(to_instant)
def _to_instant(dates: pa.Array) -> pa.Array | None:
    try:
        return dates.cast(INSTANT)
    except pa.ArrowInvalid:
        return None


@function(lambda _, *, host, **__: Foreign(host), can_fail=False)
def to_column_type(moment: int, *, kind: KettleType, host: pa.DataType, timezone: str) -> Any:
    """A Date or Timestamp as a table's column holds it."""
    return _to_column_type(to_column([moment], kind), kind=kind, host=host, timezone=timezone)[0].as_py()


def _to_column_type(moments: pa.Array, *, kind: KettleType, host: pa.DataType, timezone: str) -> pa.Array:
    return to_host(moments, kind, host, timezone)


kernel(to_column_type)(_to_column_type)


@function(lambda _, *, host: Foreign(host), can_fail=False)
def to_decimal(number: Any, *, host: pa.DataType) -> Any:
    return to_host(to_column([number], BIGNUMBER), BIGNUMBER, host, "UTC")[0].as_py()


@kernel(to_decimal)
def _to_decimal(numbers: pa.Array, *, host: pa.DataType) -> pa.Array | None:
    try:
        return to_host(numbers, BIGNUMBER, host, "UTC")
    except RowError:
        return None
