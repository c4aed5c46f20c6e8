"""What the Excel steps need of a workbook, in either format."""

from dataclasses import dataclass
from typing import IO, Protocol

from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import shown
from kettle_bridge.jdk.strings import length
from kettle_bridge.jdk.zones import DAY

_LONGEST_TEXT = 32_767
_DAYS_TO_1970 = 25_569
_MARCH_1900 = 61  # Excel counts a 29 February 1900


@dataclass(frozen=True)
class Formula:
    text: str


Value = str | float | bool | Formula | None
Place = tuple[int, int]  # row and column, from 0


@dataclass(frozen=True)
class Style:
    """A cell keeps what it has, but for what is given here."""

    number_format: str | None = None
    like: tuple[str | None, Place] | None = None  # the cell to take the style of, and its sheet
    look: str = ""  # font, fill and alignment in xlwt's words; only for xls


class Workbook(Protocol):
    """Cells go to the selected sheet."""

    def has_sheet(self, name: str) -> bool: ...

    def select(self, name: str, fresh: bool = False, template: str | None = None, hides_template: bool = False) -> None:
        """A sheet that is missing, or must be `fresh`, is made: empty, or as a copy of the `template`."""

    def activate(self) -> None: ...

    def protect(self, password: str) -> None: ...

    def next_row(self) -> int:
        """The row after the last that has a cell."""

    def has_cell(self, place: Place) -> bool: ...

    def insert_rows(self, row: int, count: int) -> None: ...

    def put(self, place: Place, value: Value, style: Style) -> None:
        """None leaves the cell's value as it is."""

    def annotate(self, place: Place, link: str | None, comment: str | None, author: str | None) -> None: ...

    def set_width(self, column: int, characters: int) -> None: ...

    def save(self, file: IO[bytes]) -> None: ...


def poi_day(wall_clock: int) -> float:
    """A date as Excel's number. The two libraries of Kettle's steps round its last digit differently."""
    days, rest = divmod(wall_clock, DAY)
    serial = days + _DAYS_TO_1970
    return rest / DAY + (serial - (serial < _MARCH_1900)) if serial > 1 else -1.0


def jxl_day(wall_clock: int) -> float:
    serial = wall_clock / DAY + _DAYS_TO_1970
    return serial - (serial < _MARCH_1900)


def check_fits(place: Place, value: Value, rows: int, columns: int) -> None:
    if not (0 <= place[0] < rows and place[1] < columns):
        raise RowError(f"a sheet of this format ends at {rows:,} rows and {columns:,} columns. Split the rows.")
    if isinstance(value, str) and len(value) * 2 > _LONGEST_TEXT and length(value) > _LONGEST_TEXT:
        raise RowError(f"a cell holds at most {_LONGEST_TEXT:,} characters, and {shown(value, 40)} has more. Cut it.")
