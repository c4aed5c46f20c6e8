"""The exact text that an error hop gets from PDI for a value that cannot be read."""

import re

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.strings import java_trim, length, trim
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.formats import date_format_of, number_format_of
from kettle_bridge.values.parsing import shown
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, NUMBER, STRING, TIMESTAMP

READABLE_TYPES = (INTEGER, NUMBER, BIGNUMBER, DATE, TIMESTAMP)


def described_type(holder: FieldHolder) -> str:
    """Such as `Number(9, 2)`."""
    if holder.length < 1 or holder.type not in (STRING, INTEGER, NUMBER, BIGNUMBER):
        return str(holder.type)
    has_precision = holder.precision > 0 and holder.type in (NUMBER, BIGNUMBER)
    return f"{holder.type}({holder.length}{f', {holder.precision}' if has_precision else ''})"


def conversion_message(text: str, source: FieldHolder, target: FieldHolder) -> str:
    """For text that is not of one of the `READABLE_TYPES`, under a valid mask."""
    text, field = trim(text, source.trim), f"{source.name} {described_type(source)}"
    if target.type is DATE:
        format = date_format_of(source)
        where = f"using format [{format.mask}] on offset location {length(text[: format.parse(text)[1]])}"
        return _wrapped(_wrapped(f"{field} : couldn't convert string [{text}] to a date {where}", text))
    if target.type is TIMESTAMP:
        return _wrapped(_timestamp_message(trim(text, target.trim), target))
    if target.type is BIGNUMBER:
        problem, cause = f"couldn't convert string value '{text}' to a big number.", _big_decimal_message(text)
    else:
        problem = "couldn't convert String to " + ("Integer" if target.type is INTEGER else "number ")
        position = length(text[: number_format_of(source).parse(text)[1]]) + 1
        where = f"non-numeric character found at position {position} for value [{text}]"
        strict = _wrapped(f"{field} : couldn't convert String to number : {where}")
        cause = f'Unparseable number: "{text}"' if source.lenient_number else strict
    goal = "an Integer" if target.type is INTEGER else f"a {target.type}"
    attempt = f"Unexpected conversion error while converting value [{field}] to {goal}"
    return _wrapped(_wrapped(attempt, _wrapped(f"{field} : {problem}", cause)))


def _wrapped(*messages: str) -> str:
    """The message of one of Kettle's exceptions, with that of its cause."""
    return "\n" + "".join(f"{message}\n" for message in messages)


def _timestamp_message(text: str, target: FieldHolder) -> str:
    if re.match(r"[^ -]{4}-[^ -]{1,2}-[^ ]{1,2} ", java_trim(text)):
        raise _unknown_message(text)
    return _wrapped(
        f"{target.name} Timestamp : couldn't convert string [{text}] to a timestamp, "
        "expecting format [yyyy-mm-dd hh:mm:ss.ffffff]",
        "Timestamp format must be yyyy-mm-dd hh:mm:ss[.fffffffff]",
    )


def _big_decimal_message(text: str) -> str:
    unsigned = re.sub(r"^[+-]", "", text)
    rest = re.sub(r"^\d*(\.\d*)?", "", unsigned)
    if not rest:
        return "No digits found."
    if rest[0] == ".":
        return "Character array contains more than one decimal point."
    if re.fullmatch("[eE][a-zA-Z]{1,10}", rest):
        return "Not a digit."
    if rest[0] in "eE" or rest[0] > "\uffff":
        raise _unknown_message(text)
    if length(unsigned) > 18:
        return 'Character array is missing "e" notation exponential mark.'
    return f'Character {rest[0]} is neither a decimal digit number, decimal point, nor "e" notation exponential mark.'


def _unknown_message(text: str) -> UnsupportedError:
    return UnsupportedError(f"Java's description of the error in {shown(text)} is not supported", "error description")
