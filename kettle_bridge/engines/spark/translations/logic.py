"""Null tests, Boolean logic, lists and deliberate failures."""

from typing import Any

from kettle_bridge.engines.spark.sql import Sql, null
from kettle_bridge.engines.spark.translations.registry import Scope, require, templates, translation
from kettle_bridge.plan.functions import logic
from kettle_bridge.values.types import INTEGER, STRING

templates(
    {
        logic.is_null: "{0} IS NULL",
        logic.is_not_null: "{0} IS NOT NULL",
        logic.negate: "NOT ({0} <=> TRUE)",
        logic.same_integer: "{0} = {1}",
        logic.greater_integer: "{0} > {1}",
        logic.has_turn: "pmod(pmod({0}, {turns}) - 1, {turns}) = {turn}",
        logic.element: "get({0}, {index})",
        logic.list_length: "CAST(array_size({0}) AS BIGINT)",
    }
)


@translation(logic.coalesce)
def _coalesce(_: Scope, *values: Sql) -> str:
    return f"coalesce({', '.join(map(str, values))})"


@translation(logic.all_of)
def _all_of(_: Scope, *conditions: Sql) -> str:
    return " AND ".join(f"({condition} <=> TRUE)" for condition in conditions) or "TRUE"


@translation(logic.any_of)
def _any_of(_: Scope, *conditions: Sql) -> str:
    return " OR ".join(f"({condition} <=> TRUE)" for condition in conditions) or "FALSE"


@translation(logic.make_list)
def _make_list(_: Scope, *values: Sql) -> str:
    return f"array({', '.join(map(str, values))})"


@translation(logic.fail)
def _fail(scope: Scope, *details: Sql, message: str, returns: Any) -> str:
    require(all(detail.type in (STRING, INTEGER) for detail in details), "this message")
    shown = [Sql(f"coalesce(CAST({detail} AS STRING), 'None')", STRING) for detail in details]
    scope.fail("TRUE", message, *[piece for detail in shown for piece in (", ", detail)][1:])
    return null(returns)
