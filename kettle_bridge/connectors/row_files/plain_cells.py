"""Spellings that Arrow's own cast reads, and that are never ambiguous."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.row_files.cells import Spelling
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, NUMBER, TIMESTAMP, KettleType, null_where

_PLAIN: dict[KettleType | None, str] = {
    BOOLEAN: "^(true|false)$",
    INTEGER: r"^(0|-?[1-9]\d{0,17})$",
    NUMBER: r"^-?(0|[1-9]\d{0,17})(\.\d{1,24})?$",
    DATE: r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,3})?)?$",
    TIMESTAMP: r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?$",
}
# Where 1.234 may be a thousand and more.
_CAUTIOUS_NUMBER = r"^-?(0|[1-9]\d{0,17})(\.(\d\d?|\d{4,24}))?$"


def all_plain(texts: pa.Array, kind: KettleType, spelling: Spelling) -> bool:
    pattern = _pattern(kind, spelling)
    if pattern and _look_plain(texts, kind, pattern):
        return True
    return bool(pattern and pc.all(pc.match_substring_regex(texts, pattern), min_count=0).as_py())


def not_plain(texts: pa.Array, kind: KettleType | None, spelling: Spelling) -> pa.Array:
    pattern = _pattern(kind, spelling)
    return texts.filter(pc.invert(pc.match_substring_regex(texts, pattern))) if pattern else texts.drop_null()


def longest(texts: pa.Array) -> int:
    return pc.max(pc.binary_length(texts)).as_py() or 0


def stripped(texts: pa.Array) -> pa.Array:
    return empty_as_null(pc.utf8_trim_whitespace(texts))


def empty_as_null(texts: pa.Array) -> pa.Array:
    is_empty = pc.equal(pc.binary_length(texts), 0)
    return null_where(is_empty, texts)


def _pattern(kind: KettleType | None, spelling: Spelling) -> str | None:
    if kind is NUMBER and spelling.decimal == ",":
        return _PLAIN[INTEGER]
    return (
        _CAUTIOUS_NUMBER if kind is NUMBER and not (spelling.decimal or spelling.point_is_decimal) else _PLAIN.get(kind)
    )


def _look_plain(texts: pa.Array, kind: KettleType, pattern: str | None) -> bool:
    """The commonest cases, told from the bytes several times faster than by the pattern."""
    if not 0 < longest(texts) <= 18:
        return False
    _, offsets, data = texts.buffers()
    starts, codes = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4), np.frombuffer(data, np.uint8)
    sizes, used = np.diff(starts), codes[starts[0] : starts[-1]]
    if np.count_nonzero(sizes) != len(texts) - texts.null_count:
        return False
    if kind is DATE:
        is_day = np.isin(sizes, (0, 10)).all() and (used.reshape(-1, 10)[:, [4, 7]] == ord("-")).all()
        return bool(is_day and np.count_nonzero(used - np.uint8(ord("0")) < 10) * 10 == len(used) * 8)
    has_points = pattern == _PLAIN[NUMBER]
    if kind not in (INTEGER, NUMBER) or used.max() > ord("9") or used.min() < ord("." if has_points else "0"):
        return False
    longer = starts[:-1][sizes > 1]
    if ((codes[longer] == ord("0")) & (codes[longer + 1] != ord("."))).any():
        return False
    if not has_points:
        return True
    try:
        texts.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return not (codes[starts[:-1][sizes > 0]] == ord(".")).any()
