"""The verbs of steps that span rows: keys, sorts, measures and joins."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from kettle_bridge.plan.expressions import Call, Case, Column, Expression, Function, Literal, parts
from kettle_bridge.plan.field_comparison import sort_key
from kettle_bridge.plan.functions.windows import merge_place
from kettle_bridge.plan.operators import (
    Aggregate,
    Compute,
    Join,
    MergeJoin,
    Operator,
    Sort,
    SortedMerge,
    SortKey,
    Unary,
    Union,
    Window,
)
from kettle_bridge.plan.stream import Field, Stream, row_parent, union


def as_columns(rows: Stream, values: Iterable[Expression], label: str = "") -> tuple[Stream, tuple[Column, ...]]:
    """A value that the rows already have keeps its column, so a group's key is seen to be that of an earlier sort."""
    columns = []
    for value in values:
        rows, column = rows.compute(_computed_before(rows.operator, value) or value, label)
        columns.append(column)
    return rows, tuple(columns)


def keyed(rows: Stream, fields: Iterable[Field]) -> tuple[Stream, tuple[Column, ...]]:
    """Keys that compare as Kettle compares these fields."""
    return as_columns(rows, map(sort_key, fields))


def sort(rows: Stream, keys: Iterable[SortKey]) -> Stream:
    return rows.on(Sort(rows.origin, rows.operator, tuple(keys)))


def merged(rows: Stream, source: Column, keys: Sequence[SortKey]) -> Stream:
    """In the order in which Kettle merges streams, which here follow each other and differ in `source`."""
    columns, descending = [key.column for key in keys], tuple(key.descending for key in keys)
    rows, place = rows.window(merge_place(source, *columns, descending=descending))
    return sort(rows, [SortKey(place)])


def merged_streams(streams: Sequence[Stream], names: Sequence[str | None]) -> Stream:
    """The same order for separate streams of one layout, by the named fields in the direction that they arrive with."""
    by = [streams[0][name] for name in names]
    branches, keys = zip(*(keyed(each, [each[name] for name in names]) for each in streams), strict=True)
    rows = union(branches, streams[0].origin, in_turn=True)
    assert isinstance(rows.operator, Union)
    common = {Column(sources[0].type, "key"): sources for sources in zip(*keys, strict=True)}
    order = tuple(SortKey(key, field.holder.sorted_descending) for key, field in zip(common, by, strict=True))
    return rows.on(SortedMerge(rows.origin, rows.operator.branches, {**rows.operator.columns, **common}, keys=order))


class Measures:
    """Collects the measures of one grouping. Their columns exist once `aggregate` or `window` has been called."""

    def __init__(self, rows: Stream, keys: Sequence[Column] = (), adjacent: bool = True) -> None:
        self.rows, self.keys, self.adjacent = rows, tuple(keys), adjacent
        self.calls: dict[Column, Call] = {}
        self.label = ""  # the field that measures are being made for

    def of(self, function: Function, *arguments: Expression, **options: Any) -> Column:
        self.rows, columns = as_columns(self.rows, arguments, self.label)
        call = function(*columns, **options)
        column = next((column for column, other in self.calls.items() if _alike(call, other)), None)
        column = column or Column(call.type, self.label)
        self.calls[column] = call
        return column

    def aggregate(self, last_row: bool = False, row_if_empty: bool = False) -> Stream:
        rows = self.rows
        return rows.on(
            Aggregate(rows.origin, rows.operator, self.keys, self.adjacent, self.calls, row_if_empty, last_row)
        )

    def window(self) -> Stream:
        return self.rows.on(Window(self.rows.origin, self.rows.operator, self.keys, self.adjacent, self.calls))


def copies(fields: Iterable[Field]) -> tuple[list[Field], dict[Column, Column]]:
    """The right side's fields as they are after a join, and the join's `right_columns` for them."""
    pairs = [(Field(field.holder, Column(field.type, field.name)), field.column) for field in fields]
    return [copy for copy, _ in pairs], {copy.column: source for copy, source in pairs}


def widened(rows: Stream, fields: Iterable[Field]) -> Stream:
    for field in fields:
        rows = rows.append(field.holder, field.value)
    return rows


def _computed_before(operator: Operator | None, value: Expression) -> Column | None:
    while operator and not isinstance(value, Column):
        if isinstance(operator, Compute) and not operator.problem and _alike(operator.expression, value):
            return operator.column
        operator = _keeps_rows_of(operator)
    return None


def _keeps_rows_of(operator: Operator) -> Operator | None:
    """The input of which every row that comes out is one."""
    if isinstance(operator, Join):
        return None if isinstance(operator, MergeJoin) and operator.keep_right else operator.left
    if isinstance(operator, Unary):
        return None if isinstance(operator, Aggregate) and operator.row_if_empty else operator.input
    return row_parent(operator)


@lru_cache(2**14)
def _fingerprint(expression: Expression) -> int:
    """The same for expressions that are alike. It makes telling the others apart quick."""
    own = repr(expression.value) if isinstance(expression, Literal) else getattr(expression, "function", None)
    return hash((expression if isinstance(expression, Column) else own, *map(_fingerprint, parts(expression))))


def _alike(one: Expression, other: Expression) -> bool:
    if _fingerprint(one) != _fingerprint(other):
        return False
    if isinstance(one, Literal) and isinstance(other, Literal):
        return one.type == other.type and repr(one.value) == repr(other.value)
    if isinstance(one, Call) and isinstance(other, Call):
        if one.function is not other.function or one.options != other.options or not one.function.deterministic:
            return False
    elif not (isinstance(one, Case) and isinstance(other, Case)):
        return one is other
    return len(parts(one)) == len(parts(other)) and all(map(_alike, parts(one), parts(other)))
