"""Choosing among values, and giving up on one."""

from typing import Any

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.plan.expressions import function


@function(lambda _index, kind, *_: kind, takes_nulls=True, can_fail=False)
def pick(index: int, *values: Any) -> Any:
    """The value at `index`, from 0, which is in range."""
    return values[index]


@function(lambda *_, returns, **__: returns, takes_nulls=True)
def refuse(*_values: Any, reason: str, returns: Any) -> Any:
    """Refuse the run if a row gets here. Put it in a branch of a `Case`."""
    raise UnsupportedError(reason)
