"""What a Python worker does for the column form, under each kind of UDF that Spark has."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pyarrow as pa

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.engines.arrow.executor import record_batch
from kettle_bridge.engines.arrow.operators.row_by_row import ComputeRunner
from kettle_bridge.engines.bound import BoundTransformation
from kettle_bridge.engines.host_columns import from_host, kettle_type, to_host
from kettle_bridge.engines.spark.host_conversions import INSTANT
from kettle_bridge.engines.spark.worker import plain_errors
from kettle_bridge.errors import Origin, RowError, quoted
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Compute, Source
from kettle_bridge.plan.stream import Field
from kettle_bridge.values.fields import FieldHolder, RowMeta, new_field
from kettle_bridge.values.types import BIGNUMBER, Foreign, KettleType, storage_type

# The types that cross pandas as text, by the start of Spark's name for them. Dates and timestamps are counts.
ENCODED_TYPES = {
    "string": pa.string(),
    "void": pa.string(),
    "bigint": pa.int64(),
    "smallint": pa.int64(),
    "tinyint": pa.int64(),
    "interval": None,
    "int": pa.int64(),
    "double": pa.float64(),
    "float": pa.float32(),
    "decimal": pa.decimal128(38),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp_ntz": pa.timestamp("us"),
    "timestamp": INSTANT,
    "binary": pa.binary(),
    "": None,
}

# A column as the engine holds it.
Argument = tuple[pa.Array, KettleType | Foreign]


@dataclass(frozen=True)
class ColumnCall:
    bound: BoundTransformation
    fields: RowMeta  # what it was planned for; an argument of another type is converted
    result: pa.Schema

    def on_arrow(self, *columns: pa.Array) -> pa.Array:
        results = self._run([self._argument(column) for column in columns])
        return results[0] if len(results) == 1 else pa.StructArray.from_arrays(results, self.result.names)

    def on_encoded(self, *series: Any) -> Any:
        """Each argument is two series: the position of its type in `ENCODED_TYPES`, and its text."""
        if not len(series[0]):
            return self._as_pandas([pa.array([], kind) for kind in self.result.types])
        types = list(ENCODED_TYPES.values())
        pairs = zip(series[::2], series[1::2], strict=True)
        return self._as_pandas(self._run([self._decoded(types[codes.iloc[0]], texts) for codes, texts in pairs]))

    def on_pandas(self, *series: Any) -> Any:
        for holder, each in zip(self.fields, series, strict=False):
            if each.dtype.kind in "iufmM":
                raise self._origin.error(
                    f"field '{holder.name}' is a {holder.type}, and this Spark would damage a column of another type "
                    "on its way there. CAST it in the query."
                )
        return self._as_pandas(self._run([self._argument(_array_of(each)) for each in series]))

    def on_values(self, *values: Any) -> Any:
        results = [column[0].as_py() for column in self._run([self._argument(_array_of_one(each)) for each in values])]
        return results[0] if len(results) == 1 else tuple(results)

    @property
    def _origin(self) -> Origin:
        return Origin(self.bound.file, *self.bound.input_schemas)

    def _argument(self, column: pa.Array) -> Argument:
        kind = kettle_type(column.type)
        return from_host(column, kind, self.bound.timezone), kind

    def _decoded(self, host: pa.DataType | None, series: Any) -> Argument:
        texts = _array_of(series, pa.string())
        if host is None:
            return texts, Foreign(pa.null())
        if pa.types.is_decimal(host):
            return texts, BIGNUMBER
        if pa.types.is_binary(host):
            return self._argument(
                pa.array([None if text is None else bytes.fromhex(text) for text in texts.to_pylist()], host)
            )
        if pa.types.is_temporal(host):
            texts = texts.cast(pa.int32() if pa.types.is_date(host) else pa.int64())
        return self._argument(texts.cast(host))

    def _run(self, arguments: Sequence[Argument]) -> list[pa.Array]:
        bound, origin = self.bound, self._origin
        with plain_errors(bound.secrets):
            check_count(origin, self.fields, len(arguments))
            columns = [self._converted(*each, holder) for each, holder in zip(arguments, self.fields, strict=True)]
            batch = record_batch(columns, self.fields.names, len(columns[0]))
            batches = [each for _, each in bound.run.execute({origin.step: [batch]})]
            ((step, fields),) = bound.run.outputs.items()
            origin, given = Origin(bound.file, step), sum(each.num_rows for each in batches)
            if given != batch.num_rows:
                raise origin.error(f"it gave {given} rows for {batch.num_rows}, not one for each. Use .transform(df).")
            results = []
            for at, (holder, host) in enumerate(zip(fields, self.result.types, strict=True)):
                pieces = [each.column(at) for each in batches] or [pa.array([], storage_type(holder.type))]
                column = pieces[0] if len(pieces) == 1 else pa.concat_arrays(pieces)
                try:
                    results.append(to_host(column, holder.type, host, bound.timezone))
                except RowError as error:
                    raise origin.error(f"field '{holder.name}': {error}") from None
            return results

    def _converted(self, values: pa.Array, kind: KettleType | Foreign, holder: FieldHolder) -> pa.Array:
        if kind == holder.type:
            return values
        if values.null_count == len(values):
            return pa.nulls(len(values), storage_type(holder.type))
        if isinstance(kind, Foreign):
            raise self._origin.error(
                f"field '{holder.name}' must be a {holder.type}, but Kettle has no type for its column. Cast it first."
            )
        from kettle_bridge.plan.conversion import to_declared

        arrived, converted = Column(kind, holder.name), Column(holder.type, holder.name)
        value = to_declared(Field(new_field(holder.name, kind, holder.environment), arrived), holder)
        compute = Compute(self._origin, Source(self._origin, "", (arrived,)), converted, value)
        (batch,) = ComputeRunner(compute, frozenset([converted])).push(0, Batch({arrived: values}, len(values)))
        return batch[converted]

    def _as_pandas(self, columns: list[pa.Array]) -> Any:
        """Backed by Arrow, so that Spark takes the values as they are."""
        import pandas as pd

        series = [pd.Series(pd.arrays.ArrowExtensionArray(column)) for column in columns]
        return series[0] if len(series) == 1 else pd.concat(series, axis=1, keys=self.result.names)


def check_count(origin: Origin, fields: RowMeta, columns: int) -> None:
    if columns != len(fields):
        raise origin.error(
            f"it takes {len(fields)} fields, {quoted(fields.names)}, but got {columns} columns. "
            "Pass one for each, in that order."
        )


def _array_of(series: Any, kind: pa.DataType | None = None) -> pa.Array:
    array = pa.array(series, kind, from_pandas=True)
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _array_of_one(value: Any) -> pa.Array:
    if not isinstance(value, datetime):
        return pa.array([value])
    # Spark gives the worker's local time, with `fold` set in a repeated hour.
    return pa.array([int(value.replace(microsecond=0).timestamp()) * 1_000_000 + value.microsecond], INSTANT)
