"""How a step names its output files, and opens them, compressed or not."""

import time
import zipfile
import zlib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

from kettle_bridge.connectors.files.locations import FileError, Location, locate
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.errors import Origin
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.plan.session import Session

_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # Java's: no name and no time


@dataclass(frozen=True, repr=False)
class FileOutput:
    """A name is the base, the date and time, the suffix, the file's number and the extension."""

    origin: Origin
    base: str  # may hold a password
    stamp: DateFormat | None = None
    suffix: str = ""
    numbering: str = ""  # a template for `str.format`, where the rows are split over several files
    first_number: int = 0
    extension: str = ""  # with its dot
    compression: str | None = None  # zip or gzip
    appends: bool = False
    makes_folder: bool = False
    result_comment: str | None = None  # None: the file is not added to the result

    def location(self, started: int, number: int = 0, base: str | None = None) -> Location:
        stem = (self.base if base is None else base) + (self.stamp.format(started) if self.stamp else "")
        ending = {"zip": ".zip", "gzip": self.extension + ".gz"}.get(self.compression or "", self.extension)
        return locate(stem + self.suffix + self.numbering.format(number + self.first_number) + ending)

    def open(self, session: Session, location: Location) -> "OutputFile":
        return OutputFile(self, session, location)


def now() -> int:
    return time.time_ns() // 10**6


class OutputFile:
    def __init__(self, output: FileOutput, session: Session, location: Location) -> None:
        self.output, self.location = output, location
        files = staged_files(session)
        self.existed = files.facts(location).exists
        if output.appends and output.compression == "zip" and self.existed:
            raise FileError(f"cannot append to the zip file '{location}'. Use gzip, or switch appending off.")
        if output.makes_folder and location.parent:
            files.make_folder(output.origin, location.parent)
        self._writer = files.open(output.origin, location, output.appends)
        if output.result_comment is not None:
            session.add_result_file(output.origin, location.uri, output.result_comment)
        self._size = self._checksum = 0
        if output.compression == "gzip":
            self._deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
            self._writer.write(_GZIP_HEADER)

    def write(self, data: bytes | memoryview) -> None:
        if self.output.compression == "gzip":
            self._size, self._checksum = self._size + len(data), zlib.crc32(data, self._checksum)
            data = self._deflater.compress(data)
        self._writer.write(data)

    def stream(self) -> AbstractContextManager[IO[bytes]]:
        """For a library that writes an uncompressed file by itself."""
        return self._writer.stream()

    def close(self) -> None:
        if self.output.compression == "gzip":
            trailer = self._checksum.to_bytes(4, "little") + (self._size % 2**32).to_bytes(4, "little")
            self._writer.write(self._deflater.flush() + trailer)
        elif self.output.compression == "zip":
            self._zip()
        self._writer.close()

    def _zip(self) -> None:
        """Only now is the size known, which decides the zip file's format."""
        staged = self._writer.file
        with self.location.reporting("write"):
            plain, staged.path, staged.appends = staged.path, staged.new_scratch(), False
            with zipfile.ZipFile(staged.path, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.write(plain, self.location.name.removesuffix(".zip") + self.output.extension)
                archive.infolist()[0].comment = b"Compressed by Kettle"
            plain.unlink()
