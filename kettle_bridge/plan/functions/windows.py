"""Measures for `Window`: from a group's values, one list per argument, to one value for each of its rows."""

from typing import Any

from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import INTEGER


@function(INTEGER, can_fail=False)
def row_number(*, rows: int) -> list[Any]:
    """From 1. The engine passes `rows`, the size of the group, to every measure."""
    return list(range(1, rows + 1))
