"""A transformation that gives one row for each, as a UDF.

Spark 4.1 has UDFs on Arrow, which damage nothing. Before that, a pandas UDF turns some values into others, so a call
encodes its arguments as text; and a registered function, which cannot, takes Python's values where it has to.
"""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.bundle import Bundle
from kettle_bridge.engines.host_columns import host_type, row_meta
from kettle_bridge.engines.spark.host_conversions import INSTANT
from kettle_bridge.engines.spark.schemas import arrow_type, spark_type
from kettle_bridge.engines.spark.segments import is_repeatable
from kettle_bridge.errors import KettleBridgeError, Origin, UnsupportedError
from kettle_bridge.plan.partitioning import Scope
from kettle_bridge.plan.resources import Access
from kettle_bridge.planner.inputs import declared_fields
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.survey import survey
from kettle_bridge.runtime.engine_choice import prepare
from kettle_bridge.steps.registry import find_step_type
from kettle_bridge.udfs.spark.column_call import ENCODED_TYPES, ColumnCall, check_count
from kettle_bridge.values.types import BINARY, BOOLEAN, STRING, Foreign

_SAFE_IN_PANDAS = (STRING, BOOLEAN, BINARY)
_EXACT_JSON = {"timeZone": "UTC", "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"}


class ColumnForm:
    def __init__(self, request: Request, schema: pa.Schema | None, spark_version: str) -> None:
        file = request.document.file
        if len(request.input_steps) != 1 or len(request.output_steps) != 1:
            raise UnsupportedError(f"{file}: a function of columns has one input and one output step. Use .transform.")
        (step,) = request.input_steps
        self.origin = Origin(file, step)
        if schema is None:
            advice = 'Pass the columns\' names and types, as in schema="id bigint, name string", or use .transform(df).'
            arriving, fields = (
                declared_schema(request, step, advice),
                declared_fields(request.document, step, request.settings),
            )
        else:
            arriving, fields = schema, row_meta(schema, request.settings.environment)
        if not fields or any(isinstance(holder.type, Foreign) for holder in fields):
            raise self.origin.error("a function of columns takes one or more of Kettle's types. Use .transform(df).")
        bound = prepare(request, {step: arriving}, by_position=True, zoned=True)
        if writer := writing_step(request, bound):
            raise Origin(file, writer).unsupported(
                "it writes, and Spark may call a function of columns twice for a row. Use .transform(df).",
                "writing in a function of columns",
            )
        _check_one_to_one(bound)
        ((output, result),) = bound.output_schemas.items()
        if schema is None:
            # The arguments' own types are not known yet, so none can be kept.
            kinds = [host_type(holder.type, request.bignumber, "UTC") for holder in bound.run.outputs[output]]
            result = pa.schema(zip(result.names, kinds, strict=True))
        self.result = StructType([StructField(each.name, spark_type(each.type)) for each in result])
        self.fields, self.name = fields, result.names[0] if len(result) == 1 else request.document.name or "kettle"
        call = ColumnCall(bound, fields, pa.schema((each.name, arrow_type(each.dataType)) for each in self.result))
        self.bundle = Bundle(call, bound.plan.needs if bound.plan else ())
        self.is_repeatable = bound.plan is not None and all(map(is_repeatable, bound.plan.operators))
        self.has_arrow_udfs = hasattr(F, "arrow_udf") and tuple(map(int, spark_version.split(".")[:2])) >= (4, 1)

    def call(self, columns: Sequence[Column | str]) -> Column:
        check_count(self.origin, self.fields, len(columns))
        if self.has_arrow_udfs:
            return self._udf(F.arrow_udf, "on_arrow")(*columns).alias(self.name)
        encoded = [
            part for column in columns for part in _encoded(F.col(column) if isinstance(column, str) else column)
        ]
        return self._udf(F.pandas_udf, "on_encoded")(*encoded).alias(self.name)

    def register(self, spark: SparkSession, name: str) -> None:
        if self.has_arrow_udfs:
            udf = self._udf(F.arrow_udf, "on_arrow")
        elif all(holder.type in _SAFE_IN_PANDAS for holder in self.fields):
            udf = self._udf(F.pandas_udf, "on_pandas")
        else:
            udf = self._udf(F.udf, "on_values", useArrow=False)
        spark.udf.register(name, udf)

    def _udf(self, kind: Any, method: str, **options: Any) -> Any:
        call = self.bundle

        def kettle(*columns):  # type: ignore[no-untyped-def]  # Spark would read a kind of UDF into annotations.
            return getattr(call, method)(*columns)

        udf = kind(kettle, self.result[0].dataType if len(self.result) == 1 else self.result, **options)
        return udf if self.is_repeatable else udf.asNondeterministic()


def declared_schema(request: Request, step: str, advice: str) -> pa.Schema:
    fields = declared_fields(request.document, step, request.settings)
    if not fields:
        raise KettleBridgeError(f"{Origin(request.document.file, step)}: it declares no fields. {advice}")
    return pa.schema((holder.name, host_type(holder.type, (38, 18), INSTANT.tz)) for holder in fields)


def writing_step(request: Request, bound: BoundTransformation) -> str | None:
    """The first step that changes something outside the run."""
    if bound.plan:
        return next((write.origin.step for write in bound.plan.writes), None)
    found = survey(
        request, {name: row_meta(each, request.settings.environment) for name, each in bound.input_schemas.items()}
    )
    changing = {step for step, each in found.resources if each.access in (Access.WRITE, Access.START)}
    kinds = {step: find_step_type(request.document.steps[step].type) for step in found.working}
    return next((step for step, kind in kinds.items() if step in changing or (kind and kind.written_fields)), None)


def _check_one_to_one(bound: BoundTransformation) -> None:
    partitioning = bound.partitioning
    if partitioning.scope is Scope.ROW and partitioning.one_to_one is not False:
        return
    unknown = partitioning.unknown_steps
    declare = f""", or, if it goes row by row, pass partitioning={{"{unknown[0]}": "row"}}""" if unknown else ""
    raise UnsupportedError(
        f"{bound.file}: a function of columns must give one row for each, from that row alone, but "
        f"{'; '.join(partitioning.reasons)}. Use .transform(df){declare}.",
        "not one row in, one row out",
    )


def _encoded(column: Column) -> tuple[Column, Column]:
    """A code for the type, and a text that loses nothing.

    The type is not known until Spark analyses the query, so every branch must be valid for every type. Spark then
    keeps only the one that applies.
    """
    kind, text = F.typeof(column), column.cast("string")
    code = F.coalesce(*(F.when(kind.startswith(name), at) for at, name in enumerate(ENCODED_TYPES))).cast("tinyint")
    in_utc = F.get_json_object(F.to_json(F.struct(column.alias("v")), _EXACT_JSON), "$.v")
    return code, (
        F.when(kind == "timestamp", F.unix_micros(in_utc.cast("timestamp_ltz")).cast("string"))
        .when(kind == "timestamp_ntz", F.unix_micros(F.concat(text, F.lit("Z")).cast("timestamp_ltz")).cast("string"))
        .when(kind == "date", F.unix_date(text.cast("date")).cast("string"))
        .when(kind == "binary", F.hex(text.cast("binary")))
        .otherwise(text)
    )
