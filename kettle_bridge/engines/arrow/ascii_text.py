"""Text columns as bytes. For ASCII, bytes, characters and Java's units are all the same thing."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.kernel import Partial

# A character that starts with one of these bytes is two units in Java.
PAIR_BYTES = bytes(range(0xF0, 0x100))


def bytes_of(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each row starts, from 0 and with the end after the last, and the bytes."""
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]


def all_in_one(text: pa.Array) -> pa.Array:
    """The rows as one value. One search through that is far quicker than one in each row."""
    data = bytes_of(text)[1]
    return pa.Array.from_buffers(
        text.type, 1, [None, pa.py_buffer(np.array([0, len(data)], np.int32)), pa.py_buffer(data)]
    )


def is_ascii(text: pa.Array) -> bool:
    return bool(bytes_of(text)[1].max(initial=0) < 128)


def for_ascii_rows(text: pa.Array, values: pa.Array) -> pa.Array | Partial:
    return values if is_ascii(text) else Partial(values, pc.invert(pc.string_is_ascii(text)))


def unless_holding(text: pa.Array, unusual: bytes, values: pa.Array) -> pa.Array | Partial:
    """The values, for the rows that have none of these bytes."""
    starts, data = bytes_of(text)
    if data.max(initial=0) < min(unusual):
        return values
    marked = np.frombuffer(data.tobytes().translate(bytes(code in unusual for code in range(256))), np.bool_)
    inexact = np.zeros(len(text), bool)
    inexact[np.searchsorted(starts, np.flatnonzero(marked), side="right") - 1] = True
    return Partial(values, pa.array(inexact)) if inexact.any() else values


def character_counts(text: pa.Array) -> pa.Array:
    return (pc.binary_length if is_ascii(text) else pc.utf8_length)(text).cast(pa.int64())


def character_starts(data: np.ndarray) -> np.ndarray:
    """Where each character starts, and the end after the last."""
    return np.append(np.flatnonzero((data & 0xC0) != 0x80), len(data))


def with_bytes(text: pa.Array, offsets: np.ndarray, data: bytes | np.ndarray) -> pa.Array:
    """A column with the nulls of `text`."""
    validity = text.is_valid().buffers()[1] if text.null_count else None
    buffers = [validity, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(text), buffers, text.null_count)


def without_bytes(text: pa.Array, unwanted: bytes) -> pa.Array:
    """`unwanted` has only ASCII, or also every other byte, so that what is left is still UTF-8."""
    starts, data = bytes_of(text)
    raw = data.tobytes()
    kept = np.frombuffer(raw.translate(bytes(code not in unwanted for code in range(256))), np.bool_)
    # Counting in whole words of 64 bits is several times faster than a running sum over all bytes.
    words = np.zeros(len(kept) // 64 + 1, "<u8")
    packed = np.packbits(kept, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    counts = _ones_in(words)
    word, bits = starts >> 6, (starts & 63).astype(np.uint64)
    offsets = (np.cumsum(counts) - counts)[word] + _ones_in(words[word] & ((np.uint64(1) << bits) - np.uint64(1)))
    return with_bytes(text, offsets, raw.translate(None, unwanted))


def _ones_in(words: np.ndarray) -> np.ndarray:
    if hasattr(np, "bitwise_count"):
        return np.bitwise_count(words).astype(np.int64)
    return np.unpackbits(words.view(np.uint8)).reshape(-1, 64).sum(axis=1, dtype=np.int64)
