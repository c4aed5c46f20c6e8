"""Reads zip and gzip files, and refuses those that are made to exhaust the machine."""

import calendar
import gzip
import io
import posixpath
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import IO, Any

from kettle_bridge.connectors.files.facts import FileFacts

# Past both of these an archive is taken for a bomb. Real data seldom shrinks even 50 times.
MAX_RATIO = 400
FREE_BYTES = 64 * 2**20
DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_BYTES, MAX_RATIO * packed):
        raise OSError(
            f"it unpacks to more than {MAX_RATIO} times its size, as a zip bomb does. If it is sound, unpack it first"
        )


def checked_zip(file: IO[bytes]) -> zipfile.ZipFile:
    """The sizes that a zip file states can be trusted, since `zipfile` reads no further."""
    size = file.seek(0, io.SEEK_END)
    archive = zipfile.ZipFile(file)
    check_expansion(size, sum(member.file_size for member in archive.infolist()))
    return archive


@contextmanager
def zip_member(file: IO[bytes], member: str | zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    try:
        opened = checked_zip(file).open(member)
    except (RuntimeError, NotImplementedError):
        raise OSError("it is encrypted, or packed by an unknown method") from None
    with opened:
        yield opened


class ZipIndex:
    """A zip file's entries as a tree of paths."""

    def __init__(self, file: IO[bytes]) -> None:
        folder = FileFacts("folder", writable=False)
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.facts = {"/": folder}
        self.children: dict[str, list[str]] = defaultdict(list)
        for member in checked_zip(file).infolist():
            path = above = posixpath.normpath("/" + member.filename.replace("\\", "/").lstrip("/"))
            while above not in self.facts:
                self.facts[above] = folder
                above, name = posixpath.split(above)
                self.children[above].append(name)
            self.facts[path] = _dated(folder, member)
            if not member.is_dir():
                self.members[path] = member
                self.facts[path] = replace(self.facts[path], kind="file", size=member.file_size)


def _dated(facts: FileFacts, member: zipfile.ZipInfo) -> FileFacts:
    extra = member.extra
    while len(extra) >= 9:
        if extra[:2] == b"UT" and extra[4] & 1:  # the exact time, which Java prefers
            return replace(facts, modified=int.from_bytes(extra[5:9], "little", signed=True) * 1000)
        extra = extra[4 + int.from_bytes(extra[2:4], "little") :]
    try:
        local = int(datetime(*member.date_time).timestamp())
    except ValueError:
        return facts
    return replace(facts, modified=local * 1000, on_clock=calendar.timegm(member.date_time) * 1000)


_last_index: dict[Hashable, ZipIndex] = {}


def zip_index(opener: Callable[[], AbstractContextManager[IO[bytes]]], *version: Hashable) -> ZipIndex:
    """The last one is kept, so that listing an archive does not read its directory again for each entry."""
    index = _last_index.get(version)
    if index is None:
        with opener() as file:
            index = ZipIndex(file)
        _last_index.clear()
        _last_index[version] = index
    return index


def gzip_facts(outer: FileFacts, path: str) -> FileFacts:
    """PDI sees a gzip file as a folder in which any name is its content."""
    return FileFacts("folder" if path == "/" else "file", -1, outer.modified)


class _Gunzipped(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._packed, self._unpacked = file, gzip.GzipFile(fileobj=file, mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(memoryview(buffer)[: 2**22])
        if not self._packed.tell():
            raise EOFError("it is empty")
        check_expansion(self._packed.tell(), self._unpacked.tell())
        return count


def gunzipped(file: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Gunzipped(file))
