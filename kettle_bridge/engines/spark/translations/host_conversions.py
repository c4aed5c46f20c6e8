"""Conversions between Spark's types and Kettle's."""

import pyarrow as pa

from kettle_bridge.engines.spark import host_conversions
from kettle_bridge.engines.spark.schemas import held_as
from kettle_bridge.engines.spark.sql import Sql
from kettle_bridge.engines.spark.translations.registry import Scope, require, templates, translation
from kettle_bridge.engines.spark.translations.zones import instant_of
from kettle_bridge.jdk.zones import DAY
from kettle_bridge.values.types import DATE, TIMESTAMP, KettleType

templates({host_conversions.to_instant: "timestamp_millis({0})"})


@translation(host_conversions.from_spark)
def _from_spark(scope: Scope, value: Sql, *, host: pa.DataType, kind: KettleType, timezone: str) -> str:
    require(kind is not TIMESTAMP, "reading a timestamp without a time zone")
    if kind is DATE:
        return instant_of(scope, scope.bind(f"unix_date({value}) * {DAY}L"), timezone)
    return f"CAST({value} AS {held_as(kind).simpleString()})"
