"""Kettle's addition in a group's total."""

from decimal import Decimal
from typing import Any

from kettle_bridge.jdk.numbers import big_add, wrap_long


def plus(total: Any, value: Any) -> Any:
    """Null adds nothing."""
    if total is None or value is None:
        return value if total is None else total
    if isinstance(total, Decimal):
        return big_add(total, value)
    return wrap_long(total + value) if isinstance(total, int) else total + value
