"""Compiled queries, sorts, unions, joins and constant rows, as DataFrame operations."""

from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import functions as F

from kettle_bridge.engines.spark.compiler import Query
from kettle_bridge.engines.spark.context import BuildContext
from kettle_bridge.engines.spark.grouping import numbered_within
from kettle_bridge.engines.spark.python_stage import union_by_name
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.engines.spark.sql import constant
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Join, MergeJoin, Sort, SortKey, Union, Values
from kettle_bridge.values.types import INTEGER, ListOf


def compiled(rows: Rows, query: Query) -> Rows:
    order = (*rows.order, *map(SortKey, query.indexes)) if rows.order else ()
    columns = rows.context.layout.in_order([*query.leaving, *(key.column for key in order)])
    values = {rows.name(column): query.values.get(column, rows.name(column)) for column in columns}
    frame = rows.frame
    for clause, texts in query.clauses(rows.context.layout.names(rows.columns), values):
        frame = frame.where(*texts) if clause == "where" else frame.selectExpr(texts)
    return replace(rows, frame=frame, columns=columns, order=order)


def constant_rows(context: BuildContext, values: Values, live: frozenset[Column]) -> Rows:
    size, columns = len(values.rows), context.layout.in_order(live)
    selected = []
    for column in columns:
        at = values.columns.index(column)
        cells = [row[at] for row in values.rows]
        if size <= 1:
            value = constant(cells[0] if cells else None, column.type)
        else:
            value = f"{constant(cells, ListOf(column.type))}[CAST(id % {size} AS INT)]"  # type: ignore[arg-type]
        selected.append(f"{value} AS {context.layout.name(column)}")
    return Rows(context, context.spark.range(size * values.repeat).selectExpr(selected), columns)


def sort(rows: Rows, operator: Sort) -> Rows:
    """Nothing moves until something needs the rows sorted across partitions."""
    rows = rows.ready_for_shuffle()
    keys: dict[Column, SortKey] = {}
    for key in (*operator.keys, *rows.order):
        keys.setdefault(key.column, key)
    return replace(rows, order=tuple(keys.values()), is_sorted=rows.is_sorted and tuple(keys.values()) == rows.order)


def union_in_turn(branches: Sequence[Rows], union: Union, live: frozenset[Column]) -> Rows:
    context, turn = branches[0].context, Column(INTEGER, "turn")
    columns, order, frames = [*context.layout.in_order(live), turn], [SortKey(turn)], []
    for at, branch in enumerate(branch.ready_for_shuffle() for branch in branches):
        values = {column: branch.name(union.source_of(column, at)) for column in columns[: len(live)]}
        values[turn] = f"{at}L"
        for key in branch.order:
            columns.append(own := Column(key.column.type, key.column.label))
            order.append(SortKey(own, key.descending))
            values[own] = branch.name(key.column)
        frames.append(branch.frame.selectExpr([f"{sql} AS {branch.name(column)}" for column, sql in values.items()]))
    return _combined(Rows(context, union_by_name(frames), tuple(columns), tuple(order)))


def _keeps_right(join: Join) -> bool:
    return isinstance(join, MergeJoin) and join.keep_right


def join(left: Rows, right: Rows, join: Join, live: frozenset[Column], broadcast: bool) -> Rows:
    left, right = left.ready_for_shuffle(), right.ready_for_shuffle()
    left_keys, right_keys = list(join.left_keys), list(join.right_keys)
    descending = list(join.descending) if isinstance(join, MergeJoin) else []
    if isinstance(join, MergeJoin) and join.runs is None:
        # Equal keys pair off one by one.
        left_keys.append(Column(INTEGER, "nth"))
        right_keys.append(Column(INTEGER, "nth"))
        left = numbered_within(left, join.left_keys, left_keys[-1])
        right = numbered_within(right, join.right_keys, right_keys[-1])
        descending.append(False)
    # Both sides can have the same ancestor, so the right one's columns get new names.
    copy = {column: Column(column.type, column.label) for column in (*right_keys, *right.order_columns)}
    taken = {column: source for column, source in join.right_columns.items() if column in live}
    taken |= {column: source for source, column in copy.items()}
    other = right.frame.selectExpr([f"{right.name(old)} AS {right.name(new)}" for new, old in taken.items()] or "0")
    equal = [
        f"{one} <=> {two}"
        for mine, theirs in zip(left_keys, right_keys, strict=True)
        for one, two in zip(left.comparable(mine), right.comparable(copy[theirs]), strict=True)
    ]
    how = (("inner", "right"), ("left", "full"))[join.keep_left][_keeps_right(join)]
    frame = left.frame.join(other.hint("broadcast") if broadcast else other, F.expr(" AND ".join(equal) or "TRUE"), how)
    order = (*left.order, *(SortKey(copy[key.column], key.descending) for key in right.order))
    rows = Rows(left.context, frame, (*left.columns, *taken), order)
    if _keeps_right(join):
        either = {
            Column(mine.type, mine.label): f"coalesce({rows.name(mine)}, {rows.name(copy[theirs])})"
            for mine, theirs in zip(left_keys, right_keys, strict=True)
        }
        rows = replace(rows.adding(either), order=(*map(SortKey, either, descending), *order))
    return _combined(rows)


def _combined(rows: Rows) -> Rows:
    streaming = rows.frame.isStreaming
    return replace(rows, order=() if streaming else rows.order, is_sorted=streaming)
