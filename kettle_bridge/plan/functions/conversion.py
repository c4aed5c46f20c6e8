"""Conversions between types. `plan.conversion` picks them, and their options, from fields' metadata."""

from decimal import Decimal
from typing import Any

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.numbers import double_to_string
from kettle_bridge.jdk.strings import trim
from kettle_bridge.plan.expressions import function
from kettle_bridge.values import conversion, parsing
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def is_empty(text: str | None) -> bool:
    """Null or of no length."""
    return not text


@function(STRING, can_fail=False)
def empty_to_null(text: str) -> str | None:
    return text or None


@function(STRING, can_fail=False)
def blank_to_null(text: str) -> str | None:
    return text if trim(text) else None


@function(NUMBER)
def parse_number(text: str, *, format: NumberFormat, lenient: bool) -> float | None:
    """In all of these, empty text is null. If `lenient`, whatever follows the number is ignored."""
    return parsing.read_number(text, format, lenient)


@function(INTEGER)
def parse_integer(text: str, *, format: NumberFormat, lenient: bool) -> int | None:
    return parsing.read_integer(text, format, lenient)


@function(BIGNUMBER)
def parse_bignumber(text: str, *, format: NumberFormat, lenient: bool, as_double: bool = False) -> Decimal | None:
    return parsing.read_bignumber(text, format, lenient, as_double)


@function(BOOLEAN, can_fail=False)
def parse_boolean(text: str) -> bool | None:
    return parsing.read_boolean(text)


@function(DATE)
def parse_date(text: str, *, format: DateFormat) -> int | None:
    return parsing.read_date(text, format)


@function(TIMESTAMP)
def parse_timestamp(text: str, *, format: DateFormat) -> int | None:
    return parsing.read_timestamp(text, format)


@function(TIMESTAMP)
def whole_milliseconds(instant: int, *, field: str) -> int:
    if instant % 1000:
        raise UnsupportedError(
            f"field '{field}' is a Timestamp with microseconds that reaches the database as a Date, in which only PDI "
            "keeps them; leave it a Timestamp, and switch on 'Supports the timestamp data type' in the connection",
            "microseconds in a Date",
        )
    return instant


@function(STRING, can_fail=False)
def format_number(value: int | float | Decimal, *, format: NumberFormat) -> str:
    """In all of these, the mask is known to be valid."""
    return format.format(value)


@function(STRING, can_fail=False)
def format_date(instant: int, *, format: DateFormat) -> str:
    return format.format(instant)


@function(STRING, can_fail=False)
def format_timestamp(instant: int, *, format: DateFormat) -> str:
    return parsing.write_timestamp(instant, format)


@function(STRING, can_fail=False)
def format_boolean(value: bool, *, true: str, false: str) -> str:
    return true if value else false


@function(STRING, can_fail=False)
def java_string(value: int | float) -> str:
    """`Long.toString` or `Double.toString`."""
    return str(value) if isinstance(value, int) else double_to_string(value)


@function(lambda *_, target, **__: target, can_fail=False)
def cast(value: Any, *, source: KettleType, target: KettleType) -> Any:
    """Among numbers, booleans and dates, where no format applies. A Number is rounded to make an Integer."""
    return conversion.cast(value, source, target)


@function(lambda *_, target, **__: target.type, takes_nulls=True)
def convert_value(value: Any, *, source: FieldHolder, target: FieldHolder) -> Any:
    """Any conversion that the functions above do not cover."""
    return conversion.convert_value(value, source, target)


@function(lambda *_, target, **__: target.type, takes_nulls=True)
def convert_text(
    text: str | None, *, source: FieldHolder, target: FieldHolder, null_if: str | None, if_null: str | None, trim: str
) -> Any:
    return conversion.from_text(text, target, source, null_if, if_null, trim)
