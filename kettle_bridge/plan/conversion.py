"""Kettle's conversions as expressions: the twins of `values.conversion`, for fields."""

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.plan.expressions import Case, Expression, Literal, when
from kettle_bridge.plan.functions import conversion as functions
from kettle_bridge.plan.functions import text as text_functions
from kettle_bridge.plan.functions.logic import any_of, greater_integer, is_null
from kettle_bridge.plan.functions.ordering import caseless_key, is_same
from kettle_bridge.plan.functions.text import length, trim_spaces
from kettle_bridge.plan.stream import Field
from kettle_bridge.values import conversion
from kettle_bridge.values.conversion import NUMERIC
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

_NUMBER_PARSERS = {
    INTEGER: functions.parse_integer,
    NUMBER: functions.parse_number,
    BIGNUMBER: functions.parse_bignumber,
}


def is_missing(field: Field) -> Expression:
    """Kettle's null, which empty text is too."""
    is_text = field.type is STRING and field.holder.environment.empty_is_null
    return (functions.is_empty if is_text else is_null)(field.value)


def as_type(field: Field, kind: KettleType) -> Expression:
    return convert(field, new_field(field.name, kind, field.holder.environment))


def as_string(field: Field) -> Expression:
    return as_type(field, STRING)


def as_integer(field: Field) -> Expression:
    return as_type(field, INTEGER)


def as_number(field: Field) -> Expression:
    return as_type(field, NUMBER)


def as_bignumber(field: Field) -> Expression:
    return as_type(field, BIGNUMBER)


def as_boolean(field: Field) -> Expression:
    return as_type(field, BOOLEAN)


def as_date(field: Field) -> Expression:
    return as_type(field, DATE)


def as_timestamp(field: Field) -> Expression:
    return as_type(field, TIMESTAMP)


def as_binary(field: Field) -> Expression:
    return as_type(field, BINARY)


def as_compatible_string(field: Field) -> Expression:
    """As `as_string`, but Integer, Number and Date ignore their masks."""
    if isinstance(field.value, Literal) and field.type in (INTEGER, NUMBER, DATE):
        return Literal(conversion.to_compatible_string(field.value.value, field.holder), STRING)
    if field.type is DATE:
        return functions.format_date(field.value, format=conversion.compatible_date_format(field.holder.environment))
    return functions.java_string(field.value) if field.type in (INTEGER, NUMBER) else as_string(field)


def convert(field: Field, target: FieldHolder) -> Expression:
    """Kettle's `target.convertData(field, value)`. The formats are the field's, unless text becomes a Timestamp."""
    if BINARY in (field.type, target.type) and STRING in (field.type, target.type):
        conversion.codec_for(field.holder.encoding)
        if not field.holder.encoding and not field.holder.environment.is_utf8:
            raise UnsupportedError("text as bytes is not supported if -Dfile.encoding is not UTF-8", "-Dfile.encoding")
    if field.holder.was_timestamp and target.type is TIMESTAMP:
        raise UnsupportedError(f"turning '{field.name}' from Timestamp to Date and back is not supported")
    if isinstance(field.value, Literal):
        try:
            return Literal(conversion.convert_value(field.value.value, field.holder, target), target.type)
        except RowError:
            pass  # It fails only if a row gets there.
    if target.type is STRING:
        direct = _written(field)
    else:
        direct = _read(field, target) if field.type is STRING else _cast(field, target)
    return direct or functions.convert_value(field.value, source=field.holder, target=target)


def convert_text(
    text: Field, target: FieldHolder, null_if: str | None = None, if_null: str | None = None, trim: str = "none"
) -> Expression:
    """Kettle's `target.convertDataFromString`, where `text` has the formats to read with."""
    is_plain = target.type not in (STRING, BINARY) and not null_if and not if_null and conversion.blank_is_null(target)
    if is_plain and trim in ("none", text.holder.trim) and text.type is STRING:
        return convert(Field(text.holder, functions.blank_to_null(text.value)), target)
    value = text.value
    exact = functions.convert_text(
        value, source=text.holder, target=target, null_if=null_if, if_null=if_null, trim=trim
    )
    if text.type is not STRING or target.type is BINARY or isinstance(value, Literal):
        return exact
    # Only blank text, and that which stands for null, needs Kettle's further rules.
    needs_trim = trim != "none" and (trim != text.holder.trim or target.type is TIMESTAMP)
    ordinary = convert(Field(text.holder, trim_spaces(value, side=trim) if needs_trim else value), target)
    is_special = is_null(functions.blank_to_null(value))
    if null_if:
        wanted = caseless_key(Literal(null_if.rstrip(" "), STRING))
        is_special = any_of(is_special, is_same(caseless_key(trim_spaces(value, side="right")), wanted))
    if if_null or null_if or not conversion.blank_is_null(target):
        if if_null and null_if:  # Any start of `null_if` then counts.
            is_special = any_of(is_special, greater_integer(Literal(len(null_if) * 2 + 1, INTEGER), length(value)))
        return when(is_special, exact, ordinary)
    blank, nothing = (Literal(conversion.from_text(each, target, text.holder), target.type) for each in (" ", None))
    return Case(((is_null(value), nothing), (is_special, blank)), ordinary)


def to_declared(field: Field, holder: FieldHolder) -> Expression:
    """A host's column as the field that an input step declares, read or written with that field's formats."""
    formatted = Field(holder.changed(type=field.type), field.value)
    if field.type is STRING:
        return convert_text(formatted, holder, trim=holder.trim)
    return convert(formatted if holder.type is STRING and holder.mask else field, holder)


def has_valid_mask(holder: FieldHolder, kind: KettleType | Foreign) -> bool:
    """Whether Java takes the mask for values of that type. Kettle finds out only when it has a value to convert."""
    try:
        if kind in NUMERIC:
            number_format_of(holder).format(0)
        elif kind in (DATE, TIMESTAMP):
            date_format_of(holder).parse("")
    except MalformedMaskError:
        return False
    return True


def _written(field: Field) -> Expression | None:
    holder, value = field.holder, field.value
    if conversion.is_padded(holder) or holder.type is BINARY:
        return None
    if holder.type is STRING:
        return _trimmed(value, holder.trim)
    if holder.type is BOOLEAN:
        true, false = (conversion.to_string(each, holder) for each in (True, False))
        return functions.format_boolean(value, true=true, false=false)
    if not has_valid_mask(holder, holder.type):
        return None
    if holder.type in NUMERIC:
        return functions.format_number(value, format=number_format_of(holder))
    return (functions.format_date if holder.type is DATE else functions.format_timestamp)(
        value, format=date_format_of(holder)
    )


def _read(field: Field, target: FieldHolder) -> Expression | None:
    holder, text = field.holder, _trimmed(field.value, field.holder.trim)
    if target.type is TIMESTAMP:
        text = as_string(field) if holder.trim == target.trim else _trimmed(as_string(field), target.trim)
        return functions.parse_timestamp(text, format=date_format_of(target))
    if target.type is DATE:
        return functions.parse_date(text, format=date_format_of(holder))
    if target.type in _NUMBER_PARSERS:
        return _NUMBER_PARSERS[target.type](text, format=number_format_of(holder), lenient=holder.lenient_number)
    return functions.parse_boolean(text) if target.type is BOOLEAN else None


def _cast(field: Field, target: FieldHolder) -> Expression | None:
    pair = (field.type, target.type)
    if field.type == target.type:
        return field.value
    has_unit = TIMESTAMP in pair and DATE not in pair
    if has_unit or pair == (NUMBER, BIGNUMBER) or not conversion.can_cast(*pair):
        return None
    return functions.cast(field.value, source=field.type, target=target.type)


def _trimmed(text: Expression, side: str) -> Expression:
    return text if side == "none" else text_functions.trim(text, side=side)
