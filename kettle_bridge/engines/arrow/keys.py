"""Compares, orders and numbers rows by plain keys."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.batch import Data

_LARGEST = 2**63 - 1
_SAMPLE_ROWS = 65_536
# Where a sample of a text column is more distinct than this, sorting it costs less memory than hashing it first.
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
    numbers = np.zeros(length, np.int32)
    for at, key in enumerate(keys):
        encoded = pc.dictionary_encode(comparable(key), null_encoding="encode")
        if at:
            pairs = numbers.astype(np.int64) * len(encoded.dictionary) + encoded.indices.to_numpy()
            encoded = pc.dictionary_encode(pairs)
        numbers = encoded.indices.to_numpy()
    return numbers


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
    if pa.types.is_string(key.type) or pa.types.is_large_string(key.type):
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
    sample = key.take(np.arange(0, len(key), max(1, len(key) // _SAMPLE_ROWS)))
    if len(sample.unique()) > _MOSTLY_DISTINCT * len(sample):
        ranks = pc.rank(key, tiebreaker="dense").to_numpy().astype(np.int64)
        return ranks, int(ranks.max()) + 1
    encoded = pc.dictionary_encode(key, null_encoding="encode")
    ranks = pc.rank(encoded.dictionary).to_numpy().astype(np.int64)
    return ranks[encoded.indices.to_numpy()], len(ranks) + 1


def _dense(values: np.ndarray) -> tuple[np.ndarray, int]:
    order = np.argsort(values)
    steps = values[order]
    steps[1:] = steps[1:] != steps[:-1]
    steps[0] = 0
    ranks = np.empty_like(steps)
    ranks[order] = np.cumsum(steps, out=steps)
    return ranks, int(steps[-1]) + 1
