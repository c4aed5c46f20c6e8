"""The exact text that an error hop gets from PDI for a value that cannot be read."""

import re

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.formats import date_format_of, number_format_of
from kettle_bridge.values.java_text import length, trim
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, NUMBER, STRING, KettleType


def described_type(holder: FieldHolder) -> str:
    """Such as `Number(9, 2)`."""
    if holder.length < 1 or holder.type not in (STRING, INTEGER, NUMBER, BIGNUMBER):
        return str(holder.type)
    has_precision = holder.precision > 0 and holder.type in (NUMBER, BIGNUMBER)
    return f"{holder.type}({holder.length}{f', {holder.precision}' if has_precision else ''})"


def exception_message(*messages: str) -> str:
    """The message of one of Kettle's exceptions, with that of its cause."""
    return "\n" + "".join(f"{message}\n" for message in messages)


def conversion_message(text: str, source: FieldHolder, target: KettleType) -> str:
    """For text that is not a Date, Integer, Number or BigNumber under a valid mask."""
    text, field = trim(text, source.trim), f"{source.name} {described_type(source)}"
    if target is DATE:
        format = date_format_of(source)
        offset = length(text[: format.parse(text)[1]])
        problem = f"couldn't convert string [{text}] to a date using format [{format.mask}] on offset location {offset}"
        return exception_message(exception_message(f"{field} : {problem}", text))
    if target is BIGNUMBER:
        problem, cause = f"couldn't convert string value '{text}' to a big number.", _big_decimal_message(text)
    else:
        problem = "couldn't convert String to " + ("Integer" if target is INTEGER else "number ")
        position = length(text[: number_format_of(source).parse(text)[1]]) + 1
        where = f"non-numeric character found at position {position} for value [{text}]"
        strict = exception_message(f"{field} : couldn't convert String to number : {where}")
        cause = f'Unparseable number: "{text}"' if source.lenient_number else strict
    attempt = f"Unexpected conversion error while converting value [{field}] to {'an' if target is INTEGER else 'a'}"
    return exception_message(exception_message(f"{attempt} {target}", exception_message(f"{field} : {problem}", cause)))


def _big_decimal_message(text: str) -> str:
    start = re.match(r"[+-]?\d*(?:\.\d*)?", text)
    stray = text[start.end() if start else 0 :][:1]
    if not stray:
        return "No digits found."
    if stray == ".":
        return "Character array contains more than one decimal point."
    if stray in "eE" or stray > "\uffff":
        raise UnsupportedError(f"Java's message for the BigNumber {text!r} is not supported", "error description")
    return f'Character {stray} is neither a decimal digit number, decimal point, nor "e" notation exponential mark.'
