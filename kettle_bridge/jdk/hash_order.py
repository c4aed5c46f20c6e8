"""The order in which Java's hash maps give their keys."""

from collections.abc import Iterable

from kettle_bridge.errors import UnsupportedError

_TREE_SIZE = 8


def _spread(key: str | None) -> int:
    code = 0
    for unit in memoryview((key or "").encode("utf-16", "surrogatepass")).cast("H")[1:]:
        code = (31 * code + unit) % 2**32
    return code ^ (code >> 16)


def hash_map_order(keys: Iterable[str]) -> list[str]:
    """Of a `HashMap` into which the keys were put one after another."""
    distinct, size = list(dict.fromkeys(keys)), 16
    while len(distinct) > size * 3 // 4:
        size *= 2
    buckets = {key: _spread(key) % size for key in distinct}
    ordered = sorted(distinct, key=buckets.__getitem__)
    if any(buckets[key] == buckets[later] for key, later in zip(ordered, ordered[_TREE_SIZE:], strict=False)):
        raise UnsupportedError("the order of so many names with the same hash code is not supported", "hash order")
    return ordered


def properties_order(keys: Iterable[str], exactly: bool = False) -> list[str]:
    """Of the `Properties` of Java 9 to 17. Each growth of their table reverses part of every bucket.

    Java makes a tree of a very long bucket. With `exactly` that is refused; otherwise those keys are in another order.
    """
    table: list[list[tuple[int, str]]] = [[] for _ in range(16)]
    for count, key in enumerate(dict.fromkeys(keys), 1):
        code = _spread(key)
        table[code % len(table)].append((code, key))
        if exactly and len(table[code % len(table)]) > _TREE_SIZE:
            raise UnsupportedError("the order of so many keys with like hash codes is not supported", "property order")
        if count >= len(table) * 3 // 4:
            halves = [_split(bucket, len(table)) for bucket in table]
            table = [half[side] for side in (0, 1) for half in halves]
    return [key for bucket in table for _, key in bucket]


def _split(bucket: list[tuple[int, str]], bit: int) -> list[list[tuple[int, str]]]:
    start = len(bucket)
    while start and bucket[start - 1][0] & bit == bucket[-1][0] & bit:
        start -= 1
    moved = bucket[:start][::-1] + bucket[start:]
    return [[entry for entry in moved if entry[0] & bit == side] for side in (0, bit)]
