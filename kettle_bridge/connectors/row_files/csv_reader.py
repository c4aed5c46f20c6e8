"""CSV as people and spreadsheets save it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.files import text
from kettle_bridge.connectors.row_files.cells import Spelling
from kettle_bridge.connectors.row_files.csv_records import CsvText, Record
from kettle_bridge.connectors.row_files.plain_cells import empty_as_null
from kettle_bridge.connectors.row_files.text_tables import Chunk, ReadOptions, TextTable, chunks_of
from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.errors.masking import masking_logger
from kettle_bridge.values.types import STRING

SEPARATORS = ",;\t|"
# For a first column without a name, as pandas and R write their row labels.
FIRST_COLUMN = "column1"
_ROWS_SAMPLED = 200
_SEPARATOR_LINE = re.compile(r"sep=(.)\s*", re.IGNORECASE)

log = masking_logger("kettle_bridge.files")


@dataclass(frozen=True)
class _Layout:
    separator: str
    header_line: int
    header: list[str]
    merit: tuple[float, ...]


def read_csv(path: Path, file: str, options: ReadOptions) -> pa.RecordBatchReader:
    layout = _find_layout(path, file, options)
    header = [name.strip() for name in layout.header]
    if twins := [name for name, count in Counter(header).items() if name and count > 1]:
        raise KettleBridgeError(f"{file}: line {layout.header_line} names {quoted(twins)} twice. Rename one column.")
    # Spaces belong to the values, unless the header shows that one follows every separator.
    spaced = len(header) > 1 and all(name.startswith(" ") for name in layout.header[1:])
    source = CsvText(path, file, options.encoding, layout.separator, strict=True, spaced=spaced)
    if not header[0] and not options.declared and FIRST_COLUMN not in header:
        below = (cells for line, cells in source.records() if line > layout.header_line)
        header[0] = FIRST_COLUMN if any(cells[0].strip() for cells in islice(below, _ROWS_SAMPLED)) else ""
    named = [at for at, name in enumerate(header) if name]
    if not named:
        raise KettleBridgeError(f"{file}: has no header line that names the columns.")
    rows = _Rows(source, layout, named, drops_unnamed=bool(options.declared))
    names = [header[at] for at in named]
    spelling = Spelling(options.decimal, options.date_order, point_is_decimal=layout.separator != ";")
    table = TextTable(file, names, rows.chunks, spelling, options.timezone, options.rules)
    # Beside declared fields, other columns only follow the rows, and text follows them unchanged.
    kinds = [options.kind(name) or (STRING if options.declared else None) for name in names]
    return table.read(table.infer(kinds, options.is_used))


@dataclass
class _Rows:
    """pyarrow parses the file for as long as its rows are ordinary, and Python the rest."""

    source: CsvText
    layout: _Layout
    named: list[int]
    drops_unnamed: bool
    has_warned: bool = False

    def chunks(self) -> Iterator[Chunk]:
        start, line = 0, 1
        if self._may_use_arrow():
            with self.source.path.open("rb") as stream:
                above = b"".join(islice(stream, self.layout.header_line))
                if above.count(b"\r") == above.count(b"\r\n"):
                    start, line = len(above), self.layout.header_line + 1
                while start and (block := stream.read(text.BLOCK) + stream.readline()):
                    block += _rest_of_quoted_value(stream) if text.count_of(block, b'"') % 2 else b""
                    lines = text.count_of(block, b"\n")
                    if not (columns := self._by_arrow(block, lines)):
                        break
                    yield partial(self._line_of, start, line), columns
                    start, line = start + len(block), line + lines
        yield from chunks_of(self._one_by_one(start, line))

    def _may_use_arrow(self) -> bool:
        source, header = self.source, self.layout.header
        is_simple = len(self.named) == len(header) and not any("\n" in name for name in header) and not source.spaced
        return is_simple and source.encoding == "utf-8-sig" and text.is_plain_mark(source.separator.encode())

    def _by_arrow(self, block: bytes, lines: int) -> list[pa.Array] | None:
        separator, quote = self.source.separator.encode(), b'"' if b'"' in block else b""
        between = text.in_pattern(separator)
        value = rf'(?:"(?:[^"\r]|""|\r\n)*"|[^"{between}\r\n]*)'
        if quote and not text.matches_whole(block, rf"(?:{value}(?:{between}|\r?\n))*{value}"):
            return None
        rows = None if quote else lines + (not block.endswith(b"\n"))
        columns = text.parsed_by_arrow(block, separator, quote, len(self.named), self.named, rows)
        if columns is None:
            return None
        # A row that is empty, or repeats the header, shows in every column.
        pairs = list(zip(columns, self.layout.header, strict=True))
        if all(pc.equal(column, name).true_count for column, name in pairs):
            return None
        if all(
            pc.min(pc.binary_length(column)).as_py() == 0 or pc.utf8_is_space(column).true_count for column in columns
        ):
            joined = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*columns, ""))
            if pc.equal(joined, "").true_count:
                return None
        return [empty_as_null(column) for column in columns]

    def _line_of(self, start: int, line: int, index: int) -> int:
        return next(islice(self.source.records(start, line), index, None))[0]

    def _one_by_one(self, start: int, first_line: int) -> Iterator[tuple[int, Sequence[str | None]]]:
        file, layout, named = self.source.file, self.layout, self.named
        width, blank_lines = named[-1] + 1, list[int]()
        unnamed = [] if self.drops_unnamed else [at for at in range(width) if at not in named]
        for line, cells in self.source.records(start, first_line, blank_lines):
            if line <= layout.header_line or (len(cells) < width and not "".join(cells).strip()):
                continue
            if len(cells) < width or (len(cells) > width and any(cell.strip() for cell in cells[width:])):
                raise KettleBridgeError(
                    f"{file}: line {line} has {len(cells)} values, but the header on line {layout.header_line} names "
                    f"{width} columns. Quote values that hold {layout.separator!r}, and remove lines that are not rows."
                )
            if cells == layout.header:
                raise KettleBridgeError(f"{file}: line {line} repeats the header. Remove it.")
            for at in unnamed:
                if cells[at].strip():
                    raise KettleBridgeError(f"{file}: column {at + 1} has values (line {line}) but no name. Name it.")
            yield line, [cells[at] or None for at in named]
        if (skipped := [line for line in blank_lines if line > layout.header_line]) and not self.has_warned:
            self.has_warned = True
            advice = 'To keep such a row, write its first value as "".'
            log.warning(
                "%s: %d lines of only separators were skipped, from line %d on. %s",
                file,
                len(skipped),
                skipped[0],
                advice,
            )


def _rest_of_quoted_value(stream: IO[bytes]) -> bytes:
    lines = []
    for line in islice(stream, _ROWS_SAMPLED):
        lines.append(line)
        if line.count(b'"') % 2:
            break
    return b"".join(lines)


def _find_layout(path: Path, file: str, options: ReadOptions) -> _Layout:
    def sample(separator: str) -> list[Record]:
        records = CsvText(path, file, options.encoding, separator).records()
        return [row for row in islice(records, _ROWS_SAMPLED) if "".join(row[1]).strip()]

    first = sample("\x1f")[:1]
    if not first:
        raise KettleBridgeError(f"{file}: is empty. It needs at least a header line that names the columns.")
    announced = _SEPARATOR_LINE.fullmatch(first[0][1][0])
    separators = options.separator or (announced[1] if announced else SEPARATORS)
    samples = {each: [row for row in sample(each) if not announced or row[0] > first[0][0]] for each in separators}
    layouts = [_layout(each, rows, options.declared.names) for each, rows in samples.items() if rows]
    if not layouts:
        raise KettleBridgeError(f"{file}: has no header line that names the columns.")
    best, *others = sorted(layouts, key=lambda layout: layout.merit, reverse=True)
    if others and others[0].merit == best.merit and others[0].header != best.header:
        raise KettleBridgeError(
            f"{file}: its values may be separated by {best.separator!r} or {others[0].separator!r}. Pass --separator."
        )
    return best


def _layout(separator: str, rows: list[Record], declared: list[str]) -> _Layout:
    """The header is the first row with the most declared names or, without any, the first that is not a title."""
    wanted = {name.lower() for name in declared}

    def matches(cells: list[str]) -> int:
        return len(wanted & {cell.strip().lower() for cell in cells})

    def filled(cells: list[str]) -> int:
        return sum(1 for cell in cells if cell.strip())

    def is_no_title(at: int, width: int) -> bool:
        """A row that could be a header with unnamed columns is a title only if an empty row follows it."""
        cells, is_followed = rows[at][1], rows[at + 1][0] == rows[at][0] + 1
        has_gap = is_followed and len(cells) == width and (bool(cells[-1].strip()) or filled(cells) == width - 1)
        return has_gap or filled(cells) >= max(2, width - 1)

    at = max(range(len(rows)), key=lambda at: matches(rows[at][1]))
    if not matches(rows[at][1]):
        usual_width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
        fullest = max(filled(cells) for _, cells in rows if len(cells) == usual_width)
        headers = (
            at for at, (_, cells) in enumerate(rows) if len(cells) == usual_width and filled(cells) >= min(fullest, 2)
        )
        at = next(headers)
        # A header of another width is still the header: the rows below it are at fault.
        at = next((above for above in range(at) if is_no_title(above, usual_width)), at)
    line, header = rows[at]
    even = all(len(cells) == len(header) for _, cells in rows[at:])
    return _Layout(separator, line, header, (matches(header), filled(header) > 1, even, -at, len(header) > 1))
