"""Cells to an engine's columns and back. Pig, Hive and Spark spell numbers, booleans and dates alike."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import is_ascii
from kettle_bridge.engines.host_columns import kettle_type, to_host
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, storage_type

# Pig's bigdecimal and biginteger have no limits. These types stand for them in schemas; values never take them.
ANY_DECIMAL, ANY_INTEGER = pa.decimal256(76, 75), pa.decimal256(76, 0)

_DECIMAL = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,9})?$"
_MOMENT = (
    r"^(?P<clock>\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{3}(?:\d*[1-9])?|\.\d{1,2})?)?)"
    r"(?P<zeros>0*)(?P<offset>Z|[+-]\d\d(?::\d\d){1,2}|)$"
)
_PER_SECOND = {"ms": 1_000, "us": 1_000_000}
_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_800)
_CHECK_SCHEMA = "Check the order of the columns, or give their types with --schema."
_NOT_UTF8 = "is not UTF-8. Send it as text, or declare it as binary."


class CellError(Exception):
    """The value at `index` cannot be read or written. The text goes on from "the value ..."."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def refuse(bad: pa.Array, problem: str) -> None:
    if bad.true_count:
        raise CellError(pc.index(bad, True).as_py(), problem)


def read(cells: pa.Array, host: pa.DataType, timezone: str) -> pa.Array:
    kind = kettle_type(host)
    if kind not in (STRING, INTEGER, NUMBER, BIGNUMBER, BOOLEAN, DATE, TIMESTAMP):
        return cells if host == pa.binary() else pa.StructArray.from_arrays([cells], fields=list(host))
    texts = cells.view(pa.string()) if is_ascii(cells) else _cast(cells, pa.string(), _NOT_UTF8)
    if kind is STRING:
        return texts
    if kind is BIGNUMBER:
        return _read_decimals(texts, host)
    if kind in (DATE, TIMESTAMP):
        return _read_moments(texts, host, timezone)
    return _cast(texts, host, f"is not a valid {kind} ({host}). {_CHECK_SCHEMA}").cast(storage_type(kind))


def write(column: pa.Array, host: pa.DataType, timezone: str) -> pa.Array:
    kind = kettle_type(host)
    if pa.types.is_struct(host):
        return column.flatten()[0]
    if kind is NUMBER:
        column = _write_numbers(column.cast(host))
    elif kind in (DATE, TIMESTAMP):
        column = _write_moments(column, host, timezone)
    elif kind is BIGNUMBER and host not in (ANY_DECIMAL, ANY_INTEGER):
        column = to_host(column, kind, host, timezone)
    return column if host == pa.binary() else column.cast(pa.string()).view(pa.binary())


def for_each(change: Callable[[bytes], bytes], cells: pa.Array) -> pa.Array:
    return pa.array([None if cell is None else change(cell) for cell in cells.to_pylist()], pa.binary())


def _cast(column: pa.Array, target: pa.DataType, problem: str) -> pa.Array:
    try:
        return column.cast(target)
    except pa.ArrowInvalid:
        pass
    # Arrow does not say which value it failed on.
    start, end = 0, len(column)
    while end - start > 1:
        middle = (start + end) // 2
        try:
            column[start:middle].cast(target)
            start = middle
        except pa.ArrowInvalid:
            end = middle
    raise CellError(start, problem)


def _read_decimals(texts: pa.Array, host: pa.DataType) -> pa.Array:
    refuse(pc.invert(pc.match_substring_regex(texts, _DECIMAL)), f"is not a valid BigNumber. {_CHECK_SCHEMA}")
    if host != ANY_DECIMAL:
        doubtful = pc.match_substring_regex(texts, rf"[eE]|\.\d{{{host.scale}}}\d*[1-9]")
        for index in pc.indices_nonzero(doubtful).to_pylist():
            _, digits, exponent = Decimal(texts[index].as_py()).as_tuple()
            excess = -int(exponent) - host.scale
            if excess > 0 and any(digits[-excess:]):
                raise CellError(index, f"has more than {host.scale} digits after the point. {_CHECK_SCHEMA}")
    return texts


def _write_numbers(numbers: pa.Array) -> pa.Array:
    texts = numbers.cast(pa.string())
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
    texts = pc.if_else(whole, pc.binary_join_element_wise(texts, ".0", ""), texts)
    if pc.is_finite(numbers).false_count:
        texts = pc.if_else(pc.is_nan(numbers), "NaN", pc.replace_substring(texts, "inf", "Infinity"))
    return texts


def _read_moments(texts: pa.Array, host: pa.DataType, timezone: str) -> pa.Array:
    """Text without an offset is the wall clock in `timezone`."""
    from kettle_bridge.jdk import zone_columns as zones

    kind = kettle_type(host)
    stored, zone = storage_type(kind), getattr(host, "tz", None)
    offsets = pa.nulls(len(texts), pa.int64())
    try:
        clock = texts.cast(pa.timestamp(stored.unit, zone)).view(stored)
        if zone:
            return clock
    except pa.ArrowInvalid:
        problem = f"is not a valid {kind}, which holds the years up to 9999 to the {stored.unit}. {_CHECK_SCHEMA}"
        parts = pc.extract_regex(texts, _MOMENT)
        refuse(pc.and_(parts.is_null(), texts.is_valid()), problem)
        clock_text, zeros, offset_text = parts.flatten()
        refuse(pc.and_not(pc.not_equal(zeros, ""), pc.match_substring(clock_text, ".")), problem)
        clock = _cast(clock_text, stored, problem)
        offsets = _per_distinct(_offset_seconds, offset_text, pa.int64())
    instants = zones.instants_of(clock, timezone)
    if not pa.types.is_date(host):
        skipped = pc.and_(pc.not_equal(zones.wall_clock_of(instants, timezone), clock), offsets.is_null())
        refuse(skipped, f"is a time that the clocks skip in {timezone}. Pass a --timezone that has it, such as UTC.")
    stated = pc.subtract(clock.view(pa.int64()), pc.multiply(offsets, _PER_SECOND[stored.unit]))
    return pc.coalesce(stated.view(stored), instants)


def _write_moments(instants: pa.Array, host: pa.DataType, timezone: str) -> pa.Array:
    from kettle_bridge.jdk import zone_columns as zones

    clock, per_second = zones.wall_clock_of(instants, timezone), _PER_SECOND[instants.type.unit]
    seconds = zones.ticks_of(clock) // per_second
    outside = (seconds < _YEARS_1_TO_9999[0]) | (seconds >= _YEARS_1_TO_9999[1])
    refuse(pa.array(outside), "is outside the years 1 to 9999. Convert the field to a String in the transformation.")
    if pa.types.is_date(host):
        return pa.array((seconds // 86_400).astype(np.int32), mask=np.asarray(clock.is_null())).view(host)
    if host.tz is None:
        return clock
    if host.unit != instants.type.unit:
        clock = _cast(clock, pa.timestamp(host.unit), "is finer than a millisecond. Convert the field to a String.")
    offsets = pa.array(seconds - zones.ticks_of(instants) // per_second)
    texts = pc.binary_replace_slice(clock.cast(pa.string()), 10, 11, "T")
    return pc.binary_join_element_wise(texts, _per_distinct(_offset_text, offsets, pa.string()), "")


def _per_distinct(change: Callable[..., object], column: pa.Array, result: pa.DataType) -> pa.Array:
    distinct = column.dictionary_encode()
    return pa.array([change(value) for value in distinct.dictionary.to_pylist()], result).take(distinct.indices)


def _offset_seconds(text: str) -> int | None:
    if text in ("", "Z"):
        return 0 if text else None
    seconds = sum(int(part) * size for part, size in zip(text[1:].split(":"), (3600, 60, 1), strict=False))
    return -seconds if text[0] == "-" else seconds


def _offset_text(offset: int) -> str:
    minutes, seconds = divmod(abs(offset), 60)
    text = f"{'-' if offset < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    return text if offset else "Z"
