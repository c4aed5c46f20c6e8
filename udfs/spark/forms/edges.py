import pyarrow as pa

from kettle_bridge.udfs.spark import edges
from kettle_bridge.udfs.spark.forms.registry import Scope, form, require, templates
from kettle_bridge.udfs.spark.forms.zones import instant_of
from kettle_bridge.udfs.spark.schemas import held_as
from kettle_bridge.udfs.spark.sql import Sql
from kettle_bridge.values.types import DATE, TIMESTAMP, KettleType
from kettle_bridge.values.zones import DAY

templates({edges.to_instant: "timestamp_millis({0})"})


@form(edges.from_spark)
def _from_spark(scope: Scope, value: Sql, *, host: pa.DataType, kind: KettleType, timezone: str) -> str:
    require(kind is not TIMESTAMP, "reading a timestamp without a time zone")
    if kind is DATE:
        return instant_of(scope, scope.bind(f"unix_date({value}) * {DAY}L"), timezone)
    return f"CAST({value} AS {held_as(kind).simpleString()})"
