"""Columns of dates to text and back, for the years 1600 to 9999 and masks without zones or weeks."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.kernel import Partial
from kettle_bridge.engines.arrow.zones import offsets_at, offsets_at_wall_clock
from kettle_bridge.values.calendar import day_number_of
from kettle_bridge.values.date_format import DateFormat, Part
from kettle_bridge.values.date_parsing import first_year_of_century
from kettle_bridge.values.number_mask import MalformedMaskError
from kettle_bridge.values.zones import DAY

# For each letter that is read: its usual number of digits, and its lowest and highest value.
_READ = {
    "y": (4, 1600, 9999),
    "M": (2, 1, 12),
    "d": (2, 1, 31),
    "H": (2, 0, 23),
    "m": (2, 0, 59),
    "s": (2, 0, 59),
    "S": (3, 0, 999),
}
_MILLISECONDS = {"H": 3_600_000, "m": 60_000, "s": 1000, "S": 1}
_FIRST, _END = day_number_of(1600, 1, 2) * DAY, day_number_of(9999, 12, 30) * DAY
# The day on which each month begins, from January 1600.
_MONTH_STARTS = np.arange("1600-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)

Fields = dict[str, np.ndarray]


def read_dates(texts: pa.Array, format: DateFormat) -> Partial | None:
    """Only dates that are valid as they stand, so that it does not matter whether the format is lenient."""
    if not _is_readable(format):
        return None
    filled = pc.binary_length(texts).fill_null(0).to_numpy() > 0
    instants, exact = np.zeros(len(texts), np.int64), np.zeros(len(texts), bool)
    for read in (_by_position, _by_pattern):
        rows = np.flatnonzero(filled & ~exact)
        if len(rows):
            fields, matches = read(texts if len(rows) == len(texts) else texts.take(rows), format)
            instants[rows], exact[rows] = _instants(fields, matches, format)
    return Partial(
        pa.array(instants, pa.timestamp("ms"), mask=None if exact.all() else ~exact), pa.array(filled & ~exact)
    )


def written_dates(
    instants: np.ndarray, format: DateFormat, literals: Mapping[str, pa.Array] | None = None
) -> Partial | None:
    """`literals` has columns to write in place of some of the mask's literal texts."""
    if not format.parts or any(part.width and part.text not in "yMLdHkKhmsSEau" for part in format.parts):
        return None
    exact = (instants >= _FIRST) & (instants < _END)
    instants = np.where(exact, instants, 0)
    days, clock = np.divmod(instants + offsets_at(instants, format.calendar.zone), DAY)
    months = np.searchsorted(_MONTH_STARTS, days, "right") - 1
    numbers: dict[str, Callable[[], np.ndarray]] = {
        "y": lambda: months // 12 + 1600,
        **dict.fromkeys("ML", lambda: months % 12 + 1),
        "d": lambda: days - _MONTH_STARTS[months] + 1,
        "H": lambda: clock // 3_600_000,
        "k": lambda: (clock // 3_600_000 - 1) % 24 + 1,
        "K": lambda: clock // 3_600_000 % 12,
        "h": lambda: (clock // 3_600_000 - 1) % 12 + 1,
        "m": lambda: clock // 60_000 % 60,
        "s": lambda: clock // 1000 % 60,
        "S": lambda: clock % 1000,
        "E": lambda: (days + 4) % 7 + 1,
        "u": lambda: (days + 3) % 7 + 1,
        "a": lambda: clock // (DAY // 2) + 1,
    }
    pieces = [
        _spelt(numbers[part.text](), part, format) if part.width else (literals or {}).get(part.text, part.text)
        for part in format.parts
    ]
    if all(isinstance(piece, str) for piece in pieces):
        return None
    return Partial(pc.binary_join_element_wise(*pieces, ""), pa.array(~exact))


def _spelt(numbers: np.ndarray, part: Part, format: DateFormat) -> pa.Array:
    """Names are numbered from 1."""
    if not part.is_number:
        return pa.array(format.names_for(part)).take(numbers - 1)
    numbers = numbers % 100 if part == ("y", 2) else numbers
    lowest, highest = numbers.min(initial=9999), numbers.max(initial=0)
    return pc.ascii_lpad(pa.array(np.arange(lowest, highest + 1)).cast(pa.string()), part.width, "0").take(
        numbers - lowest
    )


def _is_readable(format: DateFormat) -> bool:
    try:
        letters = [part.text for part in format.parts if part.width]
    except MalformedMaskError:
        return False
    # A digit or an E would be read as part of the number before it.
    return 0 < len(letters) == len(set(letters)) and all(
        part.text in _READ and part.is_number and part.width < 5 if part.width else not re.search(r"[\dE]", part.text)
        for part in format.parts
    )


def _widths(format: DateFormat) -> list[tuple[Part, int, bool]]:
    """Each part, its usual size in bytes, and whether it may have fewer digits than that."""
    widths = []
    for part, following in zip(format.parts, (*format.parts[1:], Part("", 0)), strict=True):
        if not part.width:
            widths.append((part, len(part.text.encode()), False))
        elif following.width:
            widths.append((part, part.width, False))
        elif part.text == "y":
            widths.append((part, 2 if part.width <= 2 else 4, False))
        else:
            widths.append((part, _READ[part.text][0], True))
    return widths


def _by_position(texts: pa.Array, format: DateFormat) -> tuple[Fields, np.ndarray]:
    widths = _widths(format)
    size = sum(width for _, width, _ in widths)
    matches = pc.binary_length(texts).to_numpy() == size
    fitting = texts if matches.all() else pc.if_else(matches, texts, " " * size)
    _, offsets, data = fitting.buffers()
    start = np.frombuffer(offsets, np.int32)[fitting.offset]
    places = iter(np.frombuffer(data, np.uint8, len(texts) * size, start).reshape(-1, size).T.copy())
    fields: Fields = {}
    for part, width, _ in widths:
        if not part.width:
            for byte in part.text.encode():
                matches &= next(places) == byte
            continue
        number = np.zeros(len(texts), np.int32)
        for _ in range(width):
            digit = next(places) - np.uint8(ord("0"))
            matches &= digit < 10
            number = number * 10 + digit
        fields[part.text] = number
    return fields, matches


def _by_pattern(texts: pa.Array, format: DateFormat) -> tuple[Fields, np.ndarray]:
    pattern = "".join(
        f"(?P<{part.text}>[0-9]{{{'1,' * may_be_shorter}{width}}})"
        if part.width
        else "".join(f"\\x{{{ord(character):x}}}" for character in part.text)
        for part, width, may_be_shorter in _widths(format)
    )
    found = pc.extract_regex(texts, f"^{pattern}$")
    numbers = (digits.cast(pa.int32()).fill_null(0).to_numpy() for digits in found.flatten())
    fields = dict(zip((field.name for field in found.type), numbers, strict=True))
    return fields, found.is_valid().to_numpy(zero_copy_only=False)


def _instants(fields: Fields, matches: np.ndarray, format: DateFormat) -> tuple[np.ndarray, np.ndarray]:
    exact = matches
    if any(part.text == "y" and part.width and width == 2 for part, width, _ in _widths(format)):
        first = first_year_of_century(format.calendar)
        fields["y"] = first + (fields["y"] - first) % 100
        exact = exact & (fields["y"] != first)
    for letter, numbers in fields.items():
        exact = exact & (numbers >= _READ[letter][1]) & (numbers <= _READ[letter][2])
    months = np.where(exact, (fields.get("y", 1970) - 1600) * 12 + fields.get("M", 1) - 1, 0)
    days = _MONTH_STARTS[months] + fields.get("d", 1) - 1
    exact &= days < _MONTH_STARTS[months + 1]
    wall_clock = days * DAY + sum(fields[letter] * unit for letter, unit in _MILLISECONDS.items() if letter in fields)
    zone = format.calendar.zone
    if zone.rules is None:
        return wall_clock - zone.standard_offset, exact
    offsets = offsets_at_wall_clock(wall_clock, zone)
    return wall_clock - offsets, exact & (offsets_at(wall_clock - offsets, zone) == offsets)
