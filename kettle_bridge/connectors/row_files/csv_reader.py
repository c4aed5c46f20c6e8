"""CSV as people and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from kettle_bridge.connectors.row_files.cells import Spelling
from kettle_bridge.connectors.row_files.text_tables import ReadOptions, TextTable
from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.values.types import STRING

MAX_CELL_LENGTH = 64 * 2**20
SEPARATORS = ",;\t|"
_ROWS_SAMPLED = 200
_SEPARATOR_LINE = re.compile(r"sep=(.)\s*", re.IGNORECASE)

Record = tuple[int, list[str]]


@dataclass(frozen=True)
class _Layout:
    separator: str
    header_line: int
    header: list[str]
    merit: tuple[float, ...]


def read_csv(path: Path, file: str, options: ReadOptions) -> pa.RecordBatchReader:
    csv.field_size_limit(MAX_CELL_LENGTH)
    layout = _find_layout(path, file, options)
    header = [name.strip() for name in layout.header]
    named = [at for at, name in enumerate(header) if name]
    if twins := [name for name, count in Counter(header).items() if name and count > 1]:
        raise KettleBridgeError(f"{file}: line {layout.header_line} names {quoted(twins)} twice. Rename one column.")
    width, unnamed = named[-1] + 1, [at for at in range(named[-1]) if not header[at]]

    # Spaces belong to the values, unless the header shows that one follows every separator.
    spaced = len(header) > 1 and all(name.startswith(" ") for name in layout.header[1:])

    def rows() -> Iterator[tuple[int, Sequence[str | None]]]:
        for line, cells in _records(
            path, file, options.encoding, layout.separator, strict=True, skipinitialspace=spaced
        ):
            if line <= layout.header_line:
                continue
            if len(cells) < width or (len(cells) > width and any(cell.strip() for cell in cells[width:])):
                raise KettleBridgeError(
                    f"{file}: line {line} has {len(cells)} values, but the header on line {layout.header_line} names "
                    f"{width} columns. Quote values that hold {layout.separator!r}, and remove lines that are not rows."
                )
            if cells == layout.header:
                raise KettleBridgeError(f"{file}: line {line} repeats the header. Remove it.")
            for at in unnamed:
                if cells[at].strip() and not options.declared:
                    raise KettleBridgeError(f"{file}: column {at + 1} has values (line {line}) but no name. Name it.")
            yield line, [cells[at] or None for at in named]

    names = [header[at] for at in named]
    spelling = Spelling(options.decimal, options.date_order, point_is_decimal=layout.separator != ";")
    table = TextTable(file, names, rows, spelling, options.timezone)
    # Beside declared fields, other columns only follow the rows, and text follows them unchanged.
    kinds = [options.kind(name) or (STRING if options.declared else None) for name in names]
    return table.read(table.infer(kinds))


def _records(path: Path, file: str, encoding: str, separator: str, **dialect: Any) -> Iterator[Record]:
    """The rows that are not empty, each with the line on which it starts."""
    line = 1
    try:
        with path.open(encoding=encoding, newline="") as text:
            reader = csv.reader(text, delimiter=separator, **dialect)
            for cells in reader:
                if "".join(cells).strip():
                    yield line, cells
                line = reader.line_num + 1
    except UnicodeError:
        raise KettleBridgeError(
            f"{file}: is not {encoding.removesuffix('-sig')} text. Name its encoding, as in --encoding cp1252 or "
            "--encoding utf-16, or save it as UTF-8."
        ) from None
    except csv.Error as error:
        raise KettleBridgeError(
            f"{file}: the row that starts on line {line} cannot be read: {error}. Check its quotes."
        ) from None


def _find_layout(path: Path, file: str, options: ReadOptions) -> _Layout:
    def sample(separator: str) -> list[Record]:
        return list(islice(_records(path, file, options.encoding, separator), _ROWS_SAMPLED))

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

    at = max(range(len(rows)), key=lambda at: matches(rows[at][1]))
    if not matches(rows[at][1]):
        usual_width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
        fullest = max(filled(cells) for _, cells in rows if len(cells) == usual_width)
        headers = (
            at for at, (_, cells) in enumerate(rows) if len(cells) == usual_width and filled(cells) >= min(fullest, 2)
        )
        at = next(headers)
        # A header of another width is still the header: the rows below it are at fault.
        at = next((above for above in range(at) if filled(rows[above][1]) >= max(2, usual_width - 1)), at)
    line, header = rows[at]
    even = all(len(cells) == len(header) for _, cells in rows[at:])
    return _Layout(separator, line, header, (matches(header), filled(header) > 1, even, -at))
