"""The order in which Kettle merges several streams. It is defined even where they are not sorted."""

from collections.abc import Collection, Iterator, Sequence


def merge_places(ranks: Sequence[int], starts: Sequence[int]) -> list[int]:
    """Each row's place in the merge, given the first row of each stream."""
    places = [0] * len(ranks)
    for place, row in enumerate(merge(ranks, sorted(starts, key=ranks.__getitem__), {*starts, len(ranks)})):
        places[row] = place
    return places


def merge(
    ranks: Sequence[int], waiting: list[int], ends: Collection[int], unread: Collection[int] = ()
) -> Iterator[int]:
    """The rows in their order, until the next would be a stream's last before the `unread` ones.

    The next row of every stream is `waiting` in a sorted list, which this updates. Among equals, it goes wherever a
    binary search first hits one.
    """
    while waiting and waiting[0] + 1 not in unread:
        row = waiting.pop(0)
        yield row
        if row + 1 in ends:
            continue
        rank, low, high = ranks[row + 1], 0, len(waiting) - 1
        while low <= high:
            middle = (low + high) // 2
            other = ranks[waiting[middle]]
            if other == rank:
                low = middle
                break
            low, high = (middle + 1, high) if other < rank else (low, middle - 1)
        waiting.insert(low, row + 1)
