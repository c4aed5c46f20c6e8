"""Functions that do not depend on a value's type: logic, nulls, lists and failing on purpose."""

from typing import Any

from kettle_bridge.errors import RowError
from kettle_bridge.plan.expressions import first_type, function
from kettle_bridge.values.types import BOOLEAN, INTEGER, ListOf


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def is_null(value: Any) -> bool:
    """Java's null. Empty text is not null here."""
    return value is None


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def is_not_null(value: Any) -> bool:
    return value is not None


@function(first_type, takes_nulls=True, can_fail=False)
def coalesce(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def negate(condition: bool | None) -> bool:
    """Here, as in `all_of` and `any_of`, null counts as false."""
    return not condition


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def all_of(*conditions: bool | None) -> bool:
    return all(conditions)


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def any_of(*conditions: bool | None) -> bool:
    return any(conditions)


@function(BOOLEAN, can_fail=False)
def same_integer(left: int, right: int) -> bool:
    return left == right


@function(BOOLEAN, can_fail=False)
def greater_integer(left: int, right: int) -> bool:
    return left > right


@function(BOOLEAN, can_fail=False)
def has_turn(row_number: int, *, turn: int, turns: int) -> bool:
    """Whether round robin deals this row, counted from 1, to hop `turn`, counted from 0."""
    return (row_number - 1) % turns == turn


@function(lambda kind, *_: ListOf(kind), takes_nulls=True, can_fail=False)
def make_list(*values: Any) -> list[Any]:
    return list(values)


@function(lambda kind, **_: kind.element, can_fail=False)
def element(values: list[Any], *, index: int) -> Any:
    """Null past the end of the list."""
    return values[index] if index < len(values) else None


@function(INTEGER, can_fail=False)
def list_length(values: list[Any]) -> int:
    return len(values)


@function(lambda *_, returns, **__: returns, takes_nulls=True)
def fail(*details: Any, message: str, returns: Any) -> Any:
    """Fail every row that gets here, with the details after the message. Put it in a branch of a `Case`."""
    raise RowError(message + ", ".join(map(str, details)))
