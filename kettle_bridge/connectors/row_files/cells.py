"""Reads the text of a cell as a typed value, for fields that declare no format of their own. It never guesses."""

import base64
import datetime as dt
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType

_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)
_SPACE_BETWEEN_GROUPS = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3}(?!\d))")
_ONE_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_NUMBER = {
    point: re.compile(
        rf"[+-]?(?=\{point}?\d)(\d*|[1-9]\d{{0,2}}(\{group}\d{{2,3}})*\{group}\d{{3}})(\{point}\d*)?([eE][+-]?\d{{1,4}})?"
    )
    for point, group in (".,", ",.")
}
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_LOOKS_LIKE_A_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|(\d\d?[-/.]\d\d?[-/.]|\d\d?[ -]{_MONTH}[ -]|{_MONTH} \d\d?, )\d{{4}})"
    r"([ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
# Such a cell must not turn a column of numbers or dates into text unnoticed.
_STRAY_IN_NUMBERS = re.compile(
    r"n/?a|null|none|-|#.*[!?]|#n/a|[+-]?(nan|inf|infinity)|total|"
    r"[$€£]|\([\d.,]+\)|[\d.,]+ ?[-%$€£]|-?[$€£] ?-?[\d.,]+",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"\d{4}")
# Parsing against both shows whether the text left out any part of the date.
_FILLERS = (dt.datetime(2004, 1, 1), dt.datetime(2008, 3, 2))


class BadCell(ValueError):
    """The message says what is wrong with the text, and what to do."""


class AmbiguousCell(BadCell):
    pass


@dataclass(frozen=True)
class Spelling:
    """What the user, or the file's format, has settled."""

    decimal: str | None = None
    date_order: str | None = None  # dmy or mdy
    point_is_decimal: bool = True  # whether 1.234 can be trusted to be less than two

    def reader(self, kind: KettleType) -> Callable[[str], Any]:
        readers: dict[KettleType, Callable[[str], Any]] = {
            INTEGER: self.integer,
            NUMBER: self.number,
            BIGNUMBER: lambda text: str(self.exact_number(text)),
            BOOLEAN: _boolean,
            DATE: self.moment,
            TIMESTAMP: self.moment,
            BINARY: _binary,
        }
        return readers[kind]

    def exact_number(self, text: str) -> Decimal:
        text = _SPACE_BETWEEN_GROUPS.sub("", text).replace("\u2212", "-")
        single = _ONE_GROUP.fullmatch(text)
        if single and not self.decimal and not (single[1] == "." and self.point_is_decimal):
            raise AmbiguousCell(
                f"its '{single[1]}' may mark decimals or thousands. Pass '--decimal=.' or '--decimal=,'"
            )
        for point in self.decimal or ".,":
            if _NUMBER[point].fullmatch(text):
                return Decimal(text.replace("," if point == "." else ".", "").replace(point, "."))
        raise BadCell("it is not a number. Correct it, or leave the cell empty")

    def integer(self, text: str) -> int:
        number = self.exact_number(text)
        if number != number.to_integral_value() or not -(2**63) <= number < 2**63:
            raise BadCell("it is not a whole number of at most 64 bits. Correct it, or give the field another type")
        return int(number)

    def number(self, text: str) -> float:
        return float(text if _NOT_FINITE.fullmatch(text) else self.exact_number(text))

    def moment(self, text: str) -> dt.datetime:
        orders = (
            [False] if _YEAR_FIRST.match(text) else [self.date_order == "dmy"] if self.date_order else [False, True]
        )
        readings = {_parse_date(text, day_first, filler) for day_first in orders for filler in _FILLERS}
        if None in readings or not _YEAR_FIRST.search(text) or len(readings) > len(orders):
            raise BadCell("it is not a date with day, month and four-digit year. Write it as 2024-01-31")
        if len(readings) > 1:
            raise AmbiguousCell("the day or the month may come first. Pass --date-order dmy or --date-order mdy")
        (moment,) = readings
        assert moment is not None
        if _contradicts(text, moment, self.date_order):
            raise BadCell("its day and month are not in the expected order. Write it as 2024-01-31")
        return moment

    def kind_of(self, text: str) -> KettleType | None:
        """The type that this text suggests, in a column whose type nobody declared."""
        if _STRAY_IN_NUMBERS.fullmatch(text):
            return None
        if text.lower() in ("true", "false"):
            return BOOLEAN
        if _LOOKS_LIKE_A_DATE.fullmatch(text):
            return TIMESTAMP if re.search(r":\d\d\.\d{4}", text) else DATE
        if not re.match(r"[-\u2212]?(0(?!\d)|[1-9])", text):
            return STRING  # leading zeros and plus signs belong to codes and phone numbers
        if re.fullmatch(r"\d+[eE]\d+", text):
            return STRING  # a code, such as 1E5: programs write a point or a sign
        try:
            number = self.exact_number(text)
        except BadCell as problem:
            return NUMBER if isinstance(problem, AmbiguousCell) else STRING
        if number.as_tuple().exponent != 0:
            return NUMBER
        return INTEGER if -(2**63) <= number < 2**63 else STRING


def fits_a_double(number: str) -> bool:
    """Whether a Number keeps every digit of it."""
    written = repr(float(number))
    return written == number or bool(_NOT_FINITE.fullmatch(number)) or Decimal(written) == Decimal(number)


def _parse_date(text: str, day_first: bool, filler: dt.datetime) -> dt.datetime | None:
    from dateutil import parser

    def zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise ValueError(name)  # abbreviations mean different zones in different countries
        return offset

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return parser.parse(text, default=filler, dayfirst=day_first, tzinfos=zone)
    except (ValueError, OverflowError):
        return None


def _contradicts(text: str, moment: dt.datetime, date_order: str | None) -> bool:
    """dateutil swaps day and month where only that gives a date."""
    leading = re.match(r"(\d{4}[-/.])?(\d\d?)[-/.]\d", text)
    if not leading or not (leading[1] or date_order):
        return False
    return int(leading[2]) != (moment.day if date_order == "dmy" and not leading[1] else moment.month)


def _boolean(text: str) -> bool:
    if text.lower() not in _TRUTH:
        raise BadCell("it is neither true nor false. Write true, false, Y, N, 1 or 0")
    return _TRUTH[text.lower()]


def _binary(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise BadCell("it is not Base64, which is how a text file holds binary values") from None
