"""The texts and counts of an error hop."""

from kettle_bridge.engines.spark.sql import Sql, text
from kettle_bridge.engines.spark.translations.registry import Scope, translation
from kettle_bridge.plan.functions import messages


@translation(messages.fill_in)
def _fill_in(_: Scope, *values: Sql, pieces: tuple[str, ...]) -> str:
    filled = [f"{text(piece)}, coalesce({value}, 'null')" for piece, value in zip(pieces, values, strict=False)]
    return f"concat({', '.join([*filled, text(pieces[-1])])})"


@translation(messages.join_present)
def _join_present(_: Scope, *values: Sql, separator: str) -> str:
    return f"concat_ws({', '.join([text(separator), *map(str, values)])})"


@translation(messages.count_true)
def _count_true(_: Scope, *conditions: Sql) -> str:
    return " + ".join(f"IF({condition}, 1L, 0L)" for condition in conditions) or "0L"
