"""Sequences, round-robin turns and averages."""

from kettle_bridge.engines.spark.sql import Sql, constant
from kettle_bridge.engines.spark.translations.arithmetic import quotient, wrapping
from kettle_bridge.engines.spark.translations.registry import Scope, require, templates, translation
from kettle_bridge.jdk.numbers import LONG_MAX
from kettle_bridge.plan.functions import counting
from kettle_bridge.values.types import BIGNUMBER, INTEGER

templates({counting.round_of: "({0} - 1) DIV {turns}L"})


@translation(counting.counter_value)
def _counter_value(scope: Scope, row_number: Sql, *, start: int, increment: int, period: int | None = None) -> str:
    steps = scope.bind(f"({row_number} - 1) % {period}L" if period and period <= LONG_MAX else f"{row_number} - 1")
    return wrapping("+", constant(start, INTEGER), scope.bind(wrapping("*", constant(increment, INTEGER), steps)))


@translation(counting.average)
def _average(_: Scope, total: Sql, count: Sql) -> str:
    require(total.type is not BIGNUMBER, "arithmetic on BigNumbers")
    return quotient(total, count) if total.type is INTEGER else f"{total} / IF({count} = 0, NULL, {count})"
