"""One file's new content, kept in a hidden file until it can take the old one's place."""

import errno
import os
import shutil
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from kettle_bridge.connectors.files.locations import Location
from kettle_bridge.errors import Origin

PARTIAL_SUFFIX = ".kettle-partial"
# Parallel job entries may append to one file.
_APPENDING = threading.Lock()


def _hidden_name() -> str:
    return f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}"


class StagedFile:
    """With `appends`, `path` holds only what is added, so that what others append meanwhile is kept."""

    def __init__(self, origin: Origin, target: Location, appends: bool) -> None:
        self.origin, self.target = origin, target
        self.writers = 0
        self._real = Path(os.path.realpath(target.local_path)) if target.is_local else None
        # A pipe or a device cannot be replaced, so it gets a copy at the end.
        self._is_device = target.is_local and target.exists() and not os.path.isfile(target.local_path)
        self.appends = appends and not self._is_device
        self._scratch: list[Path] = []
        self._uploaded: str | None = None
        self._joined_with: object = None
        self.path = self._whole = self.new_scratch()

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def new_scratch(self) -> Path:
        """An empty file, on the target's disk where there is one, so that renaming it is atomic."""
        if self._real and not self._is_device:
            path = next(folder for folder in self._real.parents if folder.exists()) / _hidden_name()
        else:
            path = Path(tempfile.gettempdir(), _hidden_name())
        self._scratch.append(path)
        path.touch(0o666 if self._real else 0o600, exist_ok=False)
        return path

    @contextmanager
    def adding(self) -> Iterator[IO[bytes]]:
        """It is open only meanwhile, since a step may write thousands of files at once."""
        self._joined_with = None
        with self.target.reporting("write"):
            if self.path.stat().st_nlink > 1:  # a moved file shares its bytes with the original
                self.path = Path(shutil.copy(self.path, self.new_scratch()))
            with self.path.open("ab") as file:
                yield file

    def clear(self) -> None:
        self.path.unlink()
        self.appends, self.path = False, self.new_scratch()

    def whole(self) -> Path:
        """A file with all of the content."""
        if not self.appends:
            return self.path
        old = self.target.facts()
        if old != self._joined_with:
            if self._whole != self.path:
                self._whole.unlink(missing_ok=True)
            self._whole = self.new_scratch() if old.exists else self.path
            if old.exists:
                with self._whole.open("wb") as joined, self.path.open("rb") as added:
                    with self.target.open() as start, self.target.reporting("write"):
                        shutil.copyfileobj(start, joined, 2**20)
                    shutil.copyfileobj(added, joined, 2**20)
            self._joined_with = old
        return self._whole

    def prepare(self) -> None:
        content = self.whole()
        if self._real:
            if self._real.is_dir():
                raise IsADirectoryError(errno.EISDIR, "it is a folder")
            return
        system, path = self.target.file_system()
        self._uploaded = f"{path.rpartition('/')[0]}/{_hidden_name()}"
        with content.open("rb") as source, system.open_output_stream(self._uploaded, compression=None) as remote:
            shutil.copyfileobj(source, remote, 2**22)

    def commit(self) -> None:
        if self._is_device:
            with self.path.open("rb") as source, open(self.target.local_path, "ab") as device:
                shutil.copyfileobj(source, device)
        elif self._real:
            with _APPENDING:
                content = self.whole()
                if self._real.exists():
                    shutil.copymode(self._real, content)
                    with suppress(OSError, AttributeError):
                        os.chown(content, self._real.stat().st_uid, self._real.stat().st_gid)
                content.replace(self._real)
        else:
            system, path = self.target.file_system()
            if self.target.scheme == "hdfs" and self.target.exists():  # it does not rename over a file
                system.delete_file(path)
            system.move(self._uploaded, path)
            self._uploaded = None

    def discard(self) -> None:
        for path in self._scratch:
            with suppress(OSError):
                path.unlink()
        if self._uploaded:
            with suppress(Exception):
                self.target.file_system()[0].delete_file(self._uploaded)
