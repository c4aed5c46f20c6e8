"""Compares, orders and numbers rows by plain keys."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data

_LARGEST = 2**63 - 1
_FEW_ROWS, _SAMPLE_ROWS = 16_384, 65_536
MOST_HASHED_AT_ONCE = 2**20
# A sample that is more distinct than this comes from more than about 25 times as many values.
_MOSTLY_DISTINCT = 0.98


def comparable(key: Data) -> Data:
    """Numbers as integers in the same order, so that Arrow's own comparisons are right for every key."""
    if key.type != pa.float64():
        return key
    if isinstance(key, pa.Scalar):
        return comparable(pa.repeat(key, 1))[0]
    numbers = key.to_numpy(zero_copy_only=False)
    bits = numbers.view(np.int64)
    ordered = bits ^ ((bits >> 63) & _LARGEST)
    ordered[np.isnan(numbers)] = _LARGEST
    return pa.array(ordered, mask=flags(key.is_null()) if key.null_count else None)


def flags(condition: pa.Array) -> np.ndarray:
    """Null counts as false."""
    return (condition.fill_null(False) if condition.null_count else condition).to_numpy(zero_copy_only=False)


def same(left: Data, right: Data) -> pa.Array:
    equal = pc.equal(comparable(left), comparable(right))
    return pc.coalesce(equal, pc.and_(pc.is_null(left), pc.is_null(right))) if equal.null_count else equal


def run_starts(keys: Sequence[pa.Array], length: int) -> np.ndarray:
    """For each row, whether it is the first or its keys differ from those of the row before."""
    starts = np.zeros(length, bool)
    starts[:1] = True
    for key in keys if length > 1 else ():
        starts[1:] |= ~flags(same(key[1:], key[:-1]))
    return starts


def numbered(keys: Sequence[pa.Array], length: int) -> np.ndarray:
    """A number for each row's keys, from 0 in order of first appearance."""
    numbers = _numbers(comparable(keys[0])) if keys else np.zeros(length, np.int32)
    for key in keys[1:]:
        numbers = _numbers(pa.array((numbers.astype(np.int64) << 32) | _numbers(comparable(key))))
    return numbers


def is_mostly_distinct(values: pa.Array | pa.ChunkedArray, share: float = _MOSTLY_DISTINCT) -> bool:
    step = max(min(8, 1 + len(values) // _FEW_ROWS), len(values) // _SAMPLE_ROWS)
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    sample = pa.chunked_array([chunk.take(np.arange(0, len(chunk), step)) for chunk in chunks])
    return len(sample.unique()) > share * len(sample)


def text_contents(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of text or binary values, and the bytes that they point into."""
    _, offsets, data = text.buffers()
    width = np.int64 if text.type in (pa.large_string(), pa.large_binary()) else np.int32
    bounds = np.frombuffer(offsets, width, len(text) + 1, text.offset * width().nbytes)
    return bounds, np.frombuffer(data or b"", np.uint8)


def ranked(keys: Sequence[pa.Array], descending: Sequence[bool], length: int) -> tuple[np.ndarray, int]:
    """Numbers from 0 that compare as the rows' keys do, and a bound above them all. There must be rows."""
    ranks, bound = np.zeros(length, np.int64), 1
    for key, reverse in zip(keys, descending, strict=True):
        own, span = _ranks(comparable(key))
        if bound * span > _LARGEST:
            own, span = _dense(own)
        if bound * span > _LARGEST:
            ranks, bound = _dense(ranks)
        ranks *= span
        ranks += np.subtract(span - 1, own, out=own) if reverse else own
        bound *= span
    return ranks, bound


def sorted_rows(keys: Sequence[pa.Array], descending: Sequence[bool], length: int) -> np.ndarray:
    """The rows in the order of their keys, ties in their own order. There must be rows."""
    ranks, bound = ranked(keys[:1], descending[:1], length)
    if len(keys) < 2:
        return stable_order(ranks, bound)
    order = stable_order(ranks.copy(), bound)
    same_as_next = np.diff(ranks[order]) == 0
    tied = np.flatnonzero(np.append(same_as_next, False) | np.append(False, same_as_next))
    if 2 * len(tied) > length:
        return stable_order(*ranked([pa.array(ranks), *keys[1:]], [False, *descending[1:]], length))
    if len(tied):  # Ranking text is slow, so later keys are ranked only for the rows that need them.
        rows = order[tied]
        further = [pa.array(ranks[rows]), *(key.take(rows) for key in keys[1:])]
        order[tied] = rows[stable_order(*ranked(further, [False, *descending[1:]], len(rows)))]
    return order


def stable_order(ranks: np.ndarray, bound: int) -> np.ndarray:
    """The rows by rank, ties in their order. It overwrites `ranks`."""
    bits = len(ranks).bit_length()
    if bound << bits > _LARGEST:
        ranks, bound = _dense(ranks)
    # Sorting values that carry their own row number is several times as fast as a stable argsort.
    ranks <<= bits
    ranks |= np.arange(len(ranks), dtype=np.uint32)
    ranks.sort()
    ranks &= (1 << bits) - 1
    return ranks


def in_order(key: pa.Array) -> np.ndarray:
    """Integers that compare as one key does."""
    plain = comparable(key)
    if plain.type == pa.int64():
        if not key.null_count:
            return plain.to_numpy()
        if pc.min(plain).as_py() != ~_LARGEST:
            return plain.fill_null(~_LARGEST).to_numpy()
    return _ranks(plain)[0]


def _ranks(key: pa.Array) -> tuple[np.ndarray, int]:
    if key.null_count == len(key):
        return np.zeros(len(key), np.int64), 1
    if _is_text(key):
        ranks, bound = _text_ranks(key)
    else:
        whole = key.cast(pa.int64())
        low, high = (value.as_py() for value in pc.min_max(whole).values())
        values = (whole.fill_null(low) if key.null_count else whole).to_numpy()
        ranks, bound = (values - low, high - low + 1) if high - low < _LARGEST // 2 else _dense(values)
    if key.null_count:
        ranks += 1
        ranks[flags(key.is_null())] = 0
    return ranks, bound + bool(key.null_count)


def _text_ranks(key: pa.Array) -> tuple[np.ndarray, int]:
    if not pa.types.is_dictionary(key.type) and is_mostly_distinct(key):
        return _dense_text_ranks(key), len(key) + 1
    encoded = pc.dictionary_encode(key)
    ranks = _dense_text_ranks(encoded.dictionary)
    return ranks[encoded.indices.fill_null(0).to_numpy()], len(ranks) + 1


def _dense_text_ranks(text: pa.Array) -> np.ndarray:
    """Up to the number of rows; a null's means nothing. Each core ranks the values between two of a sample."""
    count = min(pa.cpu_count(), len(text) // _FEW_ROWS)
    if count < 2:
        return pc.rank(text, tiebreaker="dense").to_numpy().astype(np.int64)
    sample = text.take(np.arange(0, len(text), 1 + len(text) // 1000)).fill_null("").sort()
    bounds = (sample[len(sample) * at // count] for at in range(1, count))
    ranges, ranks = sum(flags(pc.greater_equal(text, bound)) for bound in bounds), np.empty(len(text), np.int64)

    def rank_range(number: int) -> None:
        is_in = ranges == number
        own = pc.rank(text.filter(is_in), tiebreaker="dense").to_numpy().astype(np.int64)
        ranks[is_in] = own + np.count_nonzero(ranges < number)

    with ThreadPoolExecutor(count, "kettle-bridge") as pool:
        list(pool.map(rank_range, range(count)))
    return ranks


def _is_text(key: pa.Array) -> bool:
    return key.type in (pa.string(), pa.large_string()) or pa.types.is_dictionary(key.type)


def _numbers(key: pa.Array) -> np.ndarray:
    if len(key) <= MOST_HASHED_AT_ONCE or not is_mostly_distinct(key):
        return pc.dictionary_encode(key, null_encoding="encode").indices.to_numpy()
    # One hash table of millions of values would be several times their size.
    shares, first_equal = _shares(key), np.empty(len(key), np.int32)
    for share in range(16):
        rows = np.flatnonzero(shares == share)
        numbers = pc.dictionary_encode(key.take(rows), null_encoding="encode").indices.to_numpy()
        is_new = np.diff(np.maximum.accumulate(numbers), prepend=-1) > 0
        first_equal[rows] = rows[is_new][numbers]
    return (np.cumsum(first_equal == np.arange(len(key), dtype=np.int32), dtype=np.int32) - 1)[first_equal]


def _shares(key: pa.Array) -> np.ndarray:
    """A number below 16 for each row, the same for equal values."""
    if _is_text(key):
        offsets, data = text_contents(key)
        shares = np.zeros(len(key), np.uint8)
        for back in (1, 2, 3):
            shares += data.take(offsets[1:] - back, mode="clip") * (np.diff(offsets) >= back) * np.uint8(2 * back - 1)
    else:
        shares = (key.cast(pa.int64()).fill_null(0).to_numpy() % 251).astype(np.uint8)
    return (shares & 15) * flags(key.is_valid())


def _dense(values: np.ndarray) -> tuple[np.ndarray, int]:
    order = np.argsort(values)
    steps = values[order]
    steps[1:] = steps[1:] != steps[:-1]
    steps[0] = 0
    ranks = np.empty_like(steps)
    ranks[order] = np.cumsum(steps, out=steps)
    return ranks, int(steps[-1]) + 1
