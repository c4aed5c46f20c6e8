"""OpenDocument spreadsheets, as ODFDOM reads them."""

import zipfile
from collections.abc import Iterator
from datetime import date
from typing import Any

from kettle_bridge.connectors.files.selection import File
from kettle_bridge.connectors.files.spreadsheets.cells import DAY, Cell, Row
from kettle_bridge.connectors.files.xml_documents import local_name, parsed_xml
from kettle_bridge.values.types import BOOLEAN, DATE, NUMBER, STRING

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_MOST_ROWS, _MOST_COLUMNS, _MOST_SPACES = 2**24, 2**14, 2**16


class OdsWorkbook:
    def __init__(self, file: File, archive: zipfile.ZipFile) -> None:
        with archive.open("content.xml") as stream:
            tables = parsed_xml(file, stream).iterfind(f"{_OFFICE}body/*/{_TABLE}table")
        self.file, self.tables = file, {table.get(f"{_TABLE}name"): table for table in tables}
        self.sheet_names = list(self.tables)

    def rows(self, sheet: str) -> Iterator[Row]:
        rows = list(self.tables[sheet].iter(f"{_TABLE}table-row"))
        while rows and not any(len(cell) for cell in rows[-1].iterchildren(f"{_TABLE}table-cell")):
            rows.pop()
        index = 0
        for row in rows:
            cells, count = self._cells(row), self._count(row, f"{_TABLE}number-rows-repeated", _MOST_ROWS - index)
            yield from ((at, cells) for at in range(index if cells else index + count - 1, index + count))
            index += count

    def _cells(self, row: Any) -> dict[int, Cell]:
        elements = list(row.iterchildren("*"))
        while elements and not len(elements[-1]):
            elements.pop()
        cells: dict[int, Cell] = {}
        column = 0
        for element in elements:
            count = self._count(element, f"{_TABLE}number-columns-repeated", _MOST_COLUMNS - column)
            if cell := self._cell(element):
                cells |= dict.fromkeys(range(column, column + count), cell)
            column += count
        return cells

    def _cell(self, element: Any) -> Cell | None:
        kind, is_formula = element.get(f"{_OFFICE}value-type"), bool(element.get(f"{_TABLE}formula"))
        if kind in ("float", "currency", "percentage"):
            return Cell(NUMBER, float(element.get(f"{_OFFICE}value")), is_formula)
        if kind == "boolean":
            return Cell(BOOLEAN, element.get(f"{_OFFICE}boolean-value") == "true", is_formula)
        if kind == "date":  # ODFDOM drops the time of day
            day = date.fromisoformat(element.get(f"{_OFFICE}date-value")[:10])
            return Cell(DATE, (day - date(1970, 1, 1)).days * DAY, is_formula)
        if kind == "time":
            raise self.file.error("a cell holds a time, on which Kettle fails. Format it as text or a number.")
        return Cell(STRING, self._text(element), is_formula) if kind == "string" else None

    def _text(self, element: Any) -> str:
        name = local_name(element)
        own = " " * self._count(element, f"{_TEXT}c", _MOST_SPACES) if name == "s" else element.text or ""
        own = {"tab": "\t", "line-break": "\n", "": ""}.get(name, own)
        return own + "".join(self._text(child) + (child.tail or "") for child in element)

    def _count(self, element: Any, attribute: str, most: int) -> int:
        count = int(element.get(attribute, 1))
        if not 0 <= count <= most:
            raise self.file.error(f"it repeats a row, cell or space {count:,} times, which is past a sheet's limits.")
        return count
