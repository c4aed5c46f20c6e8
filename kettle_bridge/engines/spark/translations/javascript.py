"""Text functions of compiled scripts."""

from kettle_bridge.engines.spark.sql import Sql, text
from kettle_bridge.engines.spark.translations.registry import Scope, translation
from kettle_bridge.engines.spark.translations.text import as_units, from_units
from kettle_bridge.plan.functions import javascript


@translation(javascript.units_between)
def _units_between(scope: Scope, value: Sql, start: Sql, end: Sql) -> str:
    first, last = (f"CAST(IF({each} > {2**30}, {2**30}, IF({each} < 0, 0, {each})) AS INT)" for each in (start, end))
    return from_units(scope.bind(f"substring(left({as_units(value)}, {last}), {first} + 1)"))


@translation(javascript.replace_first)
def _replace_first(scope: Scope, value: Sql, *, old: str, new: str) -> str:
    found = scope.bind(f"instr({value}, {text(old)})")
    replaced = f"concat(left({value}, {found} - 1), {text(new)}, substring({value}, {found} + {len(old)}))"
    return f"IF({found} = 0, {value}, {replaced})"
