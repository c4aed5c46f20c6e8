"""Depth-first and breadth-first search, without recursion and safe on graphs with cycles."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def depth_first(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    """All that can be reached, each after its neighbours unless a loop leads back to it."""
    finished: list[T] = []
    seen: set[T] = set()
    path: list[T] = []
    pending = [iter(starts)]
    while pending:
        for each in pending[-1]:
            if each not in seen:
                seen.add(each)
                path.append(each)
                pending.append(iter(neighbours(each)))
                break
        else:
            pending.pop()
            if path:
                finished.append(path.pop())
    return finished


def breadth_first(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> dict[T, T | None]:
    """All that can be reached, nearest first, each with the one that it was reached from."""
    reached: dict[T, T | None] = dict.fromkeys(starts)
    pending = deque(reached)
    while pending:
        current = pending.popleft()
        for neighbour in neighbours(current):
            if neighbour not in reached:
                reached[neighbour] = current
                pending.append(neighbour)
    return reached
