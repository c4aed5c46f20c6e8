from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import (
    PAIR_BYTES,
    bytes_of,
    character_counts,
    character_starts,
    is_ascii,
    unless_holding,
)
from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.engines.arrow.kernels import regex
from kettle_bridge.engines.arrow.keys import flags
from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jdk.strings import CONTROLS_AND_SPACE
from kettle_bridge.plan.functions import java
from kettle_bridge.values.types import null_where

_COMPARISONS = {
    "==": pc.equal,
    "!=": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
}


@kernel(java.not_null)
def not_null(values: pa.Array, *, name: str) -> Partial:
    return Partial(values, values.is_null())


@kernel(java.compare_numbers, takes_scalars=True)
def compare_numbers(left: Data, right: Data, *, operator: str) -> pa.Array:
    return _COMPARISONS[operator](left, right)


@kernel(java.low_32_bits)
def low_32_bits(numbers: pa.Array) -> pa.Array:
    return numbers.cast(pa.int32(), safe=False).cast(pa.int64())


@kernel(java.trim_controls)
def trim_controls(texts: pa.Array) -> pa.Array:
    return pc.ascii_trim(texts, CONTROLS_AND_SPACE)


@kernel(java.truncate_to_int)
def truncate_to_int(numbers: pa.Array) -> Partial:
    fits = pc.less(pc.abs(numbers), 2.0**31)
    return Partial(pc.if_else(fits, numbers, 0.0).cast(pa.int64(), safe=False), pc.invert(fits))


@kernel(java.round_half_even)
def round_half_even(numbers: pa.Array) -> pa.Array:
    return pa.array(np.rint(numbers.to_numpy(zero_copy_only=False)), mask=flags(numbers.is_null()))


@kernel(java.extreme)
def extreme(left: pa.Array, right: pa.Array, *, greatest: bool) -> Partial | None:
    if left.type not in (pa.int64(), pa.float64()):
        return None
    is_clear = pc.or_(pc.less(left, right), pc.greater(left, right))  # not NaN, nor two zeros
    unclear = pc.and_(pc.invert(is_clear), left.type == pa.float64())
    return Partial(pc.if_else((pc.less if greatest else pc.greater)(left, right), right, left), unclear)


@kernel(java.order_of)
def order_of(left: pa.Array, right: pa.Array) -> pa.Array | None:
    if left.type == pa.string():
        return None
    return pc.subtract(*(compare(left, right).cast(pa.int64()) for compare in (pc.greater, pc.less)))


@kernel(java.parse_long)
def parse_long(text: pa.Array, *, bits: int) -> Partial:
    return _parsed(text, f"^-?[0-9]{{1,{9 if bits == 32 else 18}}}$", pa.int64())


@kernel(java.parse_double)
def parse_double(text: pa.Array) -> Partial:
    return _parsed(text, r"^-?[0-9]{1,30}(\.[0-9]{1,30})?$", pa.float64())


def _parsed(text: pa.Array, pattern: str, kind: pa.DataType) -> Partial:
    unusual = pc.invert(pc.match_substring_regex(text, pattern))
    return Partial(null_where(unusual, text).cast(kind), unusual)


@kernel(java.cut)
def cut(text: pa.Array, start: pa.Array, end: pa.Array | None = None, *, keep_whole: bool) -> Partial:
    sizes = character_counts(text)
    end = sizes if end is None else end
    fits = reduce(pc.and_, (pc.less_equal(*pair) for pair in ((0, start), (start, end), (end, sizes))))
    return character_slices(text, start, end, fits)


def character_slices(text: pa.Array, start: pa.Array, end: pa.Array, fits: pa.Array) -> Partial:
    """For the rows without surrogates in which the positions `fit` the text. Where `fits` is null, so is the result."""
    if isinstance(checked := unless_holding(text, PAIR_BYTES, fits), Partial):
        fits = pc.and_(fits, pc.invert(checked.inexact))
    places = np.stack([np.where(flags(fits), each.fill_null(0).to_numpy(), 0) for each in (start, end)], axis=1)
    starts, data = bytes_of(text)
    if is_ascii(text):
        places = places + starts[:-1, None]
    else:
        characters = character_starts(data)
        places = characters[places + np.searchsorted(characters, starts[:-1])[:, None]]
    # Each piece and each gap between two becomes a value, and the gaps are then dropped.
    edges = np.append(places, starts[-1]).astype(np.int32)
    both = pa.Array.from_buffers(pa.string(), 2 * len(text), [None, pa.py_buffer(edges), pa.py_buffer(data)])
    return Partial(both.take(pa.array(np.arange(0, len(both), 2), mask=flags(fits.is_null()))), pc.invert(fits))


def constants(*arguments: Data) -> list[Any] | None:
    """Their values, if all are constant and none is null."""
    are_known = all(isinstance(each, pa.Scalar) and each.is_valid for each in arguments)
    return [each.as_py() for each in arguments] if are_known else None


@kernel(java.index_of, takes_scalars=True)
def index_of(text: Data, part: Data, *start: Data) -> pa.Array | Partial | None:
    if start or not constants(part):
        return None
    return _in_units(text, pc.find_substring(text, part.as_py()).cast(pa.int64()))


@kernel(java.last_index_of, takes_scalars=True)
def last_index_of(text: Data, part: Data) -> pa.Array | Partial | None:
    if not constants(part):
        return None
    wanted = part.as_py().encode()
    from_end = pc.find_substring(pc.binary_reverse(text.cast(pa.binary())), wanted[::-1]).cast(pa.int64())
    found = pc.subtract(pc.subtract(pc.binary_length(text), from_end), len(wanted))
    return _in_units(text, pc.if_else(pc.less(from_end, 0), -1, found))


def _in_units(text: pa.Array, found: pa.Array) -> pa.Array | Partial:
    """From positions in bytes. -1 stays."""
    if is_ascii(text):
        return found
    (starts, data), places = bytes_of(text), found.fill_null(-1).to_numpy()
    characters = character_starts(data)
    counted = np.searchsorted(characters, starts[:-1] + places) - np.searchsorted(characters, starts[:-1])
    return unless_holding(text, PAIR_BYTES, pa.array(np.where(places < 0, -1, counted), mask=flags(found.is_null())))


@kernel(java.same_ignoring_case)
def same_ignoring_case(left: pa.Array, right: pa.Array) -> Partial:
    are_ascii = pc.and_(pc.string_is_ascii(left), pc.string_is_ascii(right))
    return Partial(pc.equal(pc.ascii_lower(left), pc.ascii_lower(right)), pc.invert(are_ascii))


@kernel(java.replace_text, takes_scalars=True)
def replace_text(text: Data, old: Data, new: Data) -> pa.Array | None:
    given = constants(old, new)
    return pc.replace_substring(text, *given) if given and given[0] else None


@kernel(java.replace_pattern, takes_scalars=True)
def replace_pattern(text: Data, pattern: Data, replacement: Data, *, first_only: bool) -> pa.Array | Partial | None:
    if first_only or not (given := constants(pattern, replacement)):
        return None
    try:
        compile_java(given[0]).template(given[1])
    except (RowError, UnsupportedError):  # only a row that gets there fails
        return None
    return regex.replace_matches(text, pattern=given[0], replacement=given[1])


@kernel(java.split_by_pattern, takes_scalars=True)
def split_by_pattern(text: Data, pattern: Data, *limit: Data) -> Partial | None:
    if limit or not constants(pattern):
        return None
    try:
        result = regex.split_at_matches(text, pattern=pattern.as_py())
    except (RowError, UnsupportedError):
        return None
    if result is None:
        return None
    pieces, inexact = result if isinstance(result, Partial) else (result, False)
    last = pieces.values.take(pc.if_else(pieces.is_valid(), pc.subtract(pieces.offsets[1:], 1), None))
    return Partial(pieces, pc.or_(inexact, pc.equal(last, "")))


@kernel(java.piece_at)
def piece_at(pieces: pa.Array, index: pa.Array) -> Partial:
    fits = pc.and_(pc.greater_equal(index, 0), pc.less(index, pieces.value_lengths()))
    return Partial(pieces.values.take(pc.if_else(fits, pc.add(pieces.offsets[:-1], index), None)), pc.invert(fits))
