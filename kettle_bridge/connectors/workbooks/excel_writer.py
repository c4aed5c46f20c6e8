"""Writes rows into a sheet as Microsoft Excel Writer does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.output import FileOutput, now
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.connectors.workbooks.workbook import Formula, Place, Style, Value, Workbook, poi_day
from kettle_bridge.connectors.workbooks.workbook_file import WorkbookFile, cell_values
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class SheetColumn:
    title: str
    is_date: bool = False
    is_formula: bool = False
    style: Style = field(default_factory=Style)
    title_style: Style = field(default_factory=Style)
    notes: int | None = None  # the first of three arguments: the link, the comment and its author


@dataclass(frozen=True)
class ExcelWriter:
    """The first arguments are the columns' values."""

    output: FileOutput
    columns: tuple[SheetColumn, ...]
    lists_columns: bool  # if not, they are unknown to Kettle until a row arrives
    sheet: str
    start_at: Place
    timezone: str
    opens_without_rows: bool
    split_every: int
    has_header: bool
    has_footer: bool
    replaces_file: bool
    replaces_sheet: bool
    template_file: str | None
    template_sheet: str | None
    hides_template: bool
    appends: bool
    omits_header_when_appending: bool
    row_offset: int
    empty_rows: int
    shifts_rows: bool
    keeps_styles: bool
    fits_columns: bool
    activates: bool
    password: str | None = field(repr=False)
    row_by_row: bool = False
    needs: tuple[str, ...] = ("openpyxl", "xlwt")

    def start(self, session: Session) -> "_Run":
        return _Run(self, session)


class _Run:
    def __init__(self, writer: ExcelWriter, session: Session) -> None:
        self.writer, self.session = writer, session
        self.counts = session.lines_of(writer.output.origin)
        self.started, self.number, self.rows, self.row = now(), 0, 0, 0
        self.columns = writer.columns if writer.lists_columns else ()
        self.file: WorkbookFile[Workbook] | None = None
        self.has_rows_below = False

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        writer, self.columns = self.writer, self.writer.columns
        every, room = writer.split_every, 0
        rows = cell_values(arguments, [column.is_date for column in self.columns], writer.timezone, poi_day)
        for done, values in enumerate(rows):
            if self.file and every and self.rows % every == 0:
                self._save()
            if not self.file:
                self._open()
            if not room:
                room = min(length - done, every - self.rows % every if every else length)
                self._make_room(room)
            self._write_row(values)
            self.rows, room = self.rows + 1, room - 1
        self.counts.output += length
        yield pa.array(np.arange(length)), ()

    def finish(self) -> None:
        if not self.file and self.writer.opens_without_rows:
            self._open()
        if self.file:
            self._save()

    def _open(self) -> None:
        writer = self.writer
        location = writer.output.location(self.started, self.number)
        reuses_file = not writer.replaces_file and staged_files(self.session).facts(location).exists
        template = locate(writer.template_file) if writer.template_file else None
        self.file = WorkbookFile(
            self.session, writer.output, location, _workbook_kind(writer), location if reuses_file else template
        )
        self.number += 1
        book = self.file.book
        if not (reuses_file or template):
            book.select(writer.sheet)
        keeps_sheet = book.has_sheet(writer.sheet) and not writer.replaces_sheet
        model = None if keeps_sheet else writer.template_sheet
        if model is not None and (not book.has_sheet(model) or model.lower() == writer.sheet.lower()):
            raise RowError(f"the workbook has no template sheet '{model}'. Correct its name.")
        book.select(writer.sheet, writer.replaces_sheet, writer.template_sheet, writer.hides_template)
        if writer.activates:
            book.activate()
        if writer.password is not None:
            book.protect(writer.password)
        self._find_first_row(book, reuses_file and keeps_sheet)

    def _find_first_row(self, book: Workbook, continues: bool) -> None:
        writer, end = self.writer, book.next_row()
        self.row = writer.start_at[0]
        if continues:
            self.row = (end if writer.appends else self.row) + writer.row_offset
        self.has_rows_below = self.row < end
        if continues and writer.empty_rows:
            self._make_room(writer.empty_rows)
            self.row += writer.empty_rows * (writer.appends or not writer.shifts_rows)
        if writer.has_header and not (continues and writer.omits_header_when_appending):
            self._write_titles()

    def _make_room(self, count: int) -> None:
        if self.file and self.writer.shifts_rows and self.has_rows_below:
            self.file.book.insert_rows(self.row, count)

    def _write_titles(self) -> None:
        self._make_room(1)
        for at, column in enumerate(self.columns):
            self._put(at, column.title, column.title_style)
        self.row += 1
        self.counts.output += 1

    def _write_row(self, values: Sequence[Any]) -> None:
        assert self.file
        for at, column in enumerate(self.columns):
            value = values[at]
            if value is not None and column.is_formula:
                value = Formula(value)
            place = self._put(at, value, column.style)
            if column.notes is not None:
                self.file.book.annotate(place, *values[column.notes : column.notes + 3])
        self.row += 1

    def _put(self, column: int, value: Value, style: Style) -> Place:
        assert self.file
        place = (self.row, self.writer.start_at[1] + column)
        self.file.put(place, value, Style() if self.writer.keeps_styles and self.file.book.has_cell(place) else style)
        return place

    def _save(self) -> None:
        assert self.file
        if self.writer.has_footer:
            self._write_titles()
        self.file.save(self.writer.fits_columns)
        self.file = None


def _workbook_kind(writer: ExcelWriter) -> Any:
    if writer.output.extension.lower() == ".xlsx":
        from kettle_bridge.connectors.workbooks.xlsx import XlsxWorkbook

        return XlsxWorkbook
    from kettle_bridge.connectors.workbooks.xls import XlsWorkbook

    return XlsWorkbook
