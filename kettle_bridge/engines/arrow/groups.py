"""Finds the groups among some rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.engines.arrow.keys import numbered, run_starts, same, stable_order
from kettle_bridge.plan.expressions import Column


@dataclass(frozen=True)
class Groups:
    of_row: np.ndarray  # from 0, in order of first appearance
    count: int
    adjacent: bool

    @classmethod
    def by(cls, keys: Sequence[pa.Array], length: int, adjacent: bool) -> "Groups":
        adjacent = adjacent or not keys
        of_row = np.cumsum(run_starts(keys, length)) - 1 if adjacent else numbered(keys, length).astype(np.int64)
        return cls(of_row, int(of_row.max(initial=-1)) + 1, adjacent)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.of_row, minlength=self.count)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each group starts in `order`."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def order(self) -> np.ndarray:
        """The rows, group after group."""
        return np.arange(len(self.of_row)) if self.adjacent else stable_order(self.of_row.copy(), self.count)

    def together(self, values: pa.Array) -> pa.Array:
        """The values, group after group."""
        return values if self.adjacent else values.take(self.order)

    def first_rows(self, among: np.ndarray | None = None) -> np.ndarray:
        """Each group's first row among the flagged ones; -1 where it has none."""
        if among is None and self.adjacent:
            return np.where(self.sizes > 0, self.starts, -1)
        return self._latest(self._rows(among)[::-1].copy())

    def last_rows(self, among: np.ndarray | None = None) -> np.ndarray:
        if among is None and self.adjacent:
            return self.starts + self.sizes - 1
        return self._latest(self._rows(among))

    def _rows(self, among: np.ndarray | None) -> np.ndarray:
        return np.arange(len(self.of_row)) if among is None else np.flatnonzero(among)

    def _latest(self, rows: np.ndarray) -> np.ndarray:
        found = np.full(self.count, -1)
        found[self.of_row[rows]] = rows
        return found


class GroupEnds:
    """Follows adjacent groups from batch to batch."""

    def __init__(self, keys: Sequence[Column]) -> None:
        self.keys = keys
        self.previous: list[pa.Array] | None = None

    def last_start(self, batch: Batch) -> int | None:
        """The row where the batch's last group starts, if that is within it."""
        keys = [batch[key] for key in self.keys]
        starts = run_starts(keys, batch.length)
        if self.previous is not None:
            starts[0] = not all(same(key[:1], last).true_count for key, last in zip(keys, self.previous, strict=True))
        self.previous = [key[-1:] for key in keys]
        return batch.length - 1 - int(starts[::-1].argmax()) if starts.any() else None
