from kettle_bridge.plan.functions import choice
from kettle_bridge.udfs.spark.forms.registry import Scope, form
from kettle_bridge.udfs.spark.sql import Sql


@form(choice.pick)
def _pick(_: Scope, index: Sql, *values: Sql) -> str:
    return f"CASE {index} {' '.join(f'WHEN {at} THEN {value}' for at, value in enumerate(values))} END"
