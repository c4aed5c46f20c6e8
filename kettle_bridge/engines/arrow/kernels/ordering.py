import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import bytes_of, unless_holding, with_bytes
from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.decimals import Decimals
from kettle_bridge.engines.arrow.kernel import Partial, decimal_kernel, kernel
from kettle_bridge.engines.arrow.keys import comparable, flags, same
from kettle_bridge.plan.functions import ordering
from kettle_bridge.values.sort_keys import EXPONENT_BIAS
from kettle_bridge.values.types import INTEGER, STRING, KettleType

# In UTF-8, every character from U+E000 on starts with this byte or a higher one.
_FIRST_BYTE_PAST_SURROGATES = 0xEE
# The first bytes of all but U+0000-017F and U+0380-04FF. There, Arrow's Unicode may be newer than Python's.
_NEWER_LETTERS = bytes([*range(0xC6, 0xCE), *range(0xD4, 0x100)])
_LOW_32_BITS = 2**32 - 1

kernel(ordering.is_same, takes_scalars=True)(same)


@kernel(ordering.is_before, takes_scalars=True)
def is_before(left: Data, right: Data) -> pa.Array:
    before = pc.less(comparable(left), comparable(right))
    return pc.coalesce(before, pc.is_valid(right)) if before.null_count else before


@kernel(ordering.text_key)
def text_key(text: pa.Array) -> pa.Array | Partial:
    if _highest_byte(text) < _FIRST_BYTE_PAST_SURROGATES:
        return text
    return Partial(text, pc.match_substring_regex(text, r"[\x{e000}-\x{ffff}\x{10ffff}]"))


@kernel(ordering.caseless_key)
def caseless_key(text: pa.Array) -> pa.Array | Partial:
    if _highest_byte(text) < 0x80:
        return pc.ascii_lower(text)
    return unless_holding(text, _NEWER_LETTERS, pc.utf8_lower(pc.utf8_upper(text)))


@decimal_kernel(ordering.bignumber_key)
def bignumber_key(number: Decimals) -> pa.Array:
    exponents = pc.binary_length(number.digits).to_numpy() - number.scale - 1 + EXPONENT_BIAS
    sizes = pc.binary_join_element_wise(number.column(exponents).cast("string"), pc.ascii_rtrim(number.digits, "0"), "")
    starts, digits = bytes_of(sizes)
    complements = with_bytes(sizes, starts, np.uint8(ord("0") + ord("9")) - digits)
    is_negative, is_zero = (number.column(each) for each in (number.unscaled < 0, number.unscaled == 0))
    negative, positive = (pc.binary_join_element_wise(*parts, "") for parts in (("0", complements, "~"), ("2", sizes)))
    return pc.if_else(is_zero, "1", pc.if_else(is_negative, negative, positive))


@decimal_kernel(ordering.compare_bignumbers)
def compare_bignumbers(left: Decimals, right: Decimals) -> pa.Array:
    scale = np.maximum(left.scale, right.scale)
    first, second = left.at_scale(scale), right.at_scale(scale)
    by_value = (first > second).astype(np.int64) - (first < second)
    return pa.array(np.where(left.valid & right.valid, by_value, left.valid.astype(np.int64) - right.valid))


decimal_kernel(ordering.scaled_key)(lambda number: number.text)


@kernel(ordering.hash_code)
def hash_code(values: pa.Array, *, kind: KettleType) -> pa.Array | Partial | None:
    if kind is INTEGER:
        whole = values.fill_null(0).to_numpy()
        return pa.array((whole ^ (whole >> 32)) & _LOW_32_BITS, mask=flags(values.is_null()))
    if kind is STRING:
        hashes = pa.array(_text_hashes(values), mask=flags(values.is_null()))
        return Partial(hashes, pc.invert(pc.string_is_ascii(values)))
    return None


@kernel(ordering.combined_hash)
def combined_hash(*codes: pa.Array) -> pa.Array:
    combined = np.ones(len(codes[0]), np.int64)
    for code in codes:
        combined = (31 * combined + code.fill_null(0).to_numpy()) & _LOW_32_BITS
    return pa.array(combined)


def _text_hashes(text: pa.Array) -> np.ndarray:
    """Right for ASCII, where each byte is a character."""
    offsets, data = bytes_of(text)
    sizes = np.diff(offsets)
    powers = np.cumprod(np.append(1, np.full(sizes.max(), 31)).astype(np.uint32), dtype=np.uint32)
    terms = powers[np.repeat(offsets[1:] - 1, sizes) - np.arange(len(data), dtype=np.int32)] * data
    sums = np.append(np.uint32(0), np.cumsum(terms, dtype=np.uint32))
    return np.diff(sums[offsets]).astype(np.int64)


def _highest_byte(text: pa.Array) -> int:
    return int(bytes_of(text)[1].max(initial=0))
