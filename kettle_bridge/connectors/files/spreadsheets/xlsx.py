"""Office Open XML workbooks, a row at a time."""

import math
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from kettle_bridge.connectors.files.selection import File
from kettle_bridge.connectors.files.spreadsheets.cells import Cell, Row, is_date_for_poi, poi_clock
from kettle_bridge.connectors.files.xml_documents import discard, ended_elements, local_name, parsed_xml
from kettle_bridge.values.types import BOOLEAN, DATE, NUMBER, STRING

_ANY_SIZE = (math.inf, math.inf)
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")


class XlsxWorkbook:
    """`streaming` stands for PDI's own reader, which differs a little from POI's."""

    def __init__(self, file: File, archive: zipfile.ZipFile, streaming: bool) -> None:
        self.file, self.archive, self.streaming = file, archive, streaming
        (path,) = (target for _, kind, target in self._links("") if kind == "officeDocument")
        book, links = self._part(path), self._links(path)
        targets, parts = {id: target for id, _, target in links}, {kind: target for _, kind, target in links}
        self.paths = {
            sheet.get("name"): targets[next(value for name, value in sheet.items() if name.endswith("}id"))]
            for sheet in book.iterfind("{*}sheets/{*}sheet")
        }
        self.sheet_names = list(self.paths)
        from_1904 = any(each.get("date1904") in ("1", "true") for each in book.iterfind("{*}workbookPr"))
        self.from_1904 = from_1904 and not streaming
        self.strings = [_text(each) for each in self._elements(parts.get("sharedStrings"), "si")]
        self.is_date = self._date_styles(parts["styles"]) if "styles" in parts else []

    def rows(self, sheet: str) -> Iterator[Row]:
        index, (most_rows, most_columns) = -1, self._declared_size(sheet) if self.streaming else _ANY_SIZE
        for row in self._elements(self.paths[sheet], "row"):
            index, column, cells = int(row.get("r", index + 2)) - 1, -1, {}
            for element in row.iterchildren("{*}c"):
                column = _column(element.get("r")) if element.get("r") else column + 1
                if cell := self._cell(element):
                    cells[column] = cell
            if cells and (index >= most_rows or max(cells) >= most_columns):
                raise self.file.unsupported(
                    f"sheet '{sheet}' has cells outside the size that it declares, which PDI's streaming reader would "
                    "lose. Choose the spreadsheet type 'Excel 2007 XLSX (Apache POI)'",
                    "xlsx size",
                )
            yield index, cells

    def _declared_size(self, sheet: str) -> tuple[float, float]:
        for dimension in self._elements(self.paths[sheet], "dimension"):
            last = re.search(r":([A-Z]+)(\d+)", dimension.get("ref", ""))
            return (int(last[2]), _column(last[1]) + 1) if last else _ANY_SIZE
        return 0, 0

    def _cell(self, element: Any) -> Cell | None:
        kind, parts = element.get("t", "n"), {local_name(child): child for child in element}
        value, is_formula = parts["v"].text or "" if "v" in parts else None, "f" in parts
        if kind == "inlineStr" and "is" in parts:
            return Cell(STRING, _text(parts["is"]), is_formula or self.streaming)
        if value is None and (self.streaming or (not is_formula and kind == "n")):
            return None
        if kind == "e":
            return Cell(None, value) if self.streaming else None
        if kind == "b":
            return Cell(BOOLEAN, value == "1", is_formula)
        if kind == "s":
            return Cell(STRING, self.strings[int(value)] if value else "", is_formula)
        if kind in ("str", "inlineStr"):
            return Cell(
                STRING, (value or "") if self.streaming else _unescaped(value or ""), is_formula or self.streaming
            )
        if kind != "n":
            raise self.file.unsupported(f"cell {element.get('r')} has the type '{kind}', which POI lacks", "xlsx cell")
        number, style = float(value or 0), int(element.get("s", 0))
        if number >= 0 and style < len(self.is_date) and self.is_date[style]:
            return Cell(DATE, poi_clock(number, self.from_1904), is_formula)
        return Cell(NUMBER, number, is_formula)

    def _date_styles(self, path: str) -> list[bool]:
        styles = self._part(path)
        formats = {
            int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        numbers = [int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf")]
        return [is_date_for_poi(number, formats.get(number)) for number in numbers]

    def _links(self, path: str) -> list[tuple[str, str, str]]:
        """The id, kind and path of each part that this one refers to."""
        folder, name = posixpath.split(path)
        return [
            (
                link.get("Id"),
                link.get("Type").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:],
            )
            for link in self._part(posixpath.join(folder, "_rels", f"{name}.rels")).iterfind("{*}Relationship")
        ]

    def _part(self, path: str) -> Any:
        with self.archive.open(path) as stream:
            return parsed_xml(self.file, stream)

    def _elements(self, path: str | None, tag: str) -> Iterator[Any]:
        if path:
            with self.archive.open(path) as stream:
                for element in ended_elements(self.file, stream, tag):
                    yield element
                    discard(element)


def _column(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _text(element: Any) -> str:
    """Without the phonetic guides."""
    runs = element.findall("{*}r/{*}t") or element.findall("{*}t")
    return _unescaped("".join(each.text or "" for each in runs))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
