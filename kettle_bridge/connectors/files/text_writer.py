"""Writes lines that the plan has formatted, for Text File Output and XML Output."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.files.locations import FileError, Location
from kettle_bridge.connectors.files.output import FileOutput, OutputFile, now
from kettle_bridge.documents.variables import substitute
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class TextLayout:
    """All of a file's bytes but for its lines' text. It needs no session, so a Spark executor can use it."""

    codec: str
    header: bytes = b""  # before the first row of a new file
    footer: bytes = b""  # after the last row, if there is one
    ending: bytes = b""  # at the very end of the last file, even without rows
    opening: bytes = b""  # around every file, even without rows
    closing: bytes = b""

    def encode(self, lines: pa.Array) -> bytes | memoryview:
        """The lines have their line ends, and none is null."""
        if not len(lines):
            return b""
        _, offsets, data = lines.buffers()
        width = np.dtype(np.int64 if pa.types.is_large_string(lines.type) else np.int32)
        bounds = np.frombuffer(offsets, width, len(lines) + 1, lines.offset * width.itemsize)
        text = memoryview(data or b"")[bounds[0] : bounds[-1]]
        return text if self.codec == "utf-8" else str(text, "utf-8").encode(self.codec, "replace")


@dataclass(frozen=True)
class TextFileWriter:
    """The program of a `Write`. Its arguments are the line and, with `name_variables`, the file's base name."""

    output: FileOutput
    layout: TextLayout
    opens_at_start: bool = True
    split_every: int = 0  # in lines of all files together, headers and footers included
    header_when_appending: bool = True  # to a file that does not exist yet
    name_variables: Mapping[str, str] | None = field(default=None, repr=False)
    row_by_row: bool = False
    needs: tuple[str, ...] = ()

    def start(self, session: Session) -> "_Run":
        return _Run(self, session)


class _Run:
    def __init__(self, writer: TextFileWriter, session: Session) -> None:
        self.writer, self.layout, self.session = writer, writer.layout, session
        self.counts = session.lines_of(writer.output.origin)
        self.started, self.lines, self.number = now(), 0, 0
        self.has_rows = False
        self.files: dict[Location, OutputFile] = {}
        self.current: OutputFile | None = None
        if writer.opens_at_start and writer.name_variables is None:
            self._open(self._location())

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        if self.writer.name_variables is None:
            self._write_splitting(arguments[0])
        else:
            self._write_by_name(*arguments)
        self.has_rows = True
        yield pa.array(np.arange(length)), ()

    def finish(self) -> None:
        if self.current is None and self.layout.ending and self.writer.name_variables is None:
            self._open(self._location())
        if self.has_rows:
            self._write_extra(self.layout.footer)
        if self.current:
            self._write_extra(self.layout.ending)
        self._close_all()

    def _write_splitting(self, lines: pa.Array) -> None:
        if self.current is None:
            self._open_with_header(self._location())
        elif not self.has_rows and not self.writer.output.appends:
            self._write_extra(self.layout.header)
        every, shift = self.writer.split_every, bool(self.layout.footer)
        while len(lines):
            if every > 0 and self.lines and (self.lines + shift) % every == 0:
                self._write_extra(self.layout.footer)
                self._close_all()
                self.number += 1
                self._open_with_header(self._location())
            count = 1 + -(self.lines + 1 + shift) % every if every > 0 else len(lines)
            self._write(lines[:count])
            lines = lines[count:]

    def _write_by_name(self, lines: pa.Array, names: pa.Array) -> None:
        if names.null_count:
            raise FileError("the field that names the file is null.")
        coded = names.dictionary_encode()
        places = [self._location(name) for name in coded.dictionary.to_pylist()]
        codes = {place: code for code, place in enumerate(dict.fromkeys(places))}
        targets = np.array([codes[place] for place in places])[coded.indices.to_numpy()]
        if self.writer.split_every > 0:
            self._refuse_return_to_a_file(list(codes), targets)
        grouped, start = lines.take(np.argsort(targets, kind="stable")), 0
        for place, count in zip(codes, np.bincount(targets).tolist(), strict=True):
            if place in self.files:
                self.current = self.files[place]
            else:
                self._open_with_header(place)
            self._write(grouped[start : start + count])
            start += count
        self.current = self.files[list(codes)[targets[-1]]]

    def _refuse_return_to_a_file(self, places: list[Location], targets: np.ndarray) -> None:
        fresh = places[bool(self.current and self.current.location == places[0]) :]
        if (np.diff(targets) < 0).any() or any(place in self.files for place in fresh):
            raise UnsupportedError(
                "rows return to an earlier file, which Kettle overwrites when it also splits; sort them by file name",
                "split files named by a field",
            )

    def _location(self, name: str | None = None) -> Location:
        if name is not None and re.search(r"\$|%%", name):
            name = substitute(name, self.writer.name_variables or {})
        return self.writer.output.location(self.started, self.number, name)

    def _open(self, location: Location) -> OutputFile:
        self.current = self.files[location] = self.writer.output.open(self.session, location)
        self.current.write(self.layout.opening)
        return self.current

    def _open_with_header(self, location: Location) -> None:
        is_new = not self._open(location).existed
        if not self.writer.output.appends or (is_new and self.writer.header_when_appending):
            self._write_extra(self.layout.header)

    def _write(self, lines: pa.Array) -> None:
        self._add(self.layout.encode(lines), len(lines))

    def _write_extra(self, line: bytes) -> None:
        self._add(line, 1 if line else 0)

    def _add(self, data: bytes | memoryview, lines: int) -> None:
        assert self.current
        self.current.write(data)
        self.lines += lines
        self.counts.output += lines

    def _close_all(self) -> None:
        for file in self.files.values():
            file.write(self.layout.closing)
            file.close()
        self.files.clear()
