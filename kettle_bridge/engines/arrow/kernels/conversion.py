import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import unsliced
from kettle_bridge.engines.arrow.date_reading import read_dates
from kettle_bridge.engines.arrow.date_writing import written_dates
from kettle_bridge.engines.arrow.decimals import prints_shortest
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.engines.arrow.number_text import bare_numbers, padded, plain_numbers, written_numbers
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.strings import WHITESPACE
from kettle_bridge.jdk.zone_columns import ticks_of
from kettle_bridge.plan.functions import conversion
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.parsing import NANOS, marking_nanos
from kettle_bridge.values.types import (
    BIGNUMBER,
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    STRING,
    TIMESTAMP,
    KettleType,
    null_where,
    storage_type,
)

# How `str` writes a Decimal that has no exponent, short of zero.
_CANONICAL_DECIMAL = r"^-?([1-9][0-9]*(\.[0-9]+)?|0\.0{0,5}[1-9][0-9]*)$"


@kernel(conversion.is_empty)
def is_empty(text: pa.Array) -> pa.Array:
    return pc.equal(pc.binary_length(text), 0).fill_null(True)


@kernel(conversion.empty_to_null)
def empty_to_null(text: pa.Array) -> pa.Array:
    has_text = pc.greater(pc.binary_length(text), 0).fill_null(False)
    if has_text.false_count == text.null_count:
        return text
    return pa.Array.from_buffers(text.type, len(text), [has_text.buffers()[1], *unsliced(text).buffers()[1:]])


@kernel(conversion.blank_to_null)
def blank_to_null(text: pa.Array) -> pa.Array:
    return null_where(pc.equal(pc.binary_length(pc.utf8_ltrim(text, WHITESPACE)), 0), text)


@kernel(conversion.whole_milliseconds)
def whole_milliseconds(instant: pa.Array, *, field: str) -> Partial:
    return Partial(instant, pc.not_equal(pc.floor_temporal(instant, unit="millisecond"), instant).fill_null(False))


@kernel(conversion.convert_text)
def convert_text(
    text: pa.Array, *, source: FieldHolder, target: FieldHolder, null_if: str | None, if_null: str | None, trim: str
) -> Partial | None:
    """Text that stays text, and cannot be taken for null."""
    if (
        target.type is not STRING
        or source.type is not STRING
        or source.output_padding
        or trim not in ("none", source.trim)
    ):
        return None
    core = pc.utf8_trim(text, WHITESPACE)
    special = pc.equal(pc.binary_length(core), 0)
    if null_if:
        # Letters that differ only in case have the same number of characters.
        special = pc.or_(special, pc.equal(pc.utf8_length(core), len(null_if.strip(WHITESPACE))))
    trims = {"left": pc.utf8_ltrim, "right": pc.utf8_rtrim}
    kept = trims[source.trim](text, WHITESPACE) if source.trim in trims else core if source.trim == "both" else text
    return Partial(kept, special.fill_null(True))


@kernel(conversion.parse_number)
def parse_number(text: pa.Array, *, format: NumberFormat, lenient: bool) -> pa.Array | Partial | None:
    if (bare := bare_numbers(text, format, pa.float64())) is not None:
        return bare
    plain = plain_numbers(text, format, fractions=True)
    return plain and _cast_unless(plain, pc.greater(pc.binary_length(plain.values), 40), pa.float64())


@kernel(conversion.parse_integer)
def parse_integer(text: pa.Array, *, format: NumberFormat, lenient: bool) -> pa.Array | Partial | None:
    if (bare := bare_numbers(text, format, pa.int64())) is not None:
        return bare
    plain = plain_numbers(text, format, fractions=False)
    return plain and _cast_unless(plain, pc.greater(pc.binary_length(plain.values), 18), pa.int64())


@kernel(conversion.parse_bignumber)
def parse_bignumber(text: pa.Array, *, format: NumberFormat, lenient: bool, as_double: bool = False) -> Partial | None:
    if (plain := plain_numbers(text, format, fractions=True)) is None:
        return None
    digits = plain.values
    unusual = pc.invert(pc.match_substring_regex(digits, _CANONICAL_DECIMAL))
    if as_double:  # It keeps 15 digits, but no zeros at the end. Below 0.001, Java may add one.
        unusual = pc.or_(unusual, pc.match_substring_regex(digits, r"^-?0\.000|.{16}"))
        shortest = pc.ascii_rtrim(pc.ascii_rtrim(digits, "0"), ".")
        digits = pc.if_else(pc.match_substring(digits, "."), shortest, unsliced(digits))
    return _cast_unless(Partial(digits, plain.inexact), unusual, pa.string())


@kernel(conversion.parse_date)
def parse_date(text: pa.Array, *, format: DateFormat) -> Partial | None:
    return read_dates(text, format)


@kernel(conversion.parse_timestamp)
def parse_timestamp(text: pa.Array, *, format: DateFormat) -> Partial | None:
    """SQL's form, which needs no mask."""
    fits = pc.match_substring_regex(
        text, r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6}0{0,3})?$"
    )
    fitting = null_where(pc.invert(fits), text)
    sql = DateFormat("yyyy-MM-dd HH:mm:ss", timezone=format.default_timezone or format.timezone)
    seconds = read_dates(pc.utf8_slice_codeunits(fitting, 0, 19), sql)
    assert seconds is not None
    fraction = pc.ascii_rpad(pc.utf8_slice_codeunits(fitting, 20, 26), 6, "0").cast(pa.int64())
    instants = pc.add(pc.multiply(seconds.values.view(pa.int64()), 1000), fraction)
    return Partial(instants.view(pa.timestamp("us")), pc.and_(instants.is_null(), text.is_valid()))


@kernel(conversion.format_number)
def format_number(value: pa.Array, *, format: NumberFormat) -> Partial | None:
    return None if pa.types.is_string(value.type) else written_numbers(value, format)


@kernel(conversion.format_date)
def format_date(instant: pa.Array, *, format: DateFormat) -> Partial | None:
    return _with_nulls_of(instant, written_dates(ticks_of(instant), format))


@kernel(conversion.format_timestamp)
def format_timestamp(instant: pa.Array, *, format: DateFormat) -> Partial | None:
    (marked, width), ticks = marking_nanos(format), ticks_of(instant)
    if width and (NANOS in format.mask or (NANOS, 0) not in marked.parts):
        return None
    fraction = {NANOS: pc.utf8_slice_codeunits(padded(ticks % 1_000_000 * 1000, width), 0, width)} if width else None
    return _with_nulls_of(instant, written_dates(ticks // 1000, marked, fraction))


@kernel(conversion.format_boolean)
def format_boolean(value: pa.Array, *, true: str, false: str) -> pa.Array:
    return pc.if_else(value, true, false)


@kernel(conversion.java_string)
def java_string(value: pa.Array) -> pa.Array | Partial | None:
    if pa.types.is_integer(value.type):
        return value.cast(pa.string())
    # Between these sizes Java writes no exponent. Arrow leaves out the fraction of a whole number.
    sizes = np.abs(value.fill_null(1).to_numpy())
    is_plain = (sizes == 0) | ((sizes >= 1e-3) & (sizes < 1e7))
    sizes = np.where(is_plain, sizes, 0)
    is_known = prints_shortest(sizes) | (np.rint(sizes * 1e8) / 1e8 == sizes)
    texts = pc.binary_join_element_wise(value.cast(pa.string()), pc.if_else(sizes == np.floor(sizes), ".0", ""), "")
    return Partial(texts, pa.array(~(is_plain & is_known)))


@kernel(conversion.cast)
def cast(value: pa.Array, *, source: KettleType, target: KettleType) -> pa.Array | Partial | None:
    if BIGNUMBER in (source, target):
        return None
    numbers = value.view(pa.int64()) if source in (DATE, TIMESTAMP) else value
    if source is NUMBER:
        return _rounded(numbers) if target is INTEGER else None
    if source is TIMESTAMP:
        numbers = pa.array(ticks_of(value) // 1000, mask=value.is_null().to_numpy(zero_copy_only=False))
    if target is TIMESTAMP:
        too_far = pc.greater(pc.abs(numbers.cast(pa.float64(), safe=False)), 9e15)
        return Partial(pc.multiply(numbers, 1000).view(pa.timestamp("us")), too_far)
    return (numbers.cast(pa.int64()) if source is BOOLEAN else numbers).cast(storage_type(target), safe=False)


def _rounded(numbers: pa.Array) -> Partial:
    fits = pc.less(pc.abs(numbers), 2.0**52)
    fitting = pc.if_else(fits, numbers, None)
    below = pc.floor(fitting)
    goes_up = pc.greater_equal(pc.subtract(fitting, below), 0.5)
    return Partial(pc.add(below.cast(pa.int64()), goes_up.cast(pa.int64())), pc.invert(fits))


def _cast_unless(texts: Partial, left_out: pa.Array, to: pa.DataType) -> Partial:
    return Partial(null_where(left_out, texts.values).cast(to), pc.or_kleene(texts.inexact, left_out))


def _with_nulls_of(source: pa.Array, written: Partial | None) -> Partial | None:
    return written and Partial(null_where(source.is_null(), written.values), written.inexact)
