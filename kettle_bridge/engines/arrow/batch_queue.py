"""A first-in, first-out queue of batches that spills to disk past the memory limit."""

from collections import deque
from collections.abc import Collection, Iterator

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.engines.arrow.memory import Memory, Spilled, SpillFile
from kettle_bridge.plan.expressions import Column


class BatchQueue:
    def __init__(self, columns: Collection[Column], memory: Memory) -> None:
        self.length = 0  # in rows
        self._columns, self._memory = frozenset(columns), memory
        self._entries: deque[Batch | Spilled] = deque()
        self._size = 0
        self._file: SpillFile | None = None

    @property
    def has_spilled(self) -> bool:
        return self._file is not None

    def add(self, batch: Batch) -> None:
        batch = batch.only(self._columns)
        self.length += batch.length
        if self._entries and self._memory.must_spill(self, self._size + batch.nbytes):
            self._file = self._file or self._memory.spill_file(self._columns)
            self._entries.append(self._file.write(batch))
        else:
            self._size += batch.nbytes
            self._entries.append(batch)

    def take(self, most: int | None = None) -> Batch:
        """The first batch or, given `most`, no more than so many of its rows."""
        batch = self._entries.popleft()
        if isinstance(batch, Spilled):
            assert self._file
            batch = self._file.read(batch)
        else:
            self._size -= batch.nbytes
        if most is not None and most < batch.length:
            rest, batch = batch.slice(most, batch.length), batch.slice(0, most)
            self._entries.appendleft(rest)
            self._size += rest.nbytes
        self.length -= batch.length
        if not self._entries:
            self._memory.release(self)
            if self._file:
                self._file.close()
                self._file = None
        return batch

    def drain(self) -> Iterator[Batch]:
        while self._entries:
            yield self.take()
