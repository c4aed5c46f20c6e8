"""CSV File Input's parser, and GZIP CSV Input's. Blocks of ordinary rows go to pyarrow, the rest byte by byte."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.files import text
from kettle_bridge.connectors.files.archives import gunzipped
from kettle_bridge.connectors.files.line_values import Delimited
from kettle_bridge.connectors.files.reading import Chunk, FileFormat, Progress, in_chunks
from kettle_bridge.connectors.files.selection import File
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.strings import java_trim
from kettle_bridge.values.types import STRING, KettleType

# How far past a row its parser may look.
_LOOKAHEAD = 64


@dataclass(frozen=True)
class CsvFormat(FileFormat):
    """A column of text for each name. A value that the line lacks is null."""

    names: tuple[str, ...]
    separator: str
    enclosure: str
    codec: str
    header: bool
    breaks_in_values: bool = False  # even outside enclosures
    line_ends: str = "mixed"  # or dos, unix
    gzip: bool = False
    several: bool = False  # it may be given several files
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return [STRING] * len(self.names)

    @property
    def spans_files(self) -> bool:
        return self.several and self.header

    def cuts(self, file: File, size: int) -> list[int]:
        return text.line_starts(file, size, self._marks[1]) if self._is_plain and not self.gzip else []

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        with file.open() as packed:
            stream = gunzipped(packed) if self.gzip else packed
            start = stream.read(text.BLOCK)
            if self.header and not start and not self.gzip:
                progress.finished = True  # Kettle does not go on to the next file
                return
            skipped = 0 if self.gzip else len(text.byte_order_mark(start))
            places = self._places(file, start) if self.header and not self.gzip else list(range(len(self.names)))
            if file.start:
                start, skipped = b"", stream.seek(file.start)
            has_header = self.header and not file.start
            progress.skipped_lines += has_header
            size = None if file.end is None else file.end - skipped
            yield from _one_ahead(self._chunks(file, stream, start[skipped:], size, places, has_header))

    def _places(self, file: File, start: bytes) -> list[int]:
        """The field of each column, or -1. Those that no name matches take the remaining fields in order."""
        mark = text.byte_order_mark(start)
        start = start[len(mark) :] if text.is_wide(self.codec) else start[len(mark) :].partition(b"\n")[0]
        line = re.split("[\r\n]", text.decoded(start, self.codec), maxsplit=1)[0]
        try:
            headings = Delimited(self.separator, self.enclosure, old=True).values(line)
        except RowError as error:
            raise file.error(f"its header cannot be read: {error}.") from None
        free: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            free.setdefault(name.replace("\ufeff", "", 1), []).append(at)
        places = []
        for heading in headings:
            around = self.enclosure
            if around and len(heading) > 1 and heading.startswith(around) and heading.endswith(around):
                heading = heading[1:-1]
            places.append((free.get(java_trim(heading)) or [-1]).pop(0))
        others = iter(sorted(at for places_left in free.values() for at in places_left))
        return [next(others, -1) if place < 0 else place for place in places]

    def _chunks(
        self, file: File, stream: IO[bytes], data: bytes, size: int | None, places: list[int], has_header: bool
    ) -> Iterator[Chunk]:
        """`data` is the start of the rows, which fill `size` bytes or the rest of the stream."""
        columns = {place: at for at, place in enumerate(places) if place >= 0}
        order = [columns.get(at) for at in range(len(self.names))]
        at_end = False
        while places and size != 0 and (data or not at_end):
            if not at_end:
                more = stream.read(max(text.BLOCK - len(data), len(data)))
                data, at_end = data + more, not more
            stop = len(data) if size is None else min(size, len(data))
            used = 0 if has_header else self._last_line_start(data, stop)
            if used and (chunk := self._by_arrow(data[:used], len(places), order)):
                yield chunk
            else:
                rows, used = self._by_bytes(file, data, 1 if has_header else used or stop, len(places), at_end)
                if has_header:
                    has_header = not rows
                else:
                    yield from in_chunks([self._texts(cells, order) for cells in rows])
            data, size = data[used:], None if size is None else size - used
            if size is not None and size < 0:
                raise file.unsupported("a row goes on past the line end where the file was cut into parts", "splits")
            if len(data) > text.MAX_ROW + text.BLOCK and not used:
                raise text.too_long(file)

    def _texts(self, cells: list[bytes], order: list[int | None]) -> list[str | None]:
        return [None if at is None or at >= len(cells) else text.decoded(cells[at], self.codec) for at in order]

    def _last_line_start(self, data: bytes, stop: int) -> int:
        """Not that of a blank line, which Kettle may take together with the line end before it."""
        if not self._is_plain:
            return 0
        mark, cut = self._marks[1], min(stop, len(data) - 1) + 1
        odd = bool(mark) and (text.count_of(data, mark) - data.count(mark, cut)) % 2 == 1
        for _ in range(1000):
            cut, later = data.rfind(b"\n", 0, cut - 1) + 1, cut
            odd ^= bool(mark) and data.count(mark, cut, later) % 2 == 1
            if not cut or (not odd and data[cut] not in b"\r\n"):
                return cut
        return 0

    def _by_arrow(self, block: bytes, width: int, order: list[int | None]) -> Chunk | None:
        separator, mark = self._marks
        mark, lines = mark if mark in block else b"", None
        if mark:
            if not text.matches_whole(block, self._ordinary_lines):
                return None
        else:
            lines, returns = text.count_of(block, b"\n"), text.count_of(block, b"\r")
            allowed = {"dos": lines, "unix": 0}.get(self.line_ends, returns)
            if returns != allowed or (returns and returns != _count_of_pairs(block)):
                return None
        if self.codec != "utf-8" and not block.isascii():
            block = text.decoded(block, self.codec).encode()
        wanted = [at for at in order if at is not None]
        columns = text.parsed_by_arrow(block, separator, mark, width, wanted, lines)
        if columns is None:
            return None
        count, found = len(columns[0]), iter(columns)
        return count, [pa.nulls(count, pa.string()) if at is None else next(found) for at in order]

    def _by_bytes(self, file: File, data: bytes, stop: int, width: int, at_end: bool) -> tuple[list[list[bytes]], int]:
        """The whole rows that start before `stop`, and where they end."""
        rows, start = [], 0
        while start < min(stop, len(data)):
            cells, end, problem = self._row(data, start, width)
            if not at_end and end + _LOOKAHEAD > len(data):
                break
            if problem:
                raise file.error(problem)
            if self.gzip and self._gzip_misreads(data[start:end], width):
                raise file.unsupported(
                    "GZIP CSV Input misreads stray enclosures, blank lines, a separator after the last field and a "
                    "last line without a line end. Use Text File Input",
                    "irregular GZIP CSV",
                )
            rows.append(cells)
            start = min(end, len(data))
        return rows, start

    def _gzip_misreads(self, line: bytes, width: int) -> bool:
        """After a separator that follows the last field, it steps over the line feed and drops the next line."""
        if not re.fullmatch(self._ordinary_lines.encode() + rb"[\r\n]?", line):
            return True
        return line.rstrip(b"\n").endswith(self._marks[0]) and len(self._row(line, 0, width + 2)[0]) == width + 1

    def _row(self, data: bytes, start: int, width: int) -> tuple[list[bytes], int, str | None]:
        """Kettle's `readOneRow`: the values, where the next row starts, and what Kettle fails on."""
        (separator, mark), breaks, size = self._marks, self._breaks, len(data)
        unit, ended, problem = len(breaks[0]), False, None
        cells: list[bytes] = []
        while not ended and len(cells) < width:
            if start >= size:
                return cells, start, problem
            end, enclosed, pairs = start, False, 0
            in_value = self.breaks_in_values and len(cells) < width - 1
            if mark and data.startswith(mark, start) and not data.startswith(separator, start):
                end, enclosed, pairs = _enclosed_end(data, start, mark)
            found = self._stops[in_value].search(data, end)
            end = found.start() if found else max(end, size)
            ended = found is not None and found[0] != separator
            value = data[start + len(mark) : max(start, end - len(mark))] if enclosed else data[start:end]
            if pairs:
                length, value = len(value) - pairs, value.replace(mark[:1] * 2, mark[:1])
                problem = problem or ("a value has misplaced enclosures." if len(value) > length else None)
                value = value.ljust(length, b"\0")
            cells.append(value)
            end += unit * ended
            twice = ended and data.startswith(breaks, end)
            if twice or (not ended and len(cells) < width):
                for _ in separator:
                    end += not data.startswith(breaks, end)
                if self.line_ends == "dos" and data.startswith(breaks, end):
                    end += unit
                    if not twice and not data.startswith(breaks, end):
                        problem = "a line ends in one character, but the format is DOS. Set the format to mixed."
                elif self.line_ends == "mixed" and (twice or data.startswith(b"\r", end)):
                    end += unit
            start = end
        if not ended and start < size:
            found = self._stops[2].search(data, start + 1)
            start = found.start() if found else size
            while data.startswith(breaks, start):
                start += 1
        return cells, start, problem

    @cached_property
    def _marks(self) -> tuple[bytes, bytes]:
        return self._encoded(self.separator), self._encoded(self.enclosure)

    @cached_property
    def _breaks(self) -> tuple[bytes, bytes]:
        return self._encoded("\r"), self._encoded("\n")

    @cached_property
    def _stops(self) -> list[re.Pattern[bytes]]:
        """Find a separator or a line end; a separator; a line end."""
        choices = [(self._marks[0], *self._breaks), self._marks[:1], self._breaks]
        return [re.compile(b"|".join(map(re.escape, each))) for each in choices]

    @cached_property
    def _is_plain(self) -> bool:
        separator, mark = self._marks
        if self.codec in text.EAST_ASIAN and not re.fullmatch(rb"[^0-9@-~]*", separator + mark):
            return False  # they may be the second byte of a character
        return text.is_plain_mark(separator) and (not mark or text.is_plain_mark(mark)) and separator != mark

    @cached_property
    def _ordinary_lines(self) -> str:
        """Lines that Kettle and pyarrow read alike, if all have the right number of values."""
        separator, mark = text.in_pattern(self._marks[0]), text.in_pattern(self._marks[1] or b"\n")
        plain = rf"[^{mark}{separator}\r\n][^{mark * self.gzip}{separator}\r\n]*"
        value = rf"(?:{mark}(?:[^{mark}]|{mark}{mark})*{mark}|{plain})" if self.enclosure else f"(?:{plain})"
        line_end = {"dos": r"\r\n", "unix": r"\n"}.get(self.line_ends, r"\r?\n")
        return rf"(?:(?:{value}|{value}?(?:{separator}{value}?)+){line_end})*"

    def _encoded(self, mark: str) -> bytes:
        return mark.encode("utf-16-be" if self.codec == "utf-16" else self.codec, "replace")


def _count_of_pairs(block: bytes) -> int:
    data = np.frombuffer(block, np.uint8)
    return int(np.count_nonzero((data[:-1] == ord("\r")) & (data[1:] == ord("\n"))))


def _enclosed_end(data: bytes, at: int, mark: bytes) -> tuple[int, bool, int]:
    """Where the enclosed part ends, whether it was closed, and how many doubled marks it holds."""
    pairs = 0
    while (at := data.find(mark, at + 1)) >= 0:
        at += 1 + (len(mark) > 1 and at + 1 < len(data))
        if not data.startswith(mark, at):
            return at, True, pairs
        pairs += 1
    return len(data), False, pairs


def _one_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Parses the next chunk while later steps work, or wait for a database."""
    with ThreadPoolExecutor(1, "kettle-bridge") as pool:
        coming = pool.submit(next, chunks, None)
        while chunk := coming.result():
            coming = pool.submit(next, chunks, None)
            yield chunk
