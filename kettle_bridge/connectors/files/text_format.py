"""Text File Input's reading of lines: line ends, filters, headers, footers, pages and wrapped lines."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa

from kettle_bridge.connectors.files import archives, text
from kettle_bridge.connectors.files.line_values import Delimited, FixedWidths
from kettle_bridge.connectors.files.locations import FileError
from kettle_bridge.connectors.files.reading import BATCH_BYTES, BATCH_ROWS, Chunk, FileFormat, Progress
from kettle_bridge.connectors.files.selection import File, log
from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import shown
from kettle_bridge.jdk.strings import equals_ignore_case, to_units
from kettle_bridge.values.types import STRING, KettleType

_LINE_ENDS = {"dos": "[\r\n]{2}", "unix": "[\r\n]", "mixed": "\r\n?|\n"}


@dataclass(frozen=True)
class LineFilter:
    text: str
    position: int  # below 0: anywhere
    is_last_line: bool
    is_positive: bool

    def matches(self, line: str) -> bool:
        if self.position < 0 or not self.text:
            return bool(self.text) and self.text in line
        wanted = to_units(self.text)
        return equals_ignore_case(to_units(line)[self.position : self.position + len(wanted)], wanted)


@dataclass(frozen=True)
class Layout:
    """A count is None where its option is off."""

    has_header: bool = False
    header_lines: int = 1  # which later pages have even without `has_header`
    footer: int | None = None
    wraps: int = 0
    is_wrapped: bool = False
    page: int | None = None
    preamble: int = 0  # the lines before the first page
    skips_empty: bool = True
    filters: tuple[LineFilter, ...] = ()
    limit: int = 0  # of lines, headers included

    @property
    def is_plain(self) -> bool:
        return self.footer is None and self.page is None and not (self.is_wrapped or self.filters or self.limit)


@dataclass(frozen=True)
class TextFormat(FileFormat):
    """`width` columns of text. A value that the line lacks is null."""

    width: int
    cutter: Delimited | FixedWidths
    layout: Layout
    codec: str
    line_ends: str  # dos, unix or mixed
    compression: str  # none, gzip or zip
    old: bool  # the step's first generation
    pairs: tuple[str, str] = ("", "")  # the enclosure that joins lines until it is closed, and its escape
    skips_bad_files: bool = False
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return [STRING] * self.width

    @property
    def spans_files(self) -> bool:
        return bool(self.layout.limit) or any(each.is_last_line for each in self.layout.filters)

    def cuts(self, file: File, size: int) -> list[int]:
        mark, escape = self.pairs
        if not self.layout.is_plain or self.compression != "none" or self.skips_bad_files or text.is_wide(self.codec):
            return []
        with file.open() as stream:
            is_marked = text.BYTE_ORDER_MARKS.get(text.byte_order_mark(stream.read(4)), self.codec) != self.codec
        is_safe = not mark or (text.is_plain_mark(mark.encode()) and not escape)
        return text.line_starts(file, size, mark.encode()) if is_safe and not is_marked else []

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        with ExitStack() as stack:
            try:
                lines = self._lines(file, self._unpacked(file, stack))
                pages = _Pages(self, self._joined(file, lines) if self.pairs[0] else lines, progress, not file.start)
            except (FileError, OSError, *archives.DAMAGE) as error:
                if not self.skips_bad_files:
                    raise
                log.warning("%s is skipped: %s", file, error)
                return
            records = pages.records()
            while some := _some(records):
                yield len(some), self._by_arrow(some) or self._one_by_one(file, some)

    def _unpacked(self, file: File, stack: ExitStack) -> IO[bytes]:
        stream = stack.enter_context(file.open())
        if self.compression == "zip":
            members = archives.checked_zip(stream).infolist()
            if not members:
                raise file.error("the zip file is empty.")
            return stack.enter_context(archives.zip_member(stream, min(members, key=lambda one: one.header_offset)))
        return archives.gunzipped(stream) if self.compression == "gzip" else stream

    def _lines(self, file: File, stream: IO[bytes]) -> Iterator[str]:
        if file.start:
            stream.seek(file.start)
        start = stream.read(4)
        size = None if file.end is None else max(0, file.end - file.start - len(start))
        mark = b"" if self.old or file.start else text.byte_order_mark(start)
        blocks = text.decoded_blocks(stream, text.BYTE_ORDER_MARKS.get(mark, self.codec), start[len(mark) :], size)
        return chain.from_iterable(self._split(file, blocks))

    def _split(self, file: File, blocks: Iterator[str]) -> Iterator[list[str]]:
        rest = ""
        for block in chain(blocks, [None]):
            some = rest + (block or "")
            if self.old and self.line_ends == "mixed":
                some = some.replace("\r", "")
            # A line end may go on in the next block.
            held = 0 if block is None else len(some) - len(some.rstrip("\r\n"))
            whole = some[: len(some) - held]
            is_simple = "\r" not in whole and self.line_ends != "dos"
            lines = whole.split("\n") if is_simple else re.split(_LINE_ENDS[self.line_ends], whole)
            if self.line_ends == "dos" and 2 * (len(lines) - 1) != whole.count("\r") + whole.count("\n"):
                yield lines[: next(at for at, line in enumerate(lines) if "\r" in line or "\n" in line)]
                raise file.error("a line ends in one character, but the format is DOS. Set the format to mixed.")
            rest = lines.pop() + some[len(whole) :]
            if len(rest) > text.MAX_ROW:
                raise text.too_long(file)
            yield lines
        if rest:
            yield [rest]

    def _joined(self, file: File, lines: Iterator[str]) -> Iterator[str]:
        """A line with an odd number of enclosures goes on in the next."""
        mark, escape = self.pairs
        unescaped = re.compile(f"(?<!{re.escape(escape)}){re.escape(mark)}")
        held: list[str] = []
        size = 0
        for line in lines:
            if not held and mark not in line:
                yield line
                continue
            count = len(unescaped.findall(line.replace(escape * 2, ""))) if escape else line.count(mark)
            is_closed = count % 2 == bool(held)
            held.append(line)
            size += len(line) + 1
            if is_closed:
                yield "\n".join(held)
                held, size = [], 0
            elif size > text.MAX_ROW:
                raise text.too_long(file)
        if held:
            log.warning("%s: an enclosure is never closed, so Kettle drops all from %s on.", file, shown(held[0]))

    def _by_arrow(self, lines: list[str]) -> list[Any] | None:
        cutter = self.cutter
        if not isinstance(cutter, Delimited) or not text.is_plain_mark(separator := cutter.separator.encode()):
            return None
        data, mark = "\n".join([*lines, ""]).encode("utf-8", "replace"), cutter.enclosure.encode()
        if len(mark) > 1 or b"\r" in data or (cutter.escape and cutter.escape.encode() in data):
            return None
        if mark := mark if mark in data else b"":
            between, around = text.in_pattern(separator), text.in_pattern(mark)
            value = rf"(?:{around}[^{around}\n]*{around}|[^{around}{between}\n]*)"
            if mark == separator or not text.matches_whole(data, rf"(?:{value}[{between}\n])*"):
                return None
        width = len(cutter.values(lines[0]))
        columns = text.parsed_by_arrow(data, separator, mark, width, range(min(width, self.width)), len(lines))
        return columns and columns + [pa.nulls(len(lines), pa.string())] * (self.width - width)

    def _one_by_one(self, file: File, lines: list[str]) -> list[Any]:
        rows, lacking = [], [None] * self.width
        for line in lines:
            try:
                rows.append([*self.cutter.values(line), *lacking][: self.width])
            except RowError as error:
                raise file.error(f"the line {shown(line)} cannot be read: {error}.") from None
        return list(zip(*rows, strict=True))


def _some(lines: Iterator[str]) -> list[str]:
    """A batch of them, which is smaller where they are long."""
    some: list[str] = []
    size = 0
    while len(some) < BATCH_ROWS and size < BATCH_BYTES and (more := list(islice(lines, 64))):
        some += more
        size += sum(map(len, more))
    return some


class _Pages:
    """Finds the lines that are rows. Kettle reads ahead by rules of its own, which decide what a footer is."""

    def __init__(self, format: TextFormat, lines: Iterator[str], progress: Progress, is_start: bool) -> None:
        self.layout, self.old, self.lines, self.progress = format.layout, format.old, lines, progress
        layout = self.layout
        self.header = layout.header_lines if is_start and layout.has_header else None
        self.ahead: deque[str] = deque()
        self.ended = False
        wanted = 1 + (self.header or 0) + (layout.footer or 0)
        wanted += max(0, layout.wraps) if layout.page is None else layout.page * (max(0, layout.wraps) + 1)
        if layout.page is not None:
            deque(islice(lines, max(layout.preamble, 0 if self.old else 1)), 0)
        unfiltered = max(self.header or 0, 0)
        self.ahead += [line for line in islice(lines, unfiltered) if line or not layout.skips_empty]
        self._fetch(wanted - unfiltered)

    def records(self) -> Iterator[str]:
        layout = self.layout
        if not layout.is_plain:
            return self._laid_out()
        lines = chain(self.ahead, filter(None, self.lines) if layout.skips_empty else self.lines)
        if self.header is not None:
            self.progress.skipped_lines += len(list(islice(lines, max(self.header, 1))))
        return lines

    def _laid_out(self) -> Iterator[str]:
        layout, ahead, notes = self.layout, self.ahead, self.progress.notes
        in_header, headers, footers, on_page = self.header is not None, 0, 0, 0
        reads_first = not self.old
        while True:
            if reads_first:
                wanted = max(layout.wraps, 1) if layout.is_wrapped else 1
                self._fetch(wanted + (layout.header_lines + 1 if in_header and not headers else 0))
            reads_first = True
            if not ahead:
                return
            line, is_row = ahead.popleft(), False
            notes["lines"] = notes.get("lines", 0) + 1
            if in_header:
                headers += 1
                in_header = headers < layout.header_lines
            elif layout.page is None:
                is_row = not (self.ended and layout.footer is not None and len(ahead) < layout.footer)
                if not is_row:
                    ahead.clear()
            else:
                is_row = on_page < layout.page
                on_page, footers = on_page + is_row, footers + (not is_row)
                if on_page >= layout.page and (layout.footer is None or (footers and footers >= layout.footer)):
                    in_header, headers, footers, on_page = True, 0, 0, 0
            if not is_row:
                self.progress.skipped_lines += 1
                continue
            yield line + self._wrapped()
            if 0 < layout.limit <= notes["lines"]:
                self.progress.finished = self.old  # the new step still takes a row from each further file
                return

    def _wrapped(self) -> str:
        parts = []
        for _ in range(self.layout.wraps if self.layout.is_wrapped else 0):
            if not self.ahead and self.layout.page is None:
                self._fetch_one()
            parts.append(self.ahead.popleft() if self.ahead else "")
        return "".join(parts)

    def _fetch(self, count: int) -> None:
        while count > 0 and not self.ended:
            count -= self._fetch_one()

    def _fetch_one(self) -> bool:
        line = next(self.lines, None)
        if line is None:
            self.ended = True
        elif is_kept := bool(line or not self.layout.skips_empty) and self._passes(line):
            self.ahead.append(line)
        return line is None or is_kept

    def _passes(self, line: str) -> bool:
        filters, notes = self.layout.filters, self.progress.notes
        matching = [each for each in filters if each.matches(line)]
        against = next((each for each in matching if not each.is_positive), None)
        if not against and (matching or not any(each.is_positive for each in filters)):
            return True
        # Once a filter has stopped one file, any line that is left out stops the later ones.
        notes["stops"] = notes.get("stops") or bool(against and against.is_last_line)
        self.ended |= notes["stops"]
        return False
