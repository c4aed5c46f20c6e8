from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.ascii_text import (
    PAIR_BYTES,
    all_in_one,
    bytes_of,
    for_ascii_rows,
    is_ascii,
    unless_holding,
    with_bytes,
    without_bytes,
)
from kettle_bridge.engines.arrow.batch import Data
from kettle_bridge.engines.arrow.kernel import Partial, kernel
from kettle_bridge.jdk import strings
from kettle_bridge.jdk.strings import WHITESPACE
from kettle_bridge.plan.functions import text as functions

_ASCII_WHITESPACE = "".join(filter(str.isascii, WHITESPACE))
_TRIMS = {"left": "ltrim", "right": "rtrim", "both": "trim"}
_DIGITS = b"0123456789"
_NOT_DIGITS = bytes(code for code in range(256) if code not in _DIGITS)
_IS_IN_WORD = np.array([code < 128 and (chr(code).isalnum() or chr(code) == "_") for code in range(256)])
_END_OF_CYRILLIC = 0x530
# Past this, the exact form decides whether the text would be too long.
_MOST_PADDING = 1000


@kernel(functions.trim)
def trim(text: pa.Array, *, side: str) -> pa.Array:
    prefix, characters = ("ascii", _ASCII_WHITESPACE) if is_ascii(text) else ("utf8", WHITESPACE)
    return getattr(pc, f"{prefix}_{_TRIMS[side]}")(text, characters=characters)


@kernel(functions.upper)
def upper(text: pa.Array, *, language: str = "") -> pa.Array | Partial | None:
    return None if language else _with_case(text, "upper")


@kernel(functions.lower)
def lower(text: pa.Array, *, language: str = "") -> pa.Array | Partial | None:
    return None if language else _with_case(text, "lower")


def _with_case(text: pa.Array, case: str) -> pa.Array | Partial:
    if is_ascii(text):
        return getattr(pc, f"ascii_{case}")(text)
    changed = getattr(pc, f"utf8_{case}")(text)
    if not pc.match_substring_regex(all_in_one(text), _awkward_letters(case)).true_count:
        return changed
    return Partial(changed, pc.match_substring_regex(text, _awkward_letters(case)))


@cache
def _awkward_letters(case: str) -> str:
    """A pattern for the letters that Arrow changes differently from Java, and those that are not checked."""
    letters = list(map(chr, range(_END_OF_CYRILLIC)))
    changed = getattr(pc, f"utf8_{case}")(pa.array(letters)).to_pylist()
    exact: Callable[[str], str] = getattr(str, case)
    differing = "".join(letter for letter, other in zip(letters, changed, strict=True) if exact(letter) != other)
    return f"[Σ{differing}{chr(_END_OF_CYRILLIC)}-\U0010ffff]"


@kernel(functions.concat, takes_scalars=True)
def concat(*texts: Data) -> pa.Array:
    separators = texts[1::2]
    if len(texts) % 2 and separators and all(isinstance(each, pa.Scalar) and each == texts[1] for each in separators):
        return pc.binary_join_element_wise(*texts[::2], texts[1])
    return pc.binary_join_element_wise(*texts, "")


@kernel(functions.length)
def length(text: pa.Array) -> pa.Array | Partial:
    return unless_holding(text, PAIR_BYTES, pc.utf8_length(text).cast(pa.int64()))


@kernel(functions.substring)
def substring(text: pa.Array, *, start: int, end: int | None = None) -> pa.Array | Partial:
    return unless_holding(text, PAIR_BYTES, pc.utf8_slice_codeunits(text, start, 2**31 if end is None else end))


@kernel(functions.pad)
def pad(text: pa.Array, *, side: str, filler: str, size: int) -> pa.Array | Partial | None:
    if len(filler) != 1 or not filler.isascii() or not 0 <= size <= _MOST_PADDING:
        return None
    return unless_holding(text, PAIR_BYTES, (pc.utf8_lpad if side == "left" else pc.utf8_rpad)(text, size, filler))


@kernel(functions.contains)
def contains(text: pa.Array, *, part: str) -> pa.Array:
    return pc.match_substring(text, part) if _occurs(part, text) else pc.less(pc.binary_length(text), 0)


@kernel(functions.replace)
def replace(text: pa.Array, *, old: str, new: str) -> pa.Array:
    return pc.replace_substring(text, old, new) if _occurs(old, text) else text


def _occurs(part: str, text: pa.Array) -> bool:
    """One search through all rows is far quicker than one in each."""
    return part.encode() in bytes_of(text)[1].tobytes()


@kernel(functions.digits_only)
def digits_only(text: pa.Array) -> pa.Array | Partial:
    return for_ascii_rows(text, without_bytes(text, _NOT_DIGITS))


@kernel(functions.remove_digits)
def remove_digits(text: pa.Array) -> pa.Array | Partial:
    return for_ascii_rows(text, without_bytes(text, _DIGITS))


@kernel(functions.split)
def split(text: pa.Array, *, delimiter: str, keep_trailing: bool) -> pa.Array | Partial:
    pieces = pc.split_pattern(text, delimiter)
    return pieces if keep_trailing else Partial(pieces, pc.ends_with(text, delimiter))


@kernel(functions.split_enclosed)
def split_enclosed(text: pa.Array, *, delimiter: str, enclosure: str, remove_enclosure: bool) -> Partial | None:
    if not delimiter or not enclosure:
        return None
    is_unusual = pc.or_(pc.or_(pc.ends_with(text, delimiter), pc.equal(text, "")), pc.match_substring(text, enclosure))
    return Partial(pc.split_pattern(text, delimiter), is_unusual)


@kernel(functions.trim_spaces)
def trim_spaces(text: pa.Array, *, side: str) -> pa.Array:
    return getattr(pc, f"ascii_{_TRIMS[side]}")(text, characters=" ")


@kernel(functions.init_cap)
def init_cap(text: pa.Array, *, language: str = "") -> pa.Array | Partial | None:
    if language:
        return None
    (starts, small), (_, capital) = bytes_of(pc.ascii_lower(text)), bytes_of(pc.ascii_upper(text))
    in_word = _IS_IN_WORD[small]
    wide = np.flatnonzero((small >= 0xC0) & (small < 0xE0))
    codes = (small[wide].astype(np.int32) & 0x1F) << 6 | small[wide + 1] & 0x3F
    is_letter, cases, awkward = _two_byte_letters(int(codes.max(initial=0)) | 0x7F)
    in_word[wide] = in_word[wide + 1] = is_letter[codes]
    starts_word = np.append(True, ~in_word)
    starts_word[starts] = True
    changed = np.where(starts_word[:-1], capital, small)
    changed[wide], changed[wide + 1] = cases[starts_word[wide].astype(np.int8), codes].T
    values = with_bytes(text, starts, changed)
    return values if is_ascii(text) else Partial(values, pc.match_substring_regex(text, awkward))


@cache
def _two_byte_letters(last: int) -> tuple[np.ndarray, np.ndarray, str]:
    """By code: whether it belongs in a word, and its bytes within and at the start of one. Then the other letters."""
    is_letter, cases, awkward = np.zeros(0x800, bool), np.zeros((2, 0x800, 2), np.uint8), ""
    for code in range(0x80, last + 1):
        forms = [strings.init_cap("a" + chr(code))[1].encode(), strings.init_cap(chr(code)).encode()]
        is_letter[code] = strings.init_cap(chr(code) + "a")[1] == "a"
        if any(len(form) != 2 for form in forms):
            awkward, forms = awkward + chr(code), [chr(code).encode()] * 2
        cases[:, code] = list(map(list, forms))
    return is_letter, cases, f"[{awkward}\u0800-\U0010ffff]"
