"""A sheet's cells, and how Apache POI and JXL tell and read dates."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from kettle_bridge.values.types import KettleType

DAY = 86_400_000
_BUILT_IN_DATES = (*range(14, 23), 45, 46, 47)
# Days from the day before each system's first to 1970.
_EPOCHS = {False: 25_569, True: 24_107}


class Cell(NamedTuple):
    """A Date is the time on the clock, in milliseconds since 1970. A cell without a type holds an error."""

    type: KettleType | None
    value: Any
    is_formula: bool = False


# A row's index from 0, and its cells by column.
Row = tuple[int, dict[int, Cell]]


class Workbook(Protocol):
    @property
    def sheet_names(self) -> Sequence[str]: ...

    def rows(self, sheet: str) -> Iterator[Row]:
        """Those that the file has, in order."""


@lru_cache(maxsize=1024)
def is_date_for_poi(number: int, format: str | None) -> bool:
    if number in _BUILT_IN_DATES or not format:
        return number in _BUILT_IN_DATES
    format = re.sub(r"\\([-,. \\])|;@", r"\1", format)
    if re.fullmatch(r"\[([hH]+|[mM]+|[sS]+)\]", format):
        return True
    for prefix in (r"\[DBNum[123]\]", r"\[\$-.*?\]", r"\[[a-zA-Z]+\]"):
        format = re.sub(f"^{prefix}", "", format)
    if 0 < format.find(";") < len(format) - 1:
        format = format.partition(";")[0]
    return bool(
        re.search("[yYmMdDhHsS]", format)
        and re.fullmatch(r'[\[\]yYmMdDhHsS\-T/\u5e74\u6708\u65e5,. :"\\]+0*[ampAMP/]*', format)
    )


def is_date_for_jxl(number: int, format: str | None) -> bool:
    parts = ("dd", "mm", "yy", "hh", "ss", "m/", "/d")
    return number in _BUILT_IN_DATES or any(part in (format or "") or part.upper() in (format or "") for part in parts)


def poi_clock(days: float, from_1904: bool) -> int:
    whole = math.floor(days)
    # Excel counts a 29 February 1900.
    return (whole + (not from_1904 and whole < 61) - _EPOCHS[from_1904]) * DAY + int((days - whole) * DAY + 0.5)


def jxl_clock(days: float, from_1904: bool) -> int:
    days += not from_1904 and abs(days) >= 1 and days < 61
    return math.floor((days - _EPOCHS[from_1904]) * 86_400 + 0.5) * 1000
