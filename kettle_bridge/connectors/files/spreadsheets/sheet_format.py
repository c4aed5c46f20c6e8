"""Excel Input's reading of sheets. A cell's type decides how it is converted, so the values come out typed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kettle_bridge.connectors.files.archives import checked_zip
from kettle_bridge.connectors.files.reading import Chunk, FileFormat, Progress, in_chunks
from kettle_bridge.connectors.files.selection import File
from kettle_bridge.connectors.files.spreadsheets.cells import Cell, Row, Workbook
from kettle_bridge.connectors.files.spreadsheets.ods import OdsWorkbook
from kettle_bridge.connectors.files.spreadsheets.xls import XlsWorkbook
from kettle_bridge.connectors.files.spreadsheets.xlsx import XlsxWorkbook
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.strings import trim
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.values.conversion import convert_value, is_missing
from kettle_bridge.values.fields import FieldHolder, new_field
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType

_OLE = b"\xd0\xcf\x11\xe0"
# With strict types, the types of field that each type of cell may fill.
_FITS = {
    BOOLEAN: (STRING, BOOLEAN),
    DATE: (STRING, DATE),
    STRING: (STRING, BIGNUMBER, BINARY, TIMESTAMP),
    NUMBER: (STRING, INTEGER, NUMBER, BIGNUMBER),
}


@dataclass(frozen=True)
class SheetField:
    holder: FieldHolder
    trim: str
    repeats: bool

    @cached_property
    def sources(self) -> dict[KettleType | None, FieldHolder]:
        """For each type of cell, the formats that it is converted with."""
        formats = {
            name: getattr(self.holder, name)
            for name in ("mask", "decimal_symbol", "grouping_symbol", "currency_symbol")
        }
        return {kind: new_field(self.holder.name, kind, self.holder.environment, **formats) for kind in _FITS}


@dataclass(frozen=True)
class Sheet:
    name: str | None  # None: every sheet
    first_row: int
    first_column: int


@dataclass(frozen=True)
class SheetFormat(FileFormat):
    """The fields, then the sheet's name and the row's number in it."""

    engine: str  # JXL, POI, SAX_POI or ODS
    sheets: tuple[Sheet, ...]
    fields: tuple[SheetField, ...]
    timezone: str
    codec: str
    skips_empty: bool
    stops_on_empty: bool
    strict: bool
    on_error: str  # fail, null, skip or refuse
    needs = ("lxml", "xlrd")
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return [*(KettleType(field.holder.type) for field in self.fields), STRING, INTEGER]

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        with self._workbook(file) as book:
            for sheet in self.sheets:
                for name in book.sheet_names:
                    is_named = name == sheet.name or (
                        self.engine == "POI" and name.lower() == (sheet.name or "").lower()
                    )
                    if is_named or sheet.name is None:
                        yield from in_chunks(self._rows(file, book.rows(name), name, sheet))

    @contextmanager
    def _workbook(self, file: File) -> Iterator[Workbook]:
        with file.open() as stream:
            is_xls = stream.read(4) == _OLE
            if is_xls != (self.engine == "JXL") and self.engine != "POI":
                raise file.error(
                    f"the step's spreadsheet type {self.engine} does not read it. Choose the type that fits."
                )
            if is_xls and self.strict and self.on_error != "fail":
                raise file.unsupported("strict types with ignored errors are not supported for xls", "strict types")
            try:
                if is_xls:
                    yield XlsWorkbook(file, self.engine == "JXL", self.codec)
                elif self.engine == "ODS":
                    yield OdsWorkbook(file, checked_zip(stream))
                else:
                    yield XlsxWorkbook(file, checked_zip(stream), streaming=self.engine == "SAX_POI")
            except (LookupError, ValueError, TypeError, OverflowError, StopIteration, RuntimeError) as error:
                raise file.error(f"it is damaged, or no workbook of the type {self.engine} ({error}).") from None

    def _rows(self, file: File, rows: Iterator[Row], name: str, sheet: Sheet) -> Iterator[list[Any]]:
        previous = None
        for index, cells in self._without_gaps(rows, sheet.first_row):
            is_empty = all(cell.value == "" for cell in cells.values())
            stops = is_empty and self.stops_on_empty
            values = self._values(file, cells, sheet.first_column, f"sheet '{name}', row {index + 1}")
            if values is not None and not (is_empty and self.skips_empty):
                for at, field in enumerate(self.fields):
                    if field.repeats and previous and not stops and is_missing(values[at], field.holder):
                        values[at] = previous[at]
                previous = values
                yield [*values, name, index + 1]
            if stops:
                return

    def _without_gaps(self, rows: Iterator[Row], first: int) -> Iterator[Row]:
        """PDI's streaming reader gives the next row again for each one that the file leaves out."""
        wanted, has_begun = first, False
        for index, cells in rows:
            if index >= 2**24:
                raise ValueError(f"row {index + 1}")
            if self.engine == "SAX_POI" and not has_begun and 0 < index >= first:
                cells = {}
            filler = cells if self.engine == "SAX_POI" and has_begun else {}
            yield from ((at, filler) for at in range(wanted, index))
            if index >= wanted:
                yield index, cells
            wanted, has_begun = max(wanted, index + 1), True

    def _values(self, file: File, cells: dict[int, Cell], first: int, place: str) -> list[Any] | None:
        values: list[Any] = [None] * len(self.fields)
        for at, field in enumerate(self.fields):
            cell = cells.get(first + at)
            if cell is None or cell.type is None:
                continue
            problem = None
            if self.strict and (cell.is_formula or field.holder.type not in _FITS[cell.type]):
                problem = f"the cell holds a {'formula' if cell.is_formula else cell.type}, and types are strict."
            try:
                values[at] = self._value(cell, field)
            except RowError as error:
                problem = str(error)
            if problem and self.on_error == "fail":
                raise file.error(f"{place}, field '{field.holder.name}': {problem}")
            if problem and self.on_error == "refuse":
                raise file.unsupported("writing the numbers of bad rows to a file is not supported", "error files")
            if problem and self.on_error == "skip":
                return None
        return values

    def _value(self, cell: Cell, field: SheetField) -> Any:
        value: Any = trim(cell.value, field.trim) if cell.type is STRING else cell.value
        if cell.type is DATE:
            zone = zone_named(self.timezone)
            if self.engine in ("POI", "ODS"):  # these read the clock in the zone, and Kettle shifts that twice
                instant = value - zone.offset_at_wall_clock(value)
                value = instant + zone.offset(instant)
            value -= zone.offset(value)
        return value if cell.type is field.holder.type else convert_value(value, field.sources[cell.type], field.holder)
