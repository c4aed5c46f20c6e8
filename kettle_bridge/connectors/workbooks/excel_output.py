"""Writes rows into an xls sheet as Microsoft Excel Output does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.files.output import FileOutput, now
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.connectors.workbooks.excel_writer import SheetColumn
from kettle_bridge.connectors.workbooks.workbook import Style, Value, jxl_day
from kettle_bridge.connectors.workbooks.workbook_file import WorkbookFile, cell_values
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class ExcelOutput:
    output: FileOutput
    columns: tuple[SheetColumn, ...]
    lists_columns: bool  # if not, they are unknown to Kettle until a row arrives
    sheet: str
    timezone: str
    opens_at_start: bool
    split_every: int
    has_footer: bool
    appends: bool
    skips_nulls: bool
    fits_columns: bool
    header_height: int | None
    password: str | None = field(repr=False)
    row_by_row: bool = False
    needs: tuple[str, ...] = ("xlwt",)

    def start(self, session: Session) -> "_Run":
        return _Run(self, session)


class _Run:
    """Kettle puts each value below the last cell of its own column, so that one after a skipped null moves up."""

    def __init__(self, settings: ExcelOutput, session: Session) -> None:
        self.settings, self.session = settings, session
        self.started, self.number, self.rows = now(), 0, 0
        self.columns = settings.columns if settings.lists_columns else ()
        self.file: WorkbookFile | None = None
        self.needs_header = False
        if settings.opens_at_start:
            self._open()

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        settings, self.columns = self.settings, self.settings.columns
        for values in cell_values(arguments, [column.is_date for column in self.columns], settings.timezone, jxl_day):
            if self.rows and settings.split_every and self.rows % settings.split_every == 0:
                self.finish()
            if not self.file:
                self._open()
            if self.needs_header:
                self._write_titles()
            for at, (value, column) in enumerate(zip(values, self.columns, strict=True)):
                if value is not None:
                    self._put(at, value, column.style)
                elif not settings.skips_nulls:
                    self._put(at, "", Style())
            self.rows += 1
        self.session.lines_of(settings.output.origin).output += length
        yield pa.array(np.arange(length)), ()

    def finish(self) -> None:
        if self.file:
            if self.settings.has_footer:
                self._write_titles()
            self.file.save(self.settings.fits_columns)
            self.file = None

    def _open(self) -> None:
        from kettle_bridge.connectors.workbooks.xls import XlsWorkbook

        settings = self.settings
        location = settings.output.location(self.started, self.number)
        continues = settings.appends and staged_files(self.session).facts(location).exists
        self.file = WorkbookFile(self.session, settings.output, location, XlsWorkbook, location if continues else None)
        self.number += 1
        book = self.file.book
        # Whatever its setting says, Kettle writes a header exactly when the sheet is new.
        self.needs_header = not book.has_sheet(settings.sheet)
        book.select(settings.sheet)
        self.next_rows = [book.next_row(column) for column in range(len(settings.columns))]
        if settings.password is not None:
            book.protect(settings.password)
        if settings.header_height:
            book.set_height(0, settings.header_height)

    def _write_titles(self) -> None:
        self.needs_header = False
        for at, column in enumerate(self.columns):
            self._put(at, column.title, column.title_style)

    def _put(self, column: int, value: Value, style: Style) -> None:
        assert self.file
        self.file.put((self.next_rows[column], column), value, style)
        self.next_rows[column] += 1
