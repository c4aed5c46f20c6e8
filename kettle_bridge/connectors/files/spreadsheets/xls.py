"""Excel 97-2003 workbooks, through xlrd."""

import io
from collections.abc import Iterator

from kettle_bridge.connectors.files.selection import File
from kettle_bridge.connectors.files.small_formats import whole_content
from kettle_bridge.connectors.files.spreadsheets import cells
from kettle_bridge.connectors.files.spreadsheets.cells import Cell, Row
from kettle_bridge.connectors.files.text import decoded
from kettle_bridge.values.types import BOOLEAN, DATE, NUMBER, STRING

_TEXTS_SAMPLED = 20
_TEXT, _NUMBER, _DATE, _BOOLEAN, _ERROR = range(1, 6)


class XlsWorkbook:
    """As JXL reads it, or else as POI does."""

    def __init__(self, file: File, is_jxl: bool, codec: str) -> None:
        import xlrd

        content = whole_content(file)
        try:
            book = xlrd.open_workbook(
                file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
            )
        except Exception as error:  # xlrd fails in many ways on a damaged file
            if "ncrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in content:
                raise file.unsupported("a workbook with a password is not supported", "encrypted workbook") from None
            raise file.error(f"it is not an xls workbook, or is damaged ({error}).") from None
        self.book, self.is_jxl, self.sheet_names = book, is_jxl, book.sheet_names()
        self.file, self.content, self.codec = file, content, codec
        self.narrow: list[bool] = []
        is_date = cells.is_date_for_jxl if is_jxl else cells.is_date_for_poi
        formats = {number: each.format_str for number, each in book.format_map.items()}
        self.is_date = [is_date(style.format_key, formats.get(style.format_key)) for style in book.xf_list]

    def rows(self, sheet: str) -> Iterator[Row]:
        found = self.book.sheet_by_name(sheet)
        for index in range(found.nrows):
            row = {
                column: self._cell(cell.ctype, cell.value, cell.xf_index)
                for column, cell in enumerate(found.row(index))
            }
            yield index, {column: cell for column, cell in row.items() if cell}
        last = found._dimnrows - 1 if self.is_jxl else max(found.rowinfo_map, default=-1)
        if last >= found.nrows:
            yield last, {}

    def _cell(self, kind: int, value: str | float, style: int) -> Cell | None:
        if kind == _TEXT:
            return Cell(STRING, self._as_jxl_reads(str(value)) if self.is_jxl else value)
        if kind == _BOOLEAN:
            return Cell(BOOLEAN, bool(value))
        if kind not in (_NUMBER, _DATE):
            return Cell(None, "error") if kind == _ERROR and self.is_jxl else None
        number = float(value)
        if self.is_date[style] and (self.is_jxl or number >= 0):
            return Cell(DATE, (cells.jxl_clock if self.is_jxl else cells.poi_clock)(number, bool(self.book.datemode)))
        return Cell(NUMBER, number)

    def _as_jxl_reads(self, text: str) -> str:
        """JXL takes a text that is stored with a byte for each character to be in the step's encoding, not Latin-1."""
        if text.isascii() or max(text) > "\xff":
            return text
        narrow = text.encode("latin-1")
        # xlrd does not tell how a text was stored, but each program stores all such texts one way.
        if len(self.narrow) < _TEXTS_SAMPLED:
            size = len(text).to_bytes(2, "little")
            is_narrow, is_wide = (
                size + b"\0" + narrow in self.content,
                size + b"\1" + text.encode("utf-16-le") in self.content,
            )
            self.narrow += [is_narrow] * (is_narrow != is_wide)
        if (misread := decoded(narrow, self.codec)) != text and len(set(self.narrow)) != 1:
            raise self.file.unsupported(
                "how JXL reads its accented letters cannot be told. Set the encoding to ISO-8859-1", "xls encoding"
            )
        return misread if self.narrow[:1] == [True] else text
