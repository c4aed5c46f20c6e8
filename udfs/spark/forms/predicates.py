from kettle_bridge.plan.functions import predicates
from kettle_bridge.udfs.spark.forms.registry import Scope, form, templates
from kettle_bridge.udfs.spark.sql import Sql, text

templates(
    {
        predicates.contains: "contains({0}, {1})",
        predicates.starts_with: "startswith({0}, {1})",
        predicates.ends_with: "endswith({0}, {1})",
    }
)


@form(predicates.is_in)
def _is_in(_: Scope, value: Sql, *, values: tuple[str, ...]) -> str:
    return f"{value} IN ({', '.join(map(text, values))})" if values else f"{value} != {value}"
