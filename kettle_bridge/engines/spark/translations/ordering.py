"""Kettle's comparison and sort keys."""

from functools import cache

from kettle_bridge.engines.spark.sql import Sql, is_ascii, sign_of, text
from kettle_bridge.engines.spark.translations.registry import Scope, translation
from kettle_bridge.plan.functions import ordering
from kettle_bridge.values.sort_keys import without_case
from kettle_bridge.values.types import NUMBER

_HIGHEST = "\U0010ffff"


def _zeros_can_meet(*values: Sql) -> bool:
    return all(value.type is NUMBER and (value.constant is None or value.constant.value == 0) for value in values)


@translation(ordering.is_same)
def _is_same(_: Scope, left: Sql, right: Sql) -> str:
    if not _zeros_can_meet(left, right):
        return f"{left} <=> {right}"
    # Given `x = 0`, the optimiser would put 0.0 for x in the rest of a condition.
    return f"IF({left} <=> {right}, {sign_of(left)} <=> {sign_of(right)}, FALSE) <=> TRUE"


@translation(ordering.is_before)
def _is_before(_: Scope, left: Sql, right: Sql) -> str:
    less = f"{left} < {right}"
    if _zeros_can_meet(left, right):
        less = f"({less} OR {left} <= {right} AND {sign_of(left)} < {sign_of(right)})"
    # Of all ways to say it, this one folds to what a scan can use when one side is constant.
    return f"{right} IS NOT NULL AND ({left} IS NULL OR {less})"


@translation(ordering.text_key)
def _text_key(_: Scope, value: Sql) -> str:
    escaped = f"replace({value}, {text(_HIGHEST)}, {text(_HIGHEST + chr(1))})"
    high = text(r"[\x{E000}-\x{FFFF}]")
    return f"IF({is_ascii(value)}, {value}, regexp_replace({escaped}, {high}, {text(_HIGHEST + '$0')}))"


@translation(ordering.caseless_key)
def _caseless_key(_: Scope, value: Sql) -> str:
    letters, folded = _case_folding()
    return f"IF({is_ascii(value)}, lower({value}), translate({value}, {text(letters)}, {text(folded)}))"


@cache
def _case_folding() -> tuple[str, str]:
    letters = "".join(char for char in map(chr, range(0x20000)) if char.lower() != char or char.upper() != char)
    return letters, without_case(letters)
