"""Synchronize After Merge: each row says whether it is an insert, an update or a delete."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.database_writes.changes import DELETE, INSERT, NOTHING, UPDATE, Change, ChangeRun
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Session
from kettle_bridge.values.sort_keys import hash_of

_NAMES = {INSERT: "insert", UPDATE: "update", DELETE: "delete"}


@dataclass(frozen=True, kw_only=True)
class Synchronize(Change):
    """With `jdbc_batch`, its first result is a number by which a stable sort puts the rows in PDI's order."""

    operation_argument: int
    orders: tuple[str | None, str | None, str | None]  # the texts that ask for an insert, an update and a delete

    def start(self, session: Session) -> "SynchronizeRun":
        return SynchronizeRun(self, session)


class SynchronizeRun(ChangeRun):
    program: Synchronize
    stream_decides = True

    def __init__(self, program: Synchronize, session: Session) -> None:
        super().__init__(program, session)
        self._counters: Counter[tuple[str, int]] = Counter()
        self._commits = 0
        self._holds_rows = False

    def operations(self, length: int) -> np.ndarray:
        flags = self.values[self.program.operation_argument]
        if flags.array.null_count:
            raise RowError(f"field '{flags.holder.name}' is null in a row, so it names no operation. Filter it out.")
        asked = np.full(length, NOTHING)
        for operation in (DELETE, UPDATE, INSERT):
            if (order := self.program.orders[operation]) is not None:
                asked[pc.equal(flags.array, order).to_numpy(zero_copy_only=False)] = operation
        return asked

    def write(self, length: int) -> list[pa.Array]:
        self._places = np.zeros(length, np.int64)
        super().write(length)
        return [pa.array(self._places)] if self.program.jdbc_batch else []

    def write_row(self, row: int) -> None:
        super().write_row(row)
        if self.program.jdbc_batch:
            self._count_towards_commit(row)

    def last_batches(self) -> list[tuple[str, int]]:
        """In the order of a small Java Hashtable, whose last entry comes first within a bucket."""
        return sorted(self.held, key=lambda key: (-(hash_of(key[0] + _NAMES[key[1]]) % 2**31 % 11), -key[1]))

    def _count_towards_commit(self, row: int) -> None:
        """PDI passes on a skipped row at once, and the others at its next commit."""
        operation = min(int(self.done[row]), NOTHING)
        key, is_written = (self.table, operation), operation != NOTHING
        self._holds_rows |= is_written
        self._places[row] = 2 * self._commits + 1
        if self._holds_rows:
            self._counters[key] += 1
            if self._counters[key] > self.program.jdbc_batch:
                self.send(key)
                self._counters[key], self._holds_rows = 0, False
                self._commits += 1
        if not is_written:
            self._places[row] = 2 * self._commits
