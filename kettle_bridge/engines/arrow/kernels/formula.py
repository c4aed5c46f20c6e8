"""Kernels for the text functions of Formula. Those for its numbers and dates are in `bignumbers` and `dates`."""

from decimal import ROUND_DOWN

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import character_counts, for_ascii_rows
from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.decimals import Decimals, largest
from kettle_bridge.engines.arrow.kernel import Partial, decimal_kernel, kernel
from kettle_bridge.engines.arrow.kernels.java import character_slices, constants, replace_text
from kettle_bridge.plan.functions import formula
from kettle_bridge.values.types import null_where

_ASCII_SPACE = r"\t\n\x0b\x0c\r\x1c-\x20"


def _counts(numbers: Decimals) -> pa.Array | None:
    """None if any is negative or huge."""
    whole = numbers.rounded(0, ROUND_DOWN).unscaled
    return None if largest(whole) >= 2**30 or (numbers.unscaled < 0).any() else numbers.column(whole)


@decimal_kernel(formula.middle)
def middle(text: pa.Array, start: Decimals, length: Decimals, *, keep_whole: bool) -> Partial | None:
    first, count = _counts(start), _counts(length)
    if first is None or count is None:
        return None
    sizes, skipped = character_counts(text), pc.subtract(first, 1)
    start, end = (pc.min_element_wise(each, sizes, skip_nulls=False) for each in (skipped, pc.add(skipped, count)))
    return character_slices(text, start, end, pc.and_(pc.greater_equal(start, 0), pc.greater_equal(end, 0)))


@decimal_kernel(formula.rightmost)
def rightmost(text: pa.Array, length: Decimals, *, keep_whole: bool) -> Partial | None:
    count, sizes = _counts(length), character_counts(text)
    if count is None:
        return None
    start = pc.max_element_wise(pc.subtract(sizes, count), 0, skip_nulls=False)
    return character_slices(text, start, sizes, pc.greater_equal(start, 0))


@kernel(formula.squeeze)
def squeeze(text: pa.Array) -> pa.Array | Partial:
    trimmed = pc.ascii_trim(text, "\t\n\x0b\x0c\r\x1c\x1d\x1e\x1f ")
    return for_ascii_rows(text, pc.replace_substring_regex(trimmed, f"([{_ASCII_SPACE}])[{_ASCII_SPACE}]+", r"\1"))


@kernel(formula.substitute, takes_scalars=True)
def substitute(text: Data, old: Data, new: Data, *which: Data) -> pa.Array | None:
    return None if which else replace_text(text, old, new)


@kernel(formula.position, takes_scalars=True)
def position(part: Data, text: Data, *start: Data, wildcards: bool) -> Partial | None:
    if start or wildcards or not constants(part):
        return None
    found = pc.add(pc.find_substring(text, part.as_py()).cast(pa.int64()), 1)
    return Partial(found, pc.or_(pc.equal(found, 0), pc.invert(pc.string_is_ascii(text))))


@kernel(formula.number_in)
def number_in(text: pa.Array, *, locale: str, timezone: str) -> Partial:
    """Text without a digit is no number, and a plain decimal is held as it is written."""
    is_plain = pc.match_substring_regex(text, r"^(0|-?[1-9][0-9]*(\.[0-9]+)?|-?0\.0{0,5}[1-9][0-9]*)$")
    may_be_number = pc.match_substring_regex(text, r"[0-9]|[^\x00-\x7f]")
    return Partial(null_where(pc.invert(is_plain), text), pc.and_not(may_be_number, is_plain))
