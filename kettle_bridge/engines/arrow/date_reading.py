"""Columns of text to dates, for the years 1600 to 9999 and masks without weekdays, weeks or names of zones."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.kernel import Partial
from kettle_bridge.engines.arrow.number_text import escaped
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.date_mask import Part
from kettle_bridge.jdk.date_parsing import first_year_of_century
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.zone_columns import offsets_at, offsets_at_wall_clock
from kettle_bridge.jdk.zones import DAY

# The day on which each month begins, from January 1600.
MONTH_STARTS = np.arange("1600-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)

# The lowest and highest value of each letter. Halves of the day count from 1, and offsets are minutes.
_RANGES = {"y": (1600, 9999), "M": (1, 12), "d": (1, 31), "H": (0, 23), "h": (1, 12), "a": (1, 2), "m": (0, 59)}
_RANGES |= {"s": (0, 59), "S": (0, 999), "X": (-780, 840), "Z": (-780, 840)}
_MILLISECONDS = {"H": 3_600_000, "m": 60_000, "s": 1000, "S": 1}

Fields = dict[str, np.ndarray]


def read_dates(texts: pa.Array, format: DateFormat) -> Partial | None:
    """Only dates that are valid as they stand, so that it does not matter whether the format is lenient."""
    if not _is_readable(format):
        return None
    filled = pc.binary_length(texts).fill_null(0).to_numpy() > 0
    instants, exact = np.zeros(len(texts), np.int64), np.zeros(len(texts), bool)
    is_numeric = all(part.is_number for part in format.parts if part.width)
    for read in (_by_position, _by_pattern) if is_numeric else (_by_pattern,):
        rows = np.flatnonzero(filled & ~exact)
        if len(rows):
            fields, matches = read(texts if len(rows) == len(texts) else texts.take(rows), format)
            instants[rows], exact[rows] = _instants(fields, matches, format)
    values = pa.array(instants, pa.timestamp("ms"), mask=None if exact.all() else ~exact)
    return Partial(values, pa.array(filled & ~exact))


def _is_readable(format: DateFormat) -> bool:
    try:
        letters = "".join(part.text for part in format.parts if part.width)
    except MalformedMaskError:
        return False
    has_clash = len(set(letters)) < len(letters) or re.search("H.*[ha]|[ha].*H|X.*Z|Z.*X", letters)
    for part, following in _pairs(format):
        # A digit or an E would be read as part of a number, and a letter as part of a name.
        is_named = part.width and not part.is_number
        if (is_named and not following.is_number and following.text[:1].isalpha()) or (
            not part.width and re.search(r"[\dE]", part.text)
        ):
            return False
    is_known = all(part.text in _RANGES and part.width < 5 for part in format.parts if part.width)
    return bool(letters) and is_known and not has_clash


def _pairs(format: DateFormat) -> Iterator[tuple[Part, Part]]:
    return pairwise((*format.parts, Part("", 0)))


def _widths(format: DateFormat) -> list[tuple[Part, int, bool]]:
    """Each part, its usual size in bytes, and whether it may have fewer digits than that."""
    widths = []
    for part, following in _pairs(format):
        if not part.width:
            widths.append((part, len(part.text.encode()), False))
        elif following.is_number:
            widths.append((part, part.width, False))
        elif part.text == "y":
            widths.append((part, 2 if part.width <= 2 else 4, False))
        else:
            widths.append((part, 3 if part.text == "S" else 2, True))
    return widths


def _by_position(texts: pa.Array, format: DateFormat) -> tuple[Fields, np.ndarray]:
    """Texts in which every number has its usual size, read straight from their bytes."""
    widths = _widths(format)
    size = sum(width for _, width, _ in widths)
    matches = pc.binary_length(texts).to_numpy() == size
    fitting = texts if matches.all() else pc.if_else(matches, texts, pa.repeat(" " * size, len(texts)))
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
    """Java ignores what follows a date. Here that must begin with something that cannot continue it."""
    pattern = "".join(
        f"(?P<{part.text}>{_pattern(part, width, may_be_shorter, format)})" if part.width else escaped(part.text)
        for part, width, may_be_shorter in _widths(format)
    )
    found = pc.extract_regex(texts, f"^{pattern}(?:$|{'[ .T]' if format.parts[-1].is_number else ' '})")
    parts = [part for part in format.parts if part.width]
    fields = {part.text: _numbers(spelt, part, format) for part, spelt in zip(parts, found.flatten(), strict=True)}
    return fields, found.is_valid().to_numpy(zero_copy_only=False)


def _pattern(part: Part, width: int, may_be_shorter: bool, format: DateFormat) -> str:
    if part.is_number:
        return f"[0-9]{{{'1,' * may_be_shorter}{width}}}"
    if part.text in "XZ":
        minutes = {("X", 1): "", ("X", 3): ":[0-5][0-9]"}.get(part, "[0-5][0-9]")
        return "Z|" * (part.text == "X") + f"[+-][01][0-9]{minutes}"
    return "|".join(map(escaped, _names(part, format)))


def _names(part: Part, format: DateFormat) -> dict[str, int]:
    """Only English ones: in other languages, a name with what follows it may be another name."""
    names = format.names_for(part) if format.locale.startswith("en") else ()
    return {spelling: at for at, name in enumerate(names, 1) for spelling in (name, name.upper(), name.lower())}


def _numbers(spelt: pa.Array, part: Part, format: DateFormat) -> np.ndarray:
    if part.is_number:
        return spelt.cast(pa.int32()).fill_null(0).to_numpy()
    distinct = spelt.fill_null("").dictionary_encode()
    spellings = distinct.dictionary.to_pylist()
    if part.text in "XZ":
        numbers = [_minutes(offset) for offset in spellings]
    else:
        numbers = [_names(part, format).get(name, 0) for name in spellings]
    return np.array(numbers, np.int32)[distinct.indices.to_numpy()]


def _minutes(offset: str) -> int:
    size = int(offset[1:3] or 0) * 60 + int(offset[3:].lstrip(":") or 0)
    return -size if offset.startswith("-") else size


def _instants(fields: Fields, matches: np.ndarray, format: DateFormat) -> tuple[np.ndarray, np.ndarray]:
    exact = matches
    if any(part.text == "y" and part.width and width == 2 for part, width, _ in _widths(format)):
        first = first_year_of_century(format.calendar)
        fields["y"] = first + (fields["y"] - first) % 100
        exact = exact & (fields["y"] != first)
    for letter, numbers in fields.items():
        exact = exact & (numbers >= _RANGES[letter][0]) & (numbers <= _RANGES[letter][1])
    if "h" in fields or "a" in fields:
        fields["H"] = np.asarray(fields.get("h", 0) % 12 + (fields.get("a", 1) - 1) * 12)
    months = np.where(exact, (fields.get("y", 1970) - 1600) * 12 + fields.get("M", 1) - 1, 0)
    days = MONTH_STARTS[months] + fields.get("d", 1) - 1
    exact &= days < MONTH_STARTS[months + 1]
    wall_clock = days * DAY + sum(fields[letter] * unit for letter, unit in _MILLISECONDS.items() if letter in fields)
    zone, minutes = format.calendar.zone, fields.get("X", fields.get("Z"))
    if minutes is not None or zone.rules is None:
        return wall_clock - (zone.standard_offset if minutes is None else minutes * 60_000), exact
    offsets = offsets_at_wall_clock(wall_clock, zone)
    return wall_clock - offsets, exact & (offsets_at(wall_clock - offsets, zone) == offsets)
