"""Looking rows up in a table that the user has replaced, by `tables=` or by a Spark catalog. It is a join."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kettle_bridge.documents.connections import replacement_for
from kettle_bridge.errors import quoted
from kettle_bridge.plan.expressions import Column, Expression, Literal
from kettle_bridge.plan.field_comparison import present
from kettle_bridge.plan.functions.aggregates import count_rows
from kettle_bridge.plan.functions.logic import all_of, coalesce, is_not_null, is_null, negate
from kettle_bridge.plan.functions.ordering import bignumber_key, binary_key, is_before, is_same
from kettle_bridge.plan.functions.sql_text import is_like
from kettle_bridge.plan.grouping import Measures, as_columns, copies, sort
from kettle_bridge.plan.operators import Join, SortKey
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.databases import catalog_of, connection_of
from kettle_bridge.steps.context import Step
from kettle_bridge.values.types import BIGNUMBER, BINARY, INTEGER, STRING

_ORDER_TERM = re.compile(r"""(?is)["`\[]?(.+?)["`\]]?(?:\s+(asc|desc))?""")


@dataclass(frozen=True)
class Comparison:
    column: Field  # of the table
    comparator: str
    values: Sequence[Field]  # of the row, in the column's type


def replacement_rows(
    step: Step, schema: str | None, name: str, resources: Iterable[Resource], expected: Mapping[str, Any]
) -> Stream | None:
    """The rows that the user gives for a table; None if they are in the file's own database.

    `expected` has the columns that the step uses, each with its likely type or None.
    """
    given = (replacement_for(step.settings.tables, key) for key in (f"{schema}.{name}", name))
    table: Any = next((each for each in given if each is not None), None)
    catalog = catalog_of(step, connection_of(step)) if table is None else None
    if table is None and catalog is None:
        return None
    if step.offline:
        return step.constant_rows([step.new_field(column, kind or STRING) for column, kind in expected.items()], [])
    if hasattr(type(table), "typed_as"):
        table = table.typed_as({column: kind for column, kind in expected.items() if kind}, step.environment)
    table = catalog.table(schema, name) if catalog is not None else table
    if not hasattr(type(table), "reader"):
        raise step.error(
            f"tables= has a {type(table).__name__} for '{name}'. Run this on Spark, or pass an Arrow table."
        )
    return Stream.scan(step.origin, table.reader(step.environment), table.fields(step.environment), resources)


def first_matches(
    step: Step,
    table: Stream,
    comparisons: Sequence[Comparison],
    returned: Sequence[Field],
    order: str,
    null_matches: bool,
) -> tuple[Stream, list[Field], Column]:
    """The step's rows, the returned fields of each one's first match, and its number of matches.

    Keys compare by value. As in SQL, null matches nothing, unless `null_matches`.
    """
    rows, table = step.input, _ordered(step, table, "" if step.offline else order)
    for each in comparisons:
        if each.comparator in ("IS NULL", "IS NOT NULL") or not null_matches:
            table = table.where((is_null if each.comparator == "IS NULL" else is_not_null)(each.column.value))
    comparisons = sorted((each for each in comparisons if each.values), key=lambda each: each.comparator != "=")
    equal = sum(each.comparator == "=" for each in comparisons)
    rows, keys = as_columns(rows, [_key(value, bound=True) for each in comparisons for value in each.values])
    table, columns = as_columns(table, [_key(each.column, bound=null_matches) for each in comparisons])
    if equal < len(comparisons):
        # Each distinct key finds its candidates, and the rows are then joined with the first of those.
        carried = {Column(source.type): source for source in (*columns, *(field.column for field in returned))}
        distinct = Measures(replace(rows, problems=None), keys, adjacent=False).aggregate()
        join = Join(step.origin, distinct.operator, table.operator, keys[:equal], columns[:equal], carried)
        values, copied = iter(keys[equal:]), list(carried)
        tests = [
            _test(step, each.comparator, column, [next(values) for _ in each.values], null_matches)
            for each, column in zip(comparisons[equal:], copied[equal:], strict=False)
        ]
        table = distinct.on(join).where(all_of(*tests))
        returned = [Field(field.holder, column) for field, column in zip(returned, copied[len(columns) :], strict=True)]
        columns = keys
    measures = Measures(table, columns, adjacent=False)
    count, counted = measures.of(count_rows), Column(INTEGER, "matches")
    found, right_columns = copies(returned)
    firsts = measures.aggregate().operator
    rows = rows.on(Join(step.origin, rows.operator, firsts, keys, columns, right_columns | {counted: count}, True))
    rows, matches = rows.compute(coalesce(counted, Literal(0, INTEGER)))
    return rows, found, matches


def _key(field: Field, bound: bool) -> Expression:
    """A value that is `bound` to a statement is null if it is empty."""
    if field.type in (BIGNUMBER, BINARY):
        return (bignumber_key if field.type is BIGNUMBER else binary_key)(field.value)
    return present(field) if bound else field.value


def _test(step: Step, comparator: str, column: Column, values: Sequence[Column], null_matches: bool) -> Expression:
    low, high = values[0], values[-1]
    tests = {
        "<>": negate(is_same(column, low)),
        "<": is_before(column, low),
        "<=": negate(is_before(low, column)),
        ">": is_before(low, column),
        ">=": negate(is_before(column, low)),
        "BETWEEN": all_of(negate(is_before(column, low)), negate(is_before(high, column))),
    }
    if column.type is STRING:
        tests["LIKE"] = is_like(column, low)
    if comparator not in tests:
        raise step.unsupported(f"the condition {comparator} is not supported on a {column.type} of a replaced table")
    return tests[comparator] if null_matches else all_of(tests[comparator], *map(is_not_null, values))


def _ordered(step: Step, table: Stream, order: str) -> Stream:
    """As in Spark, null comes first, or last when descending."""
    renamed = {(each.text("rename") or "").lower(): each.text("name") for each in step.options.all("lookup/value")}
    keys = []
    for text in filter(None, map(str.strip, order.split(","))):
        term = _ORDER_TERM.fullmatch(text)
        name = term and renamed.get(term[1].lower(), term[1])
        if not term or not table.has(name):
            raise step.unsupported(
                f"a replaced table can be ordered only by its columns, {quoted(table.names)}, not '{text}'"
            )
        table, (column,) = as_columns(table, [_key(table[name], bound=False)])
        keys.append(SortKey(column, (term[2] or "").lower() == "desc"))
    return sort(table, keys) if keys else table
