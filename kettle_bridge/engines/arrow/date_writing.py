"""Columns of dates to text, for the years 1600 to 9999 and masks without weeks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import bytes_of
from kettle_bridge.engines.arrow.date_reading import MONTH_STARTS
from kettle_bridge.engines.arrow.kernel import Partial
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.calendar import day_number_of
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.date_mask import Part
from kettle_bridge.jdk.zone_columns import offsets_at
from kettle_bridge.jdk.zones import DAY

_FIRST, _END = day_number_of(1600, 1, 2) * DAY, day_number_of(9999, 12, 30) * DAY


def written_dates(
    instants: np.ndarray, format: DateFormat, literals: Mapping[str, pa.Array] | None = None
) -> Partial | None:
    """`literals` has columns to write in place of some of the mask's literal texts."""
    if not format.parts or any(part.width and part.text not in "yMLdHkKhmsSEauzZX" for part in format.parts):
        return None
    exact = (instants >= _FIRST) & (instants < _END)
    instants = np.where(exact, instants, 0)
    days, clock = np.divmod(instants + offsets_at(instants, format.calendar.zone), DAY)
    months, clock = np.searchsorted(MONTH_STARTS, days, "right") - 1, clock.astype(np.int32)
    numbers: dict[str, Callable[[], Any]] = {
        "y": lambda: months // 12 + 1600,
        **dict.fromkeys("ML", lambda: months % 12 + 1),
        "d": lambda: days - MONTH_STARTS[months] + 1,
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
    pieces = []
    for part in format.parts:
        if not part.width:
            pieces.append((literals or {}).get(part.text, part.text))
        elif part.text in numbers:
            pieces.append(_spelt(numbers[part.text](), part, format))
        else:
            pieces.append(_zones(instants, part, format))
            exact &= pieces[-1].is_valid().to_numpy(zero_copy_only=False)
    if all(isinstance(piece, str) for piece in pieces):
        return None
    return Partial(_joined(pieces, len(instants)), pa.array(~exact))


def _joined(pieces: list[str | pa.Array], length: int) -> pa.Array:
    """Most masks give every row the same width, and filling a table of bytes is several times as fast as joining."""
    columns = list(map(_of_one_width, pieces))
    if any(column is None for column in columns):
        return pc.binary_join_element_wise(*(p if isinstance(p, str) else p.cast(pa.string()) for p in pieces), "")
    rows = np.empty(length, [(str(at), column.dtype) for at, column in enumerate(columns)])
    for at, column in enumerate(columns):
        rows[str(at)] = column
    offsets = np.arange(length + 1, dtype=np.int32) * rows.itemsize
    return pa.StringArray.from_buffers(length, pa.py_buffer(offsets), pa.py_buffer(rows.view(np.uint8)))


def _of_one_width(piece: str | pa.Array) -> Any:
    """Each row's bytes; None if their number differs from row to row."""
    if isinstance(piece, str):
        return np.frombuffer(piece.encode(), f"V{len(piece.encode())}") if piece else None
    if not pa.types.is_dictionary(piece.type):
        return None
    starts, data = bytes_of(piece.dictionary)
    widths = np.unique(np.diff(starts))
    return data.view(f"V{widths[0]}").take(piece.indices.to_numpy()) if len(widths) == 1 and widths[0] else None


def _zones(instants: np.ndarray, part: Part, format: DateFormat) -> pa.Array:
    """The zone's name or offset. Null on the days when it changes, and where it is refused."""
    alone = replace(format, mask=part.text * part.width)
    days = pc.dictionary_encode(pa.array(instants // DAY))
    names = pa.array([_zone_on(day, alone) for day in days.dictionary.to_pylist()], pa.string())
    return names.take(days.indices)


@lru_cache(2**16)
def _zone_on(day: int, format: DateFormat) -> str | None:
    try:
        first, last = format.format(day * DAY), format.format((day + 1) * DAY - 1)
    except UnsupportedError:
        return None
    return first if first == last else None


def _spelt(numbers: np.ndarray, part: Part, format: DateFormat) -> pa.Array:
    """Names are numbered from 1."""
    if not part.is_number:
        return pa.DictionaryArray.from_arrays(numbers - 1, pa.array(format.names_for(part)), safe=False)
    numbers = numbers % 100 if part == ("y", 2) else numbers
    lowest, highest = numbers.min(initial=9999), numbers.max(initial=0)
    texts = pc.ascii_lpad(pa.array(np.arange(lowest, highest + 1)).cast(pa.string()), part.width, "0")
    return pa.DictionaryArray.from_arrays(numbers - lowest, texts, safe=False)
