"""An xls workbook. xlwt can only write new files, so an old one is copied into it cell by cell."""

import io
import math
import struct
from copy import copy
from dataclasses import dataclass, field
from typing import IO, Any

import xlrd
import xlwt
from xlutils.filter import XLRDReader, XLWTWriter, process

from kettle_bridge.connectors.workbooks.workbook import Formula, Place, Style, Value, check_fits
from kettle_bridge.errors import UnsupportedError

# The records that a copy would lose.
_LOST = {0x06: "formulas", 0x5D: "pictures or comments", 0x1B8: "links", 0x1B0: "conditional formats", 0x1BE: "lists"}
_WIDTH_UNITS = 256


@dataclass
class _Sheet:
    written: Any  # xlwt's
    cells: dict[Place, tuple[Value, Any]] = field(default_factory=dict)  # with xlwt's style
    changed: set[Place] = field(default_factory=set)


class XlsWorkbook:
    def __init__(self, content: bytes | None) -> None:
        self.book = xlwt.Workbook()
        self.sheets: dict[str, _Sheet] = {}
        self._styles: dict[tuple[int, Style], Any] = {}
        self._plain = xlwt.XFStyle()
        if content is not None:
            self._load(content)
        self.book.country_code = 1  # POI cannot copy a sheet of a file without one

    def has_sheet(self, name: str) -> bool:
        return name.lower() in self.sheets

    def select(self, name: str, fresh: bool = False, template: str | None = None, hides_template: bool = False) -> None:
        old = self.sheets.get(name.lower())
        if old is None:
            self.sheets[name.lower()] = _Sheet(self.book.add_sheet(name, cell_overwrite_ok=True))
        elif fresh:
            sheets = self.book._Workbook__worksheets
            sheets[sheets.index(old.written)] = written = xlwt.Worksheet(name, self.book, cell_overwrite_ok=True)
            self.sheets[name.lower()] = _Sheet(written)
        self.sheet = self.sheets[name.lower()]
        if template is not None and (old is None or fresh):
            model = self.sheets[template.lower()]
            self.sheet.cells, self.sheet.changed = dict(model.cells), set(model.cells)
            self.sheet.written.merged_ranges.extend(model.written.merged_ranges)
            for index, column in model.written.cols.items():
                self.sheet.written.col(index).width = column.width
            if hides_template:
                model.written.visibility = 1

    def activate(self) -> None:
        self.book.active_sheet = list(self.sheets).index(self.sheet.written.name.lower())
        for sheet in self.sheets.values():
            sheet.written.selected = sheet.written.sheet_visible = sheet is self.sheet

    def protect(self, password: str) -> None:
        self.sheet.written.protect, self.sheet.written.password = True, password

    def next_row(self, column: int | None = None) -> int:
        return max((row + 1 for row, each in self.sheet.cells if column in (None, each)), default=0)

    def has_cell(self, place: Place) -> bool:
        return place in self.sheet.cells

    def insert_rows(self, row: int, count: int) -> None:
        cells = self.sheet.cells
        if self.sheet.written.merged_ranges or any(isinstance(value, Formula) for value, _ in cells.values()):
            raise UnsupportedError("shifting rows with formulas or merged cells is not supported", "shifting rows")
        below = {place: cells.pop(place) for place in list(cells) if place[0] >= row}
        moved = {(place[0] + count, place[1]): cell for place, cell in below.items()}
        cells |= moved
        self.sheet.changed |= {*below, *moved}

    def put(self, place: Place, value: Value, style: Style) -> None:
        check_fits(place, value, 65_536, 256)
        old, base = self.sheet.cells.get(place, (None, self._plain))
        if style.like:
            sheet = self.sheets.get(style.like[0].lower()) if style.like[0] else self.sheet
            base = sheet.cells.get(style.like[1], (None, base))[1] if sheet else base
        self.sheet.cells[place] = (old if value is None else value), self._style(base, style)
        self.sheet.changed.add(place)

    def annotate(self, place: Place, link: str | None, comment: str | None, author: str | None) -> None:
        """Kettle writes no comments into xls files."""
        if link:
            raise UnsupportedError("links in an xls file are not supported; write xlsx", "links in xls")

    def set_width(self, column: int, characters: int) -> None:
        self.sheet.written.col(column).width = characters * _WIDTH_UNITS

    def set_height(self, row: int, twips: int) -> None:
        self.sheet.written.row(row).height, self.sheet.written.row(row).height_mismatch = twips, True

    def save(self, file: IO[bytes]) -> None:
        for sheet in self.sheets.values():
            for row, column in sorted(sheet.changed):
                _write(sheet.written.row(row), column, *sheet.cells.get((row, column), (None, self._plain)))
        self.book.save(file)

    def _style(self, base: Any, style: Style) -> Any:
        if not (style.look or style.number_format):
            return base
        if (id(base), style) not in self._styles:
            made = self._styles[id(base), style] = xlwt.easyxf(style.look) if style.look else copy(base)
            made.num_format_str = style.number_format or made.num_format_str
        return self._styles[id(base), style]

    def _load(self, content: bytes) -> None:
        old = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
        records, at = xlrd.compdoc.CompDoc(content, io.StringIO()).get_named_stream("Workbook") or b"", 0
        while at + 4 <= len(records):
            code, size = struct.unpack_from("<HH", records, at)
            if code in _LOST:
                raise UnsupportedError(f"changing an xls file with {_LOST[code]} is not supported", "complex xls file")
            at += 4 + size
        copier = XLWTWriter()
        process(XLRDReader(old, "old.xls"), copier)
        self.book, self._old_styles = copier.output[0][1], copier.style_list
        for index, sheet in enumerate(old.sheets()):
            self.sheets[sheet.name.lower()] = loaded = _Sheet(self.book.get_sheet(index))
            for row in range(sheet.nrows):
                for column, cell in enumerate(sheet.row(row)):
                    if cell.ctype != xlrd.XL_CELL_EMPTY:
                        loaded.cells[row, column] = _value_of(cell), copier.style_list[cell.xf_index]
                        if cell.value == "" and cell.ctype == xlrd.XL_CELL_TEXT:
                            loaded.changed.add((row, column))


def _value_of(cell: Any) -> Value:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return math.inf if xlrd.error_text_from_code[cell.value] == "#DIV/0!" else math.nan
    return (
        None
        if cell.ctype == xlrd.XL_CELL_BLANK
        else bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_BOOLEAN
        else cell.value
    )


def _write(row: Any, column: int, value: Value, style: Any) -> None:
    if isinstance(value, Formula):
        try:
            row.set_cell_formula(column, xlwt.Formula(value.text), style)
        except Exception:  # xlwt raises no narrower kind
            raise UnsupportedError(
                f"the formula {value.text!r} is not supported in xls; write xlsx", "xls formula"
            ) from None
    elif isinstance(value, str):
        row.set_cell_text(column, value, style)
    elif isinstance(value, float) and not math.isfinite(value):
        row.set_cell_error(column, "#NUM!" if math.isnan(value) else "#DIV/0!", style)
    else:
        row.write(column, value, style)
