"""Kettle's conversions of one value. A value is read and written with the formats of the field that it comes from.

The exception is text that becomes a Timestamp, which is read with the formats of the field that it goes to.
"""

import codecs
import re
from decimal import Decimal
from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.numbers import big_from_double, big_to_long, double_to_string, java_round, to_long, wrap_long
from kettle_bridge.jdk.strings import equals_ignore_case, fit, length, trim
from kettle_bridge.values import parsing
from kettle_bridge.values.fields import FieldHolder, new_field
from kettle_bridge.values.formats import date_format_of, number_format_of
from kettle_bridge.values.types import (
    BIGNUMBER,
    BINARY,
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    STRING,
    TIMESTAMP,
    Foreign,
    KettleType,
)

NUMERIC = (INTEGER, NUMBER, BIGNUMBER)
COMPATIBLE_DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS"
# Python's codecs that map every character as Java's do.
_CODECS = re.compile(r"utf-8|utf-16-[bl]e|ascii|iso8859-([1-9]|1[35])|cp125[0-8]|cp(437|850|852|866)|koi8-r|mac-roman")
_TRIMMED = {"left": str.lstrip, "right": str.rstrip, "both": str.strip}


def is_missing(value: Any, holder: FieldHolder) -> bool:
    """Kettle's null, which empty text is too."""
    return value is None or (value == "" and holder.environment.empty_is_null)


def to_string(value: Any, holder: FieldHolder) -> str | None:
    text = None if value is None else _written(value, holder)
    return fit(text or "", holder.length) if is_padded(holder) else text


def to_compatible_string(value: Any, holder: FieldHolder) -> str | None:
    """As `to_string`, but Integer, Number and Date ignore their masks."""
    if holder.type not in (INTEGER, NUMBER, DATE):
        return to_string(value, holder)
    if value is None:
        return None
    if holder.type is DATE:
        return compatible_date_format(holder.environment).format(value)
    return str(value) if holder.type is INTEGER else double_to_string(value)


def to_integer(value: Any, holder: FieldHolder) -> int | None:
    return to_type(value, holder, INTEGER)


def to_number(value: Any, holder: FieldHolder) -> float | None:
    return to_type(value, holder, NUMBER)


def to_bignumber(value: Any, holder: FieldHolder) -> Decimal | None:
    return to_type(value, holder, BIGNUMBER)


def to_boolean(value: Any, holder: FieldHolder) -> bool | None:
    return to_type(value, holder, BOOLEAN)


def to_date(value: Any, holder: FieldHolder) -> int | None:
    return to_type(value, holder, DATE)


def to_timestamp(value: Any, holder: FieldHolder) -> int | None:
    return convert_value(value, holder, new_field(holder.name, TIMESTAMP, holder.environment))


def to_binary(value: Any, holder: FieldHolder) -> bytes | None:
    return to_type(value, holder, BINARY)


def convert_value(value: Any, source: FieldHolder, target: FieldHolder) -> Any:
    """Kettle's `target.convertData(source, value)`."""
    if target.type is not TIMESTAMP:
        return to_type(value, source, target.type)
    if source.type is STRING:
        return parsing.read_timestamp(trim(to_string(value, source) or "", target.trim), date_format_of(target))
    if source.type in (BOOLEAN, BINARY):
        raise _impossible(source.type, TIMESTAMP)
    if value is None or source.type not in NUMERIC:
        return None if value is None else cast(value, source.type, TIMESTAMP)
    nanoseconds = cast(value, source.type, DATE)
    if _timestamp_unit(source.environment) == "MILLISECONDS":
        nanoseconds = wrap_long(nanoseconds * 1_000_000)
    if nanoseconds < 0 and nanoseconds % 1_000_000_000:
        raise parsing.UncaughtError(f"Kettle cannot make a Timestamp of the negative number {value}.")
    return parsing.microseconds(nanoseconds)


def to_type(value: Any, holder: FieldHolder, kind: KettleType | Foreign) -> Any:
    """The value as any type but Timestamp."""
    if kind is STRING:
        return to_string(value, holder)
    if holder.type is TIMESTAMP and kind is BOOLEAN:
        raise _impossible(TIMESTAMP, BOOLEAN)
    if value is None:
        return None
    if holder.type is STRING:
        return _encoded(value, holder.encoding) if kind is BINARY else _read(trim(value, holder.trim), holder, kind)
    if holder.type is TIMESTAMP and kind in NUMERIC and _timestamp_unit(holder.environment) == "NANOSECONDS":
        seconds = int(Decimal(value // 1000).scaleb(-3))
        return cast(wrap_long(seconds * 1_000_000_000 + value % 1_000_000 * 1000), INTEGER, kind)
    return cast(value, holder.type, kind)


def cast(value: Any, source: KettleType | Foreign, target: KettleType | Foreign) -> Any:
    """Between types that need no format: neither is String, and only a Date becomes a Timestamp."""
    if source is target:
        return value
    if not can_cast(source, target):
        raise _impossible(source, target)
    if source is TIMESTAMP:
        value //= 1000
    if target is TIMESTAMP:
        return parsing.microseconds(value * 1_000_000)
    if target is NUMBER:
        return float(value)
    if target is BIGNUMBER:
        return big_from_double(value) if source is NUMBER else Decimal(value)
    if target is BOOLEAN:
        return bool(to_long(value) if source is NUMBER else value)
    if source is NUMBER:
        return java_round(value) if target is INTEGER else to_long(value)
    return big_to_long(value) if source is BIGNUMBER else int(value)


def can_cast(source: KettleType | Foreign, target: KettleType | Foreign) -> bool:
    return BINARY not in (source, target) and not (BOOLEAN in (source, target) and {source, target} & {DATE, TIMESTAMP})


def from_text(
    text: str | None,
    target: FieldHolder,
    text_holder: FieldHolder,
    null_if: str | None = None,
    if_null: str | None = None,
    trim: str = "none",
) -> Any:
    """Kettle's `convertDataFromString`. Its trimming removes only spaces."""
    environment, is_text = target.environment, target.type is STRING
    if if_null and (not text or equals_ignore_case(text, fit(null_if or "", length(text)))):
        text = if_null
    keeps_null = environment.empty_is_null or environment.flag("KETTLE_DO_NOT_NORMALIZE_NULL_STRING_TO_EMPTY")
    if not text and (not is_text or (text is None and keeps_null)):
        return None
    text = text or ""
    if _stands_for_null(text, null_if, target):
        return "" if is_text else None
    return convert_value(_TRIMMED[trim](text, " ") if trim in _TRIMMED else text, text_holder, target)


def blank_is_null(target: FieldHolder) -> bool:
    """Whether `from_text` takes text of nothing but white space for null."""
    return target.type is TIMESTAMP or not target.environment.flag(
        "KETTLE_DO_NOT_NORMALIZE_SPACES_ONLY_STRING_TO_EMPTY"
    )


def is_padded(holder: FieldHolder) -> bool:
    return holder.output_padding and holder.length > 0 and holder.type is not TIMESTAMP


def compatible_date_format(environment: Environment) -> DateFormat:
    return date_format_of(FieldHolder("", DATE, mask=COMPATIBLE_DATE_MASK, date_lenient=True, environment=environment))


def codec_for(encoding: str | None) -> str:
    try:
        codec = codecs.lookup(encoding or "UTF-8").name
    except LookupError:
        codec = ""
    if not _CODECS.fullmatch(codec):
        raise UnsupportedError(f"the encoding '{encoding}' is not supported", "encoding")
    return codec


def _stands_for_null(text: str, null_if: str | None, target: FieldHolder) -> bool:
    if null_if:
        return length(null_if) <= length(text) and equals_ignore_case(text, fit(null_if, length(text)))
    return not trim(text) and blank_is_null(target)


def _written(value: Any, holder: FieldHolder) -> str | None:
    if holder.type is STRING:
        return trim(value, holder.trim)
    if holder.type in NUMERIC:
        return parsing.write_number(value, number_format_of(holder))
    if holder.type is BOOLEAN:
        return (("N", "Y"), ("false", "true"))[holder.length >= 3][value]
    if holder.type is BINARY:
        return _decoded(value, holder.encoding) if value or not holder.environment.empty_is_null else None
    return (parsing.write_date if holder.type is DATE else parsing.write_timestamp)(value, date_format_of(holder))


def _read(text: str, holder: FieldHolder, kind: KettleType | Foreign) -> Any:
    if kind is BOOLEAN:
        return parsing.read_boolean(text)
    if kind is DATE:
        return parsing.read_date(text, date_format_of(holder))
    read = (
        parsing.read_integer if kind is INTEGER else parsing.read_number if kind is NUMBER else parsing.read_bignumber
    )
    return read(text, number_format_of(holder), holder.lenient_number)


def _encoded(text: str, encoding: str | None) -> bytes:
    return text.encode(codec_for(encoding), "replace")


def _decoded(data: bytes, encoding: str | None) -> str:
    codec = codec_for(encoding)
    if codec == "utf-8":
        # For Java an encoded surrogate is one fault, not three.
        data = re.sub(b"\xed[\xa0-\xbf][\x80-\xbf]?", b"\xff", data)
    return data.decode(codec, "replace")


def _timestamp_unit(environment: Environment) -> str:
    return (environment.get("KETTLE_TIMESTAMP_NUMBER_CONVERSION_MODE") or "").upper()


def _impossible(source: KettleType | Foreign, target: KettleType | Foreign) -> RowError:
    return RowError(f"Kettle cannot convert {source} to {target}. Convert it to String first.")
