"""The order in which Kettle merges several streams. It is defined even where they are not sorted."""

from collections.abc import Sequence


def merge_places(ranks: Sequence[int], starts: Sequence[int]) -> list[int]:
    """Each row's place in the merge, given the first row of each stream.

    The next row of every stream waits in a sorted list. Among equals, it goes wherever a binary search first hits one.
    """
    waiting = sorted(starts, key=ranks.__getitem__)
    ends = {*starts, len(ranks)}
    places = [0] * len(ranks)
    for place in range(len(ranks)):
        row = waiting.pop(0)
        places[row] = place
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
    return places
