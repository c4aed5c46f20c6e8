"""A host's Arrow columns to an engine's, and back."""

import re
from decimal import ROUND_HALF_EVEN, Context, Decimal, InvalidOperation

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.errors import RowError
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.zone_columns import instants_of, wall_clock_of
from kettle_bridge.values.fields import RowMeta, new_field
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
    storage_type,
)

_is = pa.types
# What Spark and `bignumber` choose for numbers whose scale nobody stated.
_DECIMAL_OF_NO_SCALE = pa.decimal128(38, 18)
_KINDS = (
    (STRING, (_is.is_string, _is.is_large_string, _is.is_string_view, _is.is_null)),
    (INTEGER, (_is.is_integer,)),
    (NUMBER, (_is.is_floating,)),
    (BIGNUMBER, (_is.is_decimal,)),
    (BOOLEAN, (_is.is_boolean,)),
    (DATE, (_is.is_date, lambda host: _is.is_timestamp(host) and host.unit in ("s", "ms"))),
    (TIMESTAMP, (_is.is_timestamp,)),
    (BINARY, (_is.is_binary, _is.is_large_binary, _is.is_binary_view, _is.is_fixed_size_binary)),
)


def kettle_type(host: pa.DataType) -> KettleType | Foreign:
    if _is.is_dictionary(host):
        return kettle_type(host.value_type)
    return next((kind for kind, tests in _KINDS if any(test(host) for test in tests)), Foreign(host))


def row_meta(schema: pa.Schema, environment: Environment) -> RowMeta:
    return RowMeta(new_field(field.name, kettle_type(field.type), environment) for field in schema)


def host_type(kind: KettleType | Foreign, bignumber: tuple[int, int] | str, timezone: str | None) -> pa.DataType:
    """The type in which a computed field leaves."""
    if kind is BIGNUMBER and isinstance(bignumber, tuple):
        return (pa.decimal128 if bignumber[0] <= 38 else pa.decimal256)(*bignumber)
    stored = storage_type(kind)
    zone = timezone and re.sub(r"^GMT(?=[+-]\d\d:)", "", timezone)  # Java's GMT+05:30 is Arrow's +05:30
    return pa.timestamp(stored.unit, zone) if kind in (DATE, TIMESTAMP) else stored


def from_host(column: pa.Array, kind: KettleType | Foreign, timezone: str) -> pa.Array:
    """Dates, and timestamps without a zone, are the wall clock in `timezone`."""
    if _is.is_dictionary(column.type):
        column = column.dictionary_decode()
    stored = storage_type(kind)
    try:
        converted = column if column.type == stored else column.cast(stored)
    except pa.ArrowInvalid as error:
        raise RowError(f"a value does not fit Kettle's {kind} ({error}). Round or convert it first.") from None
    if _is_wall_clock(column.type, kind, timezone):
        return _instants(converted, timezone, exactly=_is.is_timestamp(column.type))
    return _without_padding(converted) if column.type == _DECIMAL_OF_NO_SCALE else converted


def _without_padding(numbers: pa.Array) -> pa.Array:
    """Steps that match BigNumbers as Java does, or write them as Java does, tell 1 from 1.000."""
    plain = pc.ascii_rtrim(pc.ascii_rtrim(numbers, "0"), ".")
    if b"E" not in numbers.buffers()[2].to_pybytes():
        return plain
    tiny = pc.match_substring(numbers, "E").fill_null(False)
    short = pc.replace_substring_regex(numbers.filter(tiny), r"(?:\.0*|(\.\d*[1-9])0+)E", r"\1E")
    return pc.replace_with_mask(plain, tiny, pc.replace_substring_regex(short, "^0E-18$", "0"))


def _instants(wall_clock: pa.Array, timezone: str, exactly: bool) -> pa.Array:
    """A day may begin at one o'clock, but a time of day that the clocks skipped would come back as another."""
    instants = instants_of(wall_clock, timezone)
    skipped = wall_clock.filter(pc.not_equal(wall_clock_of(instants, timezone), wall_clock))
    if exactly and len(skipped):
        raise RowError(
            f"the clocks in {timezone} skipped {skipped.cast(pa.string())[0]}. "
            "Give the column a time zone, or set the transformation's to the one that it is in."
        )
    return instants


def to_host(column: pa.Array, kind: KettleType | Foreign, host: pa.DataType, timezone: str) -> pa.Array:
    if _is_wall_clock(host, kind, timezone):
        column = wall_clock_of(column, timezone)
    if column.type == host:
        return column
    return _to_decimal(column, host) if _is.is_decimal(host) else column.cast(host)


def _is_wall_clock(host: pa.DataType, kind: KettleType | Foreign, timezone: str) -> bool:
    return kind in (DATE, TIMESTAMP) and timezone not in ("UTC", "Etc/UTC") and getattr(host, "tz", None) is None


def _to_decimal(texts: pa.Array, host: pa.DataType) -> pa.Array:
    # Arrow's own cast can overflow without saying so, so it gets only numbers that plainly fit.
    integer_digits = host.precision - host.scale
    if integer_digits > 0 and host.scale >= 0:
        fitting = rf"^-?\d{{1,{integer_digits}}}(\.\d{{0,{host.scale}}})?$"
        if pc.all(pc.match_substring_regex(texts, fitting), min_count=0).as_py():
            return texts.cast(host)
    context, unit = Context(prec=host.precision, rounding=ROUND_HALF_EVEN), Decimal(1).scaleb(-host.scale)

    def rounded(text: str) -> Decimal:
        try:
            return Decimal(text).quantize(unit, context=context)
        except InvalidOperation:
            raise RowError(
                f"{text} has too many digits for decimal({host.precision}, {host.scale}). "
                'Pass a wider bignumber, or bignumber="text".'
            ) from None

    distinct = texts.dictionary_encode()
    return pa.array([rounded(text) for text in distinct.dictionary.to_pylist()], host).take(distinct.indices)
