"""Table Output into the session's catalog. Spark's own commit protocol makes it safe against retried tasks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from kettle_bridge.engines.spark import sql
from kettle_bridge.engines.spark.catalog import catalog_errors, qualified
from kettle_bridge.engines.spark.context import setting
from kettle_bridge.engines.spark.host_conversions import INSTANT, to_column_type
from kettle_bridge.engines.spark.physical_plan import Sink
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.schemas import arrow_type
from kettle_bridge.errors import Origin, quoted
from kettle_bridge.errors.masking import shortened
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Compute, Operator, Write
from kettle_bridge.plan.session import Participant, Session
from kettle_bridge.values.fields import position_of
from kettle_bridge.values.types import DATE, TIMESTAMP

_LIMITED_TEXT = re.compile(r"(?:var)?char\((\d+)\)")


@dataclass(frozen=True, eq=False, repr=False)
class TableSink(Sink):
    """`columns` go into the table's columns at `positions`; its others get their default, or null."""

    table: str
    schema: T.StructType
    positions: tuple[int, ...]
    truncate: bool

    def stage(self, rows: Rows, session: Session) -> None:
        given = dict(zip(self.positions, map(rows.name, self.columns), strict=True))
        values = [self._value(each, given.get(at)).alias(f"c{at}") for at, each in enumerate(self.schema)]
        # Some formats delete the old rows first, so no value may be left to fail then.
        frame = rows.context.checkpoint(rows.frame.select(*values))
        session.lines_of(self.origin).output += frame.count()
        session.shared(_Inserts, _Inserts).waiting.append((self, frame))

    def _value(self, column: T.StructField, name: str | None) -> Any:
        kind = column.dataType
        if name is None:
            return F.expr(column.metadata.get("CURRENT_DEFAULT", "NULL")).cast(kind)
        value, declared = f"try_cast({name} AS {kind.simpleString()})", kind.simpleString()
        fits = f"{value} IS NOT NULL"
        if limit := _LIMITED_TEXT.fullmatch(column.metadata.get("__CHAR_VARCHAR_TYPE_STRING", "")):
            fits, declared = f"length(rtrim({value})) <= {limit[1]}", limit[0]
        start = sql.text(f"{self.origin}: column '{column.name}' of {self.table} is a {declared}, and cannot hold '")
        failure = f"raise_error(concat({start}, left(CAST({name} AS STRING), 80), {sql.text(chr(39))}))"
        return F.expr(f"IF({name} IS NULL OR {fits}, {value}, {failure})")


def table_sink(write: Write, feeder: Operator, spark: SparkSession, timezone: str) -> list[Operator]:
    """The operators that convert the values, and then the sink."""
    target, origin = getattr(write.program, "target", None), write.origin
    if target is None or not target.plain:
        raise origin.unsupported(
            "a Spark catalog can only take new rows, as Table Output writes them with no error hop, no returned key "
            "and one table. Use a database for this step",
            "changing rows in a Spark catalog",
        )
    table = qualified(target.schema, target.table)
    with catalog_errors(origin):
        schema = spark.table(table).schema
        _check_format(origin, spark, table, target.truncate)
    positions = [position_of(each.column, schema.names) for each in target.columns]
    if missing := [each.column for each, at in zip(target.columns, positions, strict=True) if at is None]:
        raise origin.error(f"table {table} has no column {quoted(missing)}; it has {quoted(schema.names)}.")
    places = tuple(at or 0 for at in positions)
    if len(set(places)) < len(places):
        raise origin.error(f"it names a column of table {table} twice.")
    operators, columns = [feeder], []
    for each, at in zip(target.columns, places, strict=True):
        column = write.arguments[each.argument]
        if column.type in (DATE, TIMESTAMP):
            kind = schema[at].dataType
            # A day, or a time without a zone, is the wall clock in the run's zone rather than in the session's.
            is_day = isinstance(kind, T.DateType)
            host = (
                INSTANT if isinstance(kind, T.TimestampType) else arrow_type(kind if is_day else T.TimestampNTZType())
            )
            value = to_column_type(column, kind=column.type, host=host, timezone=timezone)
            column = Column(value.type, column.label)
            operators.append(Compute(origin, operators[-1], column, value))
        columns.append(column)
    return [*operators[1:], TableSink(origin, operators[-1], tuple(columns), table, schema, places, target.truncate)]


def _check_format(origin: Origin, spark: SparkSession, table: str, truncate: bool) -> None:
    described = spark.catalog.getTable(table)
    if described.isTemporary or described.tableType == "VIEW":
        raise origin.unsupported(f"{table} is a view, which takes no rows", "writing to a view")
    is_dynamic = (setting(spark, "spark.sql.sources.partitionOverwriteMode") or "").lower() == "dynamic"
    if truncate and is_dynamic and any(each.isPartition for each in spark.catalog.listColumns(table)):
        raise origin.unsupported(
            f"truncating {table} would keep its other partitions. "
            "Set spark.sql.sources.partitionOverwriteMode to static",
            "truncating under dynamic partition overwrite",
        )


@dataclass
class _Inserts(Participant):
    waiting: list[tuple[TableSink, DataFrame]] = field(default_factory=list)
    commit_order = -1  # a whole Spark job is likelier to fail than a database's commit

    def commit(self) -> None:
        for table in dict.fromkeys(sink.table.lower() for sink, _ in self.waiting):
            self._insert([each for each in self.waiting if each[0].table.lower() == table])

    @staticmethod
    def _insert(writes: Sequence[tuple[TableSink, DataFrame]]) -> None:
        (sink, frame), *others = writes
        for _, other in others:
            frame = frame.union(other)
        try:
            frame.write.insertInto(sink.table, overwrite=any(each.truncate for each, _ in writes))
        except Exception as error:
            raise sink.origin.error(
                f"Spark could not write {sink.table}: " + shortened(str(error).strip(), 500)
            ) from error
