"""A private file that Python and the JVM both hold open, through which they pass one batch at a time.

It stays in the page cache. Sent through py4j, as lines of Base64, the same batches cost a quarter of a run's time.
"""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


class BatchFile:
    def __init__(self, folder: Path) -> None:
        descriptor, self.path = tempfile.mkstemp(dir=folder)
        self._file = os.fdopen(descriptor, "r+b", buffering=0)

    def hide(self) -> None:
        """Once both ends have the file open it needs no name, so no rows are left behind however they end."""
        with suppress(OSError):  # Windows keeps the name until the JVM's folder is removed.
            os.unlink(self.path)

    def write(self, batch: bytes) -> int:
        self._file.seek(0)
        rest = memoryview(batch)
        while rest:
            rest = rest[self._file.write(rest) :]
        return len(batch)

    def read(self, size: int) -> bytes:
        self._file.seek(0)
        return self._file.read(size)

    def close(self) -> None:
        self._file.close()
