"""Java's methods that compiled scripts call."""

from kettle_bridge.engines.spark.sql import Sql, sign_of
from kettle_bridge.engines.spark.translations.arithmetic import TRUNCATE
from kettle_bridge.engines.spark.translations.registry import Scope, require, translation
from kettle_bridge.engines.spark.translations.text import as_units
from kettle_bridge.plan.functions import java
from kettle_bridge.values.types import INTEGER, NUMBER, STRING


@translation(java.compare_numbers)
def _compare_numbers(_: Scope, left: Sql, right: Sql, *, operator: str) -> str:
    # To Spark, NaN equals itself and is above all other numbers.
    with_nan = f"IF({left} IS NULL OR {right} IS NULL, NULL, {'TRUE' if operator == '!=' else 'FALSE'})"
    return f"IF(isnan({left}) OR isnan({right}), {with_nan}, {left} {operator} {right})"


@translation(java.truncate_to_int)
def _truncate_to_int(_: Scope, number: Sql) -> str:
    return f"IF({number} IS NULL, NULL, least(greatest({TRUNCATE.format(number)}, {-(2**31)}L), {2**31 - 1}L))"


@translation(java.extreme)
def _extreme(_: Scope, left: Sql, right: Sql, *, greatest: bool) -> str:
    require(left.type in (INTEGER, NUMBER), "the extreme of BigNumbers")
    cases = f"WHEN {left} IS NULL OR {right} IS NULL THEN NULL"
    if left.type is NUMBER:
        cases += f" WHEN isnan({left}) OR isnan({right}) THEN {left} + {right}"
        cases += f" WHEN {left} = {right} THEN IF({'' if greatest else 'NOT '}{sign_of(left)}, {left}, {right})"
    return f"CASE {cases} WHEN {left} {'>' if greatest else '<'} {right} THEN {left} ELSE {right} END"


@translation(java.index_of)
def _index_of(scope: Scope, value: Sql, part: Sql, start: Sql | None = None) -> str:
    require(start is None or (start.constant and start.constant.value == 0), "searching a text from a position")
    found = scope.bind(f"instr({value}, {part})")
    before = Sql(scope.bind(f"left({value}, {found} - 1)"), STRING)
    return f"CAST(IF({found} = 0, -1, length({as_units(before)})) AS BIGINT)"
