import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.engines.arrow.keys import comparable, same
from kettle_bridge.plan.functions import comparison

# In UTF-8, every character from U+E000 on starts with this byte or a higher one.
_FIRST_BYTE_PAST_SURROGATES = 0xEE

kernel(comparison.is_same, takes_scalars=True)(same)


@kernel(comparison.is_before, takes_scalars=True)
def is_before(left: Data, right: Data) -> pa.Array:
    before = pc.less(comparable(left), comparable(right))
    return pc.coalesce(before, pc.is_valid(right)) if before.null_count else before


@kernel(comparison.empty_as_null)
def empty_as_null(text: pa.Array) -> pa.Array:
    filled = pc.greater(pc.binary_length(text), 0)
    return pc.if_else(filled, text, None) if filled.false_count else text


@kernel(comparison.text_key)
def text_key(text: pa.Array) -> pa.Array | Partial:
    if _highest_byte(text) < _FIRST_BYTE_PAST_SURROGATES:
        return text
    return Partial(text, pc.match_substring_regex(text, r"[\x{e000}-\x{ffff}\x{10ffff}]"))


@kernel(comparison.caseless_key)
def caseless_key(text: pa.Array) -> pa.Array | Partial:
    if _highest_byte(text) < 0x80:
        return pc.ascii_lower(text)
    # Beyond these blocks, Arrow's Unicode may be newer than Python's.
    return Partial(
        pc.utf8_lower(pc.utf8_upper(text)), pc.match_substring_regex(text, r"[^\x00-\x{17f}\x{370}-\x{52f}]")
    )


def _highest_byte(text: pa.Array) -> int:
    _, offsets, data = text.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    return int(np.frombuffer(data, np.uint8)[start:end].max()) if end > start else 0
