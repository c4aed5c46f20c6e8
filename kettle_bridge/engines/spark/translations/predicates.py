"""Conditions on text."""

from kettle_bridge.engines.spark.sql import Sql, text
from kettle_bridge.engines.spark.translations.registry import Scope, templates, translation
from kettle_bridge.plan.functions import predicates

templates(
    {
        predicates.contains: "contains({0}, {1})",
        predicates.starts_with: "startswith({0}, {1})",
        predicates.ends_with: "endswith({0}, {1})",
    }
)


@translation(predicates.is_in)
def _is_in(_: Scope, value: Sql, *, values: tuple[str, ...]) -> str:
    return f"{value} IN ({', '.join(map(text, values))})" if values else f"{value} != {value}"
