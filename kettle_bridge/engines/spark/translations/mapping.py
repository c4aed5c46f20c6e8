"""Value Mapper's tables."""

from kettle_bridge.engines.spark.sql import Sql, constant, text
from kettle_bridge.engines.spark.translations.registry import Scope, require, translation
from kettle_bridge.plan.functions import mapping
from kettle_bridge.values.types import STRING, ListOf

_MOST_BRANCHES = 8
# Spark searches a constant from its start for each row.
_MOST_PAIRS = 500


@translation(mapping.map_text)
def _map_text(scope: Scope, value: Sql, *, table: mapping.TextTable, default: str | None) -> str:
    require(len(table.pairs) <= _MOST_PAIRS, "so long a table of values")
    if_null, otherwise = (constant(each, STRING) for each in (table.entries.get("", default), default))
    if len(table.pairs) <= _MOST_BRANCHES:
        branches = " ".join(f"WHEN {value} = {text(old)} THEN {constant(new, STRING)}" for old, new in table.pairs)
        return f"CASE WHEN {value} IS NULL THEN {if_null} {branches} ELSE {otherwise} END"
    found = f"array_position({constant(list(table.entries), ListOf(STRING))}, coalesce({value}, ''))"
    return f"get({constant([default, *table.entries.values()], ListOf(STRING))}, CAST({found} AS INT))"
