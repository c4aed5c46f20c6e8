"""The values of an error hop's fields, and failures that only some rows meet."""

from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.conversion import convert_value
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.java_messages import conversion_message
from kettle_bridge.values.parsing import UncaughtError
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING, KettleType


@function(STRING, takes_nulls=True, can_fail=False)
def fill_in(*texts: str | None, pieces: tuple[str, ...]) -> str:
    """A text between each two pieces. Null is spelt out."""
    spelt = ["null" if text is None else text for text in texts]
    return "".join(piece + text for piece, text in zip(pieces, [*spelt, ""], strict=True))


@function(STRING, takes_nulls=True, can_fail=False)
def join_present(*texts: str | None, separator: str) -> str:
    return separator.join(text for text in texts if text is not None)


@function(INTEGER, takes_nulls=True, can_fail=False)
def count_true(*conditions: bool | None) -> int:
    return sum(map(bool, conditions))


@function(STRING, can_fail=False)
def describe_unreadable(text: str, *, source: FieldHolder, target: FieldHolder) -> str:
    return conversion_message(text, source, target)


@function(STRING, can_fail=False)
def describe_cause(text: str, *, source: FieldHolder, target: FieldHolder) -> str:
    """The same without the exception that Select Values wraps around it."""
    return conversion_message(text, source, target)[1:-1]


@function(BOOLEAN, takes_nulls=True)
def stop_if_uncaught(value: Any, *, source: FieldHolder, target: FieldHolder) -> bool:
    """Fails where the conversion fails in a way that an error hop does not catch."""
    try:
        convert_value(value, source, target)
    except UncaughtError:
        raise
    except RowError:
        return False
    return True


@function(lambda *_, returns, **__: returns, takes_nulls=True, can_fail=False)
def refuse(*_values: Any, reason: str, returns: KettleType) -> Any:
    """Refuse the run once a row gets here. Put it in a branch of a `Case`."""
    raise UnsupportedError(reason)
