"""Chooses how to run an operator that starts a segment: a source, or one that spans rows."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from kettle_bridge.engines.spark.physical_plan import Method, Sink
from kettle_bridge.engines.spark.scans import Splits
from kettle_bridge.errors import Origin
from kettle_bridge.plan.functions import aggregates, windows
from kettle_bridge.plan.operators import (
    Aggregate,
    Grouped,
    Join,
    MergeJoin,
    Operator,
    Sort,
    SortKey,
    Source,
    Union,
    Values,
    Wait,
)
from kettle_bridge.plan.plan import upstream_of
from kettle_bridge.plan.stream import row_parent
from kettle_bridge.values.types import INTEGER

SortOrders = Mapping[Operator, tuple[SortKey, ...]]

_EXACT_IN_SPARK = (
    *(aggregates.count_rows, aggregates.count),
    *(aggregates.first, aggregates.last, aggregates.minimum, aggregates.maximum),
)


class Choice(NamedTuple):
    method: Method
    reason: str = ""
    broadcast: bool = False


def method_for(operator: Operator, orders: SortOrders, not_compiling: str) -> Choice:
    if isinstance(operator, Source):
        return Choice(Method.INPUT)
    if isinstance(operator, (Sink, Wait)):
        return Choice(Method.SINK if isinstance(operator, Sink) else Method.WAIT)
    if isinstance(operator, Splits):
        return Choice(Method.SPLITS)
    if isinstance(operator, Values):
        return Choice(Method.PYTHON_ON_ONE, not_compiling) if not_compiling else Choice(Method.CONSTANTS)
    if type(operator) in (Sort, Union):
        return Choice(Method.SORT if isinstance(operator, Sort) else Method.UNION)
    if isinstance(operator, Join):
        return _for_join(operator, orders)
    if isinstance(operator, Grouped):
        return _for_groups(operator, orders[operator.input], not_compiling)
    return Choice(Method.PYTHON_ON_ONE, "it depends on all rows, in their order")


def sort_orders(operators: Iterable[Operator]) -> SortOrders:
    """The keys that each operator's rows are known to be sorted by."""
    orders: dict[Operator, tuple[SortKey, ...]] = {}
    for operator in operators:
        order: tuple[SortKey, ...] = ()
        if parent := row_parent(operator):
            order = orders[parent]
        elif isinstance(operator, Wait):
            order = orders[operator.input]
        elif isinstance(operator, Sort):
            first: dict[object, SortKey] = {}
            for key in (*operator.keys, *orders[operator.input]):
                first.setdefault(key.column, key)
            order = tuple(first.values())
        elif isinstance(operator, Grouped):
            order = orders[operator.input]
            if isinstance(operator, Aggregate) and operator.last_row:
                kept = next((at for at, key in enumerate(order) if key.column not in operator.keys), len(order))
                order = order[:kept]
        elif isinstance(operator, Join) and not getattr(operator, "keep_right", False):
            order = orders[operator.left]
        orders[operator] = order
    return orders


def refuse_on_stream(origin: Origin, why: str) -> None:
    raise origin.unsupported(
        f"it {why}, which an endless stream does not allow. Call transform inside foreachBatch to run it on "
        "each micro-batch.",
        "Structured Streaming",
    )


def _for_join(join: Join, orders: SortOrders) -> Choice:
    if isinstance(join, MergeJoin):
        # Spark's join gives its rows only if both sides are sorted. Otherwise the merge has to walk them.
        sides = ((join.left, join.left_keys), (join.right, join.right_keys))
        is_sorted = all(orders[side][: len(keys)] == tuple(map(SortKey, keys, join.descending)) for side, keys in sides)
        if not (is_sorted and join.left_keys and join.runs in (None, (join.left_keys, join.right_keys))):
            return Choice(Method.PYTHON_ON_ONE, "its inputs are not sorted by its keys")
    is_constant = not any(isinstance(each, (Source, Splits)) for each in upstream_of([join.right]))
    if is_constant and not getattr(join, "keep_right", False):
        return Choice(Method.JOIN, "constant rows are broadcast", broadcast=True)
    return Choice(Method.JOIN)


def _for_groups(operator: Grouped, order: tuple[SortKey, ...], not_compiling: str) -> Choice:
    functions = [call.function for call in operator.measures.values()]
    if not isinstance(operator, Aggregate):
        if not operator.keys and functions and set(functions) == {windows.row_number}:
            return Choice(Method.NUMBERING, "rows are checkpointed, and numbered in parallel")
        if operator.keys and not not_compiling and set(functions) <= {windows.row_number, windows.shifted}:
            return Choice(Method.WINDOW)
    elif not not_compiling and _has_exact_aggregates(operator) and all(key.column in operator.keys for key in order):
        return Choice(Method.AGGREGATION)
    if not operator.keys or getattr(operator, "row_if_empty", False):
        return Choice(Method.PYTHON_ON_ONE, "it depends on all rows, in their order")
    return Choice(Method.PYTHON_BY_GROUP, "each group is whole in one partition")


def _has_exact_aggregates(operator: Aggregate) -> bool:
    # Spark adds up parts of a group separately, which would change a sum of Numbers.
    return not (operator.keys and operator.row_if_empty) and all(
        call.function in _EXACT_IN_SPARK or (call.function is aggregates.total and call.type is INTEGER)
        for call in operator.measures.values()
    )
