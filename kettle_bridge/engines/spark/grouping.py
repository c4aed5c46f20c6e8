"""Brings the rows of each group together, in order, without giving up Spark's partitions."""

from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import functions as F

from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.functions.aggregates import first
from kettle_bridge.plan.operators import Aggregate, Grouped, SortKey
from kettle_bridge.values.types import INTEGER

# Spark's monotonically increasing id has the partition above this many bits, and the row's index in it below.
_INDEX_BITS = 33


def numbered(rows: Rows, number: Column) -> Rows:
    """With each row's number, from 1: its index in its partition, plus the sizes of the partitions before."""
    # The partitions are read twice, and must be the same both times, so they are checkpointed.
    placed = replace(rows.sort_globally(), stable=False).with_ordinal()
    ordinal = placed.name(placed.order[-1].column)
    part = f"shiftright({ordinal}, {_INDEX_BITS})"
    sizes = placed.frame.selectExpr(f"{part} AS part").groupBy("part").count()
    before = sizes.selectExpr("part", "sum(`count`) OVER (PARTITION BY part < 0 ORDER BY part) - `count` AS before")
    frame = placed.frame.join(before.hint("broadcast"), F.expr(f"{part} = part"), "left")
    value = f"before + ({ordinal} & {2**_INDEX_BITS - 1}L) + 1 AS {rows.name(number)}"
    columns = (*placed.columns, number)
    return replace(placed, frame=frame.selectExpr(*map(rows.name, placed.columns), value), columns=columns)


def numbered_within(rows: Rows, keys: Sequence[Column], number: Column) -> Rows:
    """With each row's number, from 1, among those that have its keys."""
    rows = rows.ready_for_shuffle()
    return replace(
        rows.adding({number: f"CAST(row_number() OVER ({window_of(rows, keys)}) AS BIGINT)"}), is_sorted=False
    )


def window_of(rows: Rows, keys: Sequence[Column]) -> str:
    groups = ", ".join(sql for key in keys for sql in rows.comparable(key))
    order = ", ".join(f"{sql} DESC" if descending else sql for sql, descending in rows.sort_terms(rows.order))
    return f"PARTITION BY {groups} ORDER BY {order}"


def with_full_keys(rows: Rows, operator: Grouped) -> tuple[Rows, tuple[Column, ...]]:
    """Keys that are equal only within a group, wherever its rows are."""
    if not operator.adjacent or rows.is_grouped_by(operator.keys):
        return rows, operator.keys
    # Within a run of equal keys, a row's number among all and its number among its like rise in step.
    among_all, among_like, run = Column(INTEGER, "number"), Column(INTEGER, "nth"), Column(INTEGER, "run")
    counted = numbered_within(numbered(rows, among_all), operator.keys, among_like)
    marked = counted.adding({run: f"{rows.name(among_all)} - {rows.name(among_like)}"})
    return marked.only([*rows.columns, run]), (*operator.keys, run)


def in_groups(rows: Rows, operator: Grouped) -> tuple[Rows, Grouped, tuple[SortKey, ...] | None]:
    """The rows with each group whole in one partition, and the operator to run on each partition.

    Also gives the order of the operator's rows, where the columns that pass through it do not tell.
    """
    rows, keys = with_full_keys(rows, operator)
    if rows.is_grouped_by(keys):
        return rows.partition_by_range(len(set(keys))), replace(operator, adjacent=True), None
    # Spark's sort can spill, so with it the engine needs only one group in memory.
    rows, operator = rows.partition_by(keys, first=keys), replace(operator, keys=keys, adjacent=True)
    if not (isinstance(operator, Aggregate) and operator.last_row):
        return rows, operator, None
    starts = {Column(key.column.type, key.column.label): key for key in rows.order}
    measures = {**operator.measures, **{column: first(key.column) for column, key in starts.items()}}
    order = tuple(SortKey(column, key.descending) for column, key in starts.items())
    return rows, replace(operator, measures=measures), order
