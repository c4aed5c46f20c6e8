"""Cuts a deep expression into columns, since evaluating, translating and pickling all go down it by recursion."""

from dataclasses import replace

from kettle_bridge.plan.expressions import Call, Case, Expression, can_fail, parts, when
from kettle_bridge.plan.functions.logic import fail, is_not_null
from kettle_bridge.plan.stream import Stream

DEEPEST = 60


def cut_if_deep(rows: Stream, value: Expression, deepest: int = DEEPEST) -> tuple[Stream, Expression]:
    """The same value, read from a new column. A row's failure waits there until the value is used."""
    if not _is_deeper(value, deepest):
        return rows, value
    catching, column = replace(rows, problems=()).compute(value)
    rows = replace(catching, problems=rows.problems)
    if not can_fail(value):
        return rows, column
    assert catching.problems
    message = catching.problems[0].message
    return rows, when(is_not_null(message), fail(message, message="", returns=value.type), column)


def cut_throughout(rows: Stream, value: Expression) -> tuple[Stream, Expression]:
    """`cut_if_deep` for each part of a finished expression, from the inside out."""
    done: dict[Expression, Expression] = {}
    pending = [value] if _is_deeper(value, DEEPEST) else []
    while pending:
        if waiting := [part for part in parts(pending[-1]) if part not in done]:
            pending += waiting
        elif (each := pending.pop()) not in done:
            rebuilt, inner = each, [done[part] for part in parts(each)]
            if isinstance(each, Call):
                rebuilt = replace(each, arguments=tuple(inner))
            elif isinstance(each, Case):
                rebuilt = Case(tuple(zip(inner[:-1:2], inner[1::2], strict=True)), inner[-1])
            rows, done[each] = cut_if_deep(rows, rebuilt)
    return rows, done.get(value, value)


def _is_deeper(value: Expression, depth: int) -> bool:
    level = {value}
    while level and depth:
        level, depth = {part for each in level for part in parts(each)}, depth - 1
    return bool(level)
