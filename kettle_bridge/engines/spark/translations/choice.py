"""Picking one of several values by its position."""

from kettle_bridge.engines.spark.sql import Sql
from kettle_bridge.engines.spark.translations.registry import Scope, translation
from kettle_bridge.plan.functions import choice


@translation(choice.pick)
def _pick(_: Scope, index: Sql, *values: Sql) -> str:
    return f"CASE {index} {' '.join(f'WHEN {at} THEN {value}' for at, value in enumerate(values))} END"
