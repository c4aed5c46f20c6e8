"""Instants to the dates and times of SQL and back, by Java's calendar, as JDBC drivers do it."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.errors import RowError
from kettle_bridge.jdk.calendar import day_number_of, moment_at
from kettle_bridge.jdk.zone_columns import instants_of, offsets_at, ticks_of, wall_clock_of
from kettle_bridge.jdk.zones import DAY, zone_named

# Between these milliseconds, Arrow's calendar is Java's and a year has four digits.
_PLAIN = (-12_212_553_600_000, 253_402_300_800_000)
_MOMENT = re.compile(
    r"(?:(\d+)-(\d\d)-(\d\d))? ?(?:(\d+):(\d\d):(\d\d)(?:\.(\d+))?)?(?:([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?)?( BC)?"
)
# What PostgreSQL's JDBC driver takes for them, in milliseconds.
INFINITIES = {"infinity": 9_223_372_036_825_200_000, "-infinity": -9_223_372_036_832_400_000}


def moment_texts(instants: pa.Array, zone: str, with_time: bool, offsets: bool, fractions: bool) -> pa.Array:
    """`2024-02-29 13:00:00.250`. Without `fractions`, they are cut off.

    With `offsets` it is `13:00:00.25+01`, as PostgreSQL's JDBC driver spells it. A text column keeps that spelling.
    """
    scale = 1000 if instants.type.unit == "us" else 1
    millis = ticks_of(instants) // scale
    if len(millis) and not _PLAIN[0] + DAY <= millis.min() <= millis.max() < _PLAIN[1] - DAY:
        ticks = instants.view(pa.int64()).to_pylist()
        rare = [None if tick is None else _text(tick * 1000 // scale, zone, with_time, offsets) for tick in ticks]
        texts = pa.array(rare, pa.string())
        return texts if fractions else pc.replace_substring_regex(texts, r"\.\d+", "")
    texts = wall_clock_of(instants, zone).cast(pa.string())
    if not with_time or not fractions:
        texts = pc.utf8_slice_codeunits(texts, 0, 19 if with_time else 10)
    if not offsets:
        return texts
    if with_time and fractions:
        texts = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
    encoded = pa.array(offsets_at(millis, zone_named(zone))).dictionary_encode()
    suffixes = pa.array([_offset_text(each) for each in encoded.dictionary.to_pylist()], pa.string())
    return pc.binary_join_element_wise(texts, suffixes.take(encoded.indices), "" if with_time else " ")


def instants_from(texts: pa.Array, zone: str, has_offsets: bool = False) -> pa.Array:
    """The reverse, in microseconds, or in milliseconds if one is infinite. A time alone is on 1 January 1970."""
    try:
        parsed = texts.cast(pa.timestamp("us", "UTC" if has_offsets else None)).view(pa.timestamp("us"))
        if not len(parsed) or ticks_of(parsed).min() >= _PLAIN[0] * 1000:
            return parsed if has_offsets else instants_of(parsed, zone)
    except pa.ArrowInvalid:
        pass
    encoded = texts.dictionary_encode()
    micros = [_instant(text, zone) for text in encoded.dictionary.to_pylist()]
    if any(abs(each) >= 2**63 for each in micros):
        return pa.array([each // 1000 for each in micros], pa.timestamp("ms")).take(encoded.indices)
    return pa.array(micros, pa.timestamp("us")).take(encoded.indices)


def _instant(text: str, zone: str) -> int:
    if text in INFINITIES:
        return INFINITIES[text] * 1000
    match = _MOMENT.fullmatch(text)
    if not match or (match[1] and "00" in (match[2], match[3])) or int(match[4] or 0) > 24:
        raise RowError(f"'{text}' is not a date that Java can hold. Correct it, or select it as text.")
    year, month, day = (int(part) for part in match.group(1, 2, 3)) if match[1] else (1970, 1, 1)
    wall_clock = day_number_of(1 - year if match[12] else year, month, day) * DAY + _millis(*match.group(4, 5, 6))
    if match[8]:
        offset = int(f"{match[8]}1") * _millis(*match.group(9, 10, 11))
    else:
        offset = zone_named(zone).offset_at_wall_clock(wall_clock)
    return (wall_clock - offset) * 1000 + int((match[7] or "").ljust(6, "0")[:6])


def _millis(hours: str | None, minutes: str | None, seconds: str | None) -> int:
    return ((int(hours or 0) * 60 + int(minutes or 0)) * 60 + int(seconds or 0)) * 1000


def _text(micros: int, zone: str, with_time: bool, offsets: bool) -> str:
    for text, millis in INFINITIES.items():
        if micros == millis * 1000:
            return text
    offset = zone_named(zone).offset(micros // 1000)
    at = moment_at(micros // 1000, offset)
    time = f"{at.hour:02}:{at.minute:02}:{at.second:02}.{micros % 1_000_000:06}" if with_time else ""
    time = time.rstrip("0").rstrip(".") if offsets else time
    day = f"{at.year if at.year > 0 else 1 - at.year:04}-{at.month:02}-{at.day:02}"
    return f"{day} {time}{_offset_text(offset) if offsets else ''}".rstrip() + ("" if at.year > 0 else " BC")


def _offset_text(millis: int) -> str:
    minutes, seconds = divmod(abs(millis) // 1000, 60)
    text = f"{'-' if millis < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return text.removesuffix(":00").removesuffix(":00")
