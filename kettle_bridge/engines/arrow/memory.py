"""A run's memory limit, shared among the operators that hold rows back, and the files that they spill to."""

import os
import sys
import tempfile
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa

from kettle_bridge.engines.arrow.batch import Batch
from kettle_bridge.errors import RowError
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.session import Participant, Session

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def default_limit() -> int:
    """A third of the memory of the machine or, if that is less, of the container."""
    if sys.platform == "win32":
        import psutil

        return psutil.virtual_memory().total // 3
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            sizes.append(int(Path(path).read_text()))
    return min(sizes) // 3


class Memory(Participant):
    def __init__(self, limit: int | None = None) -> None:
        # Sorting or grouping rows takes up to three times their size on top, and the interpreter needs room too.
        self.budget = (limit or default_limit()) // 6
        self._held: dict[object, int] = {}
        self._files: list[SpillFile] = []

    @classmethod
    def of(cls, session: Session, limit: int | None = None) -> "Memory":
        return session.shared("memory", lambda: cls(limit))

    def must_spill(self, holder: object, size: int) -> bool:
        """Notes that `holder` now has this many bytes. Those who hold little are left in peace."""
        self._held[holder] = size
        return size > self.budget // 8 and sum(self._held.values()) > self.budget

    def release(self, holder: object) -> None:
        self._held.pop(holder, None)

    def spill_file(self, columns: Collection[Column]) -> "SpillFile":
        self._files = [*(file for file in self._files if not file.closed), SpillFile(columns)]
        return self._files[-1]

    def close(self) -> None:
        for file in self._files:
            file.close()


class Spilled(NamedTuple):
    """Where a batch is in its file."""

    offset: int
    size: int
    length: int


class SpillFile:
    """Batches in a temporary file without a name, so that no one else can read it and it cannot outlive the process."""

    def __init__(self, columns: Collection[Column]) -> None:
        self._columns = list(columns)
        self._file: IO[bytes] | None = None
        self.closed = False

    def write(self, batch: Batch) -> Spilled:
        rows = pa.record_batch([batch[column] for column in self._columns], [""] * len(self._columns))
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="kettle-bridge-")  # noqa: SIM115
            offset = self._file.seek(0, os.SEEK_END)
            with pa.ipc.new_stream(self._file, rows.schema) as writer:
                writer.write_batch(rows)
            self._file.flush()
        except OSError as error:
            raise RowError(
                f"its rows exceed the memory limit, and cannot be written to {tempfile.gettempdir()}: {error}. "
                "Set TMPDIR to a folder with more room, or raise memory_limit."
            ) from None
        return Spilled(offset, self._file.tell() - offset, batch.length)

    def read(self, place: Spilled) -> Batch:
        assert self._file
        self._file.seek(place.offset)
        rows = pa.ipc.open_stream(self._file.read(place.size)).read_next_batch()
        return Batch(dict(zip(self._columns, rows.columns, strict=True)), place.length)

    def close(self) -> None:
        self.closed = True
        if self._file:
            with suppress(OSError):  # a full disk, on flushing what nobody will read
                self._file.close()
