"""All that a run writes, copies and deletes in file systems. None of it shows until the run commits."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from kettle_bridge.connectors.files.facts import MISSING, FileFacts
from kettle_bridge.connectors.files.locations import FileError, Location, locate
from kettle_bridge.connectors.files.staged_file import StagedFile
from kettle_bridge.errors import Origin, UnsupportedError
from kettle_bridge.plan.session import Participant, Session


def staged_files(session: Session) -> "StagedFiles":
    return session.shared(StagedFiles, StagedFiles)


def content_at(session: Session, path: str) -> bytes:
    """A file's bytes as this run sees them. In `path`, `%` starts no escape."""
    return staged_files(session).readable(locate(path.replace("%", "%25"))).read_bytes()


class StagedWriter:
    """One step's hold on a staged file, as a file that Kettle has opened."""

    def __init__(self, file: StagedFile, appends: bool) -> None:
        self.file = file
        self._position = None if appends else 0
        file.writers += 1

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        if self._position not in (None, self.file.size):
            raise UnsupportedError(
                f"another step writes '{self.file.target}' too, so that Kettle's would overwrite each other. "
                "Give each its own file, or let both append",
                "two steps that write one file",
            )
        with self.file.adding() as stream:
            yield stream
        if self._position is not None:
            self._position = self.file.size

    def write(self, data: bytes | memoryview) -> None:
        if len(data):
            with self.stream() as stream:
                stream.write(data)

    def close(self) -> None:
        self.file.writers -= 1


class StagedFiles(Participant):
    """Also the view that the run's own steps have of those files."""

    commit_order = 10

    def __init__(self) -> None:
        self._files: dict[Location, StagedFile] = {}
        self._deleted: dict[Location, Origin] = {}
        self._folders: dict[Location, Origin] = {}  # to be made, each after its parent
        self._made: list[Location] = []

    def facts(self, location: Location) -> FileFacts:
        if location.archive:
            return self.readable(location).facts()
        if staged := self._files.get(_real(location)):
            old = location.facts().size if staged.appends else 0
            return FileFacts("file", old + staged.size, staged.path.stat().st_mtime_ns // 10**6)
        if _real(location) in self._folders:
            return FileFacts("folder")
        return MISSING if _entry(location) in self._deleted else location.facts()

    def children(self, folder: Location) -> list[Location]:
        """What a folder holds, by name."""
        if folder.archive or not (self._files or self._deleted or self._folders):
            return self.readable(folder).children()
        real = _real(folder)
        names = set() if real in self._folders else {child.name for child in folder.children()}
        names -= {each.name for each in self._deleted if each.parent == real}
        names |= {each.name for each in (*self._files, *self._folders) if each.parent == real}
        return [folder.child(name) for name in sorted(names)]

    def readable(self, location: Location) -> Location:
        """Where to read what this run has left at `location`."""
        if location.archive:
            return replace(location, archive=self.readable(location.archive))
        staged = self._files.get(_real(location)) if self._files else None
        if staged is None:
            if self._deleted and _entry(location) in self._deleted:
                raise location.missing()
            return location
        if staged.writers and (staged.size or not staged.appends):
            raise UnsupportedError(
                f"step '{staged.origin.step}' is still writing '{location}', so what Kettle reads there depends on "
                "timing. Wait for it with Block Until Steps Finish, or use two files",
                "reading a file that is being written",
            )
        with location.reporting("read"):
            return locate(str(staged.whole()).replace("%", "%25"))

    def open(self, origin: Origin, location: Location, append: bool = False) -> StagedWriter:
        """The folder must exist, or have been staged."""
        real = _real(location)
        with location.reporting("write"):
            if real not in self._files:
                self._check_writable(location)
                was_deleted = self._deleted.pop(real, None) is not None
                self._files[real] = StagedFile(origin, location, append and not was_deleted)
            elif not append:
                self._files[real].clear()
        return StagedWriter(self._files[real], append)

    def make_folder(self, origin: Origin, folder: Location) -> None:
        facts = self.facts(folder)
        if facts.is_file:
            raise FileError(f"cannot make the folder '{folder}': it is a file.")
        if not facts.exists and folder.parent and not folder.scheme.startswith("s3"):
            self.make_folder(origin, folder.parent)
            self._folders[_real(folder)] = origin

    def copy(self, origin: Origin, source: Location, target: Location, moves: bool = False) -> None:
        content = self.readable(source)
        if _real(source) == _real(target):
            raise UnsupportedError(f"copying or moving '{source}' onto itself is not supported", "copy onto itself")
        writer = self.open(origin, target)
        if not (moves and content.is_local and _linked(content, writer.file.path)):
            with content.open() as old, writer.stream() as new:
                shutil.copyfileobj(old, new, 2**20)
        writer.close()
        if moves:
            self.delete(origin, source)

    def delete(self, origin: Origin, location: Location) -> None:
        self.readable(location)
        location.file_system()
        if location.is_local and location.exists() and not os.access(os.path.dirname(location.local_path), os.W_OK):
            raise FileError(f"cannot delete '{location}': its folder may not be changed.")
        if staged := self._files.pop(_entry(location), None):
            staged.discard()
        self._deleted[_entry(location)] = origin

    def prepare(self) -> None:
        for folder, origin in self._folders.items():
            with _blaming(origin, folder, "make"):
                system, path = folder.file_system()
                system.create_dir(path)
                self._made.append(folder)
        for staged in self._files.values():
            with _blaming(staged.origin, staged.target, "write"):
                staged.prepare()

    def commit(self) -> None:
        self._made.clear()
        for staged in self._files.values():
            with _blaming(staged.origin, staged.target, "write"):
                staged.commit()
        for location, origin in self._deleted.items():
            with _blaming(origin, location, "delete"):
                if location.is_local:
                    Path(location.local_path).unlink(missing_ok=True)
                elif location.exists():
                    system, path = location.file_system()
                    system.delete_file(path)

    def close(self) -> None:
        for staged in self._files.values():
            staged.discard()
        for folder in reversed(self._made):
            with suppress(OSError, FileError):
                if not folder.children():
                    system, path = folder.file_system()
                    system.delete_dir(path)

    def _check_writable(self, location: Location) -> None:
        location.file_system()
        facts, folder = self.facts(location), location.parent
        if facts.is_folder or folder is None:
            raise FileError(f"cannot write '{location}': it is a folder. Name a file.")
        if not facts.writable:
            raise FileError(f"cannot write '{location}': it is read-only.")
        if not location.scheme.startswith("s3") and not self.facts(folder).is_folder:
            raise FileError(f"cannot write '{location}': {folder.missing('folder')} Or let the step create it.")


def _real(location: Location) -> Location:
    """One key for all names of a file."""
    if location.is_local and not location.host:
        return replace(location, path=os.path.realpath(location.path))
    return replace(location, login="", scheme="s3" if location.scheme.startswith("s3") else location.scheme)


def _entry(location: Location) -> Location:
    """As `_real`, but a link stands for itself."""
    return _real(location.parent).child(location.name) if location.is_local and location.parent else location


def _linked(source: Location, scratch: Path) -> bool:
    """Stage a move without copying, which also keeps the file's time."""
    try:
        os.link(source.local_path, spare := scratch.with_name(".link" + scratch.name))
    except OSError:
        return False
    spare.replace(scratch)
    return True


@contextmanager
def _blaming(origin: Origin, location: Location, action: str) -> Iterator[None]:
    try:
        with location.reporting(action):
            yield
    except FileError as error:
        raise origin.error(str(error)) from None
