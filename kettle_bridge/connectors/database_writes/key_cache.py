"""The cache of the dimension steps, with PDI's own choice of what to drop.

An entry can be out of step with the table, as after a value was rounded or a row came out of date order.
So which entries are there decides which versions get written.
"""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.database_writes.values import Values
from kettle_bridge.values.sort_keys import hash_of
from kettle_bridge.values.types import DATE, INTEGER, STRING, TIMESTAMP

CacheKey = tuple[Any, ...]  # Java's hash code, then the values
_FIRST = itemgetter(0)


class KeyCache:
    """Each entry begins with its technical key. Call `shrink` when there are more than `limit`."""

    def __init__(self, size: int, in_hash_map: bool) -> None:
        """A size of 0 has no limit. PDI keeps the entries in Java's own hash map, or else in that of Commons."""
        self.entries: dict[CacheKey, Sequence[Any]] = {}
        self.limit = size + size // 10 if size > 0 else 2**62
        self._in_hash_map, self._is_grown = in_hash_map, False
        self._buckets = 1 << (max(1, int(size * 1.5) if in_hash_map else size) - 1).bit_length()

    def add_new(self, keys: Sequence[CacheKey], entries: Sequence[Sequence[Any]]) -> None:
        """One after another. None of the keys may be in the cache."""
        done = 0
        while done < len(keys):
            end = done + self.limit + 1 - len(self.entries)
            self.entries.update(zip(keys[done:end], entries[done:end], strict=False))
            if len(self.entries) > self.limit:
                self.shrink()
            done = end

    def shrink(self) -> None:
        """Take every fifth part's first key in the map's order, and drop all up to the second lowest of those."""
        if not self._is_grown:
            self._grow()
        count = len(self.entries)
        hashes = np.fromiter(map(_FIRST, self.entries), np.int64, count)
        keys = np.fromiter(map(_FIRST, self.entries.values()), np.int64, count)
        spread = hashes ^ (hashes >> 16) if self._in_hash_map else hashes
        order = np.argsort((spread & (self._buckets - 1)).astype(np.min_scalar_type(self._buckets)), kind="stable")
        samples = np.sort(keys[(order if self._in_hash_map else order[::-1])[:: max(1, count // 5)]])
        listed = list(self.entries)
        for at in np.flatnonzero(keys <= samples[:2][-1]).tolist():
            del self.entries[listed[at]]

    def _grow(self) -> None:
        """The map has doubled its buckets on the way here. That of Commons turns each one's order around then."""
        items = list(self.entries.items())
        while (threshold := max(1, self._buckets * 3 // 4)) + self._in_hash_map <= len(items):
            self._buckets *= 2
            if not self._in_hash_map:
                items[:threshold] = items[:threshold][::-1]
        self.entries.clear()
        self.entries.update(items)
        self._is_grown = True


def cache_keys(columns: Sequence[Values], compared: Sequence[Sequence[Any]] = ()) -> list[CacheKey]:
    codes = np.ones(len(columns[0]), np.uint32)
    for values in columns:
        codes = codes * np.uint32(31) + hash_codes(values)
    return list(zip(codes.tolist(), *(compared or [values.listed for values in columns]), strict=True))


def hash_codes(values: Values) -> np.ndarray:
    """Java's, without a sign; 0 for null."""
    array, kind = values.array, values.holder.type
    if kind in (INTEGER, DATE, TIMESTAMP):
        numbers = array.view(pa.int64()).fill_null(0).to_numpy() // (1000 if kind is TIMESTAMP else 1)
        return (numbers ^ (numbers >> 32)).astype(np.uint32)
    if kind is STRING and pc.all(pc.string_is_ascii(array)).as_py():
        return _ascii_hash_codes(array.fill_null(""))
    return np.array([0 if value is None else hash_of(value) for value in values.listed], np.uint32)


def _ascii_hash_codes(texts: pa.Array) -> np.ndarray:
    lengths = pc.binary_length(texts).to_numpy()
    ends = np.cumsum(lengths)
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")[0]
    characters = np.frombuffer(joined.as_buffer(), np.uint8)
    powers = np.cumprod(np.r_[1, np.full(lengths.max(), 31)].astype(np.uint32), dtype=np.uint32)
    terms = characters * powers[np.repeat(ends - 1, lengths) - np.arange(len(characters))]
    sums = np.cumsum(np.r_[np.uint32(0), terms], dtype=np.uint32)
    return sums[ends] - sums[ends - lengths]
