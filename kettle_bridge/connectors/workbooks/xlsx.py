"""An xlsx workbook, through openpyxl."""

import io
import math
import re
from copy import copy
from typing import IO

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.comments import Comment
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.hyperlink import Hyperlink

from kettle_bridge.connectors.files.archives import checked_zip
from kettle_bridge.connectors.workbooks.workbook import Formula, Place, Style, Value, check_fits
from kettle_bridge.errors import UnsupportedError

_LOST_PARTS = re.compile(
    r"xl/(charts|media|drawings/drawing|slicer|embeddings|activeX|ctrlProps|vbaProject|connections)"
)
_LINK_BLUE = "FF0000FF"


class XlsxWorkbook:
    def __init__(self, content: bytes | None) -> None:
        if content is None:
            self.book = openpyxl.Workbook()
            self.book.remove(self.book.active)
            return
        archive = checked_zip(io.BytesIO(content))
        for part in archive.infolist():
            is_empty_drawing = part.filename.startswith("xl/drawings/") and b"Anchor" not in archive.read(part)
            if _LOST_PARTS.match(part.filename) and not is_empty_drawing:
                message = f"changing a workbook with charts, pictures or controls ({part.filename}) is not supported"
                raise UnsupportedError(message, "workbook with drawings")
        self.book = openpyxl.load_workbook(io.BytesIO(content), rich_text=True)
        for sheet in self.book.worksheets:
            for cell in sheet._cells.values():
                if isinstance(cell.value, float):
                    _set_number(cell, cell.value)

    def has_sheet(self, name: str) -> bool:
        return self._find(name) is not None

    def select(self, name: str, fresh: bool = False, template: str | None = None, hides_template: bool = False) -> None:
        self.sheet = old = self._find(name)
        if old is not None and not fresh:
            return
        position = len(self.book.worksheets)
        if old is not None:
            position = self.book.index(old)
            self.book.remove(old)
        if template is None:
            self.sheet = self.book.create_sheet(name, position)
            return
        model = self._find(template)
        if model.conditional_formatting or model.data_validations.count or model.tables:
            raise UnsupportedError("a template sheet with conditional formats, validation or tables is not supported")
        self.sheet = self.book.copy_worksheet(model)
        self.sheet.title, self.sheet.freeze_panes = name, model.freeze_panes
        self.book.move_sheet(self.sheet, position - self.book.index(self.sheet))
        if hides_template:
            model.sheet_state = "hidden"

    def activate(self) -> None:
        self.book.active = self.sheet
        for sheet in self.book.worksheets:
            sheet.sheet_view.tabSelected = sheet is self.sheet

    def protect(self, password: str) -> None:
        """Kettle protects only xls sheets."""

    def next_row(self) -> int:
        return max(self.sheet.max_row if self.sheet._cells else 0, *self.sheet.row_dimensions, 0)

    def has_cell(self, place: Place) -> bool:
        return (place[0] + 1, place[1] + 1) in self.sheet._cells

    def insert_rows(self, row: int, count: int) -> None:
        cells = (cell for sheet in self.book.worksheets for cell in sheet._cells.values())
        if self.sheet.merged_cells.ranges or any(cell.data_type == "f" or cell.hyperlink for cell in cells):
            message = "shifting rows down in a workbook with formulas, links or merged cells is not supported"
            raise UnsupportedError(message, "shifting rows")
        self.sheet.insert_rows(row + 1, count)

    def put(self, place: Place, value: Value, style: Style) -> None:
        check_fits(place, value, 1_048_576, 16_384)
        cell = self.sheet.cell(place[0] + 1, place[1] + 1)
        if isinstance(cell, MergedCell):
            raise UnsupportedError(
                f"writing inside merged cells, at {cell.coordinate}, is not supported", "merged cell"
            )
        if style.like:
            sheet, (row, column) = self._find(style.like[0]) if style.like[0] else self.sheet, style.like[1]
            if sheet is not None and (model := sheet._cells.get((row + 1, column + 1))):
                cell._style = copy(model._style)
        if style.number_format:
            cell.number_format = style.number_format
        if isinstance(value, Formula):
            cell.value = "=" + value.text
        elif isinstance(value, str):
            cell.value = ILLEGAL_CHARACTERS_RE.sub("?", value) or CellRichText("")  # "" alone would leave it blank
            cell.data_type = "s"  # also where it looks like a formula or an error
        elif isinstance(value, float):
            _set_number(cell, value)
        elif value is not None:
            cell.value = value

    def annotate(self, place: Place, link: str | None, comment: str | None, author: str | None) -> None:
        cell = self.sheet.cell(place[0] + 1, place[1] + 1)
        if link:
            is_inner = link.startswith("'")
            cell._hyperlink = Hyperlink(cell.coordinate, **{"location" if is_inner else "target": link})
            font = copy(cell.font)
            font.underline, font.color = "single", _LINK_BLUE
            cell.font = font
        if comment:
            cell.comment = Comment(comment, author or "")

    def set_width(self, column: int, characters: int) -> None:
        self.sheet.column_dimensions[get_column_letter(column + 1)].width = characters

    def save(self, file: IO[bytes]) -> None:
        content = io.BytesIO()
        self.book.save(content)
        file.write(content.getbuffer())

    def _find(self, name: str) -> "openpyxl.worksheet.worksheet.Worksheet":
        return next((sheet for sheet in self.book.worksheets if sheet.title.lower() == name.lower()), None)


def _set_number(cell: "openpyxl.cell.Cell", number: float) -> None:
    if not math.isfinite(number):
        cell.value = "#NUM!" if math.isnan(number) else "#DIV/0!"
        return
    # openpyxl would write only 16 digits of the 17 that a double can need.
    cell.value = repr(number)
    cell.data_type = "n"
