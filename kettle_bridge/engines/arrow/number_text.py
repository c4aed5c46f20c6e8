"""Columns of numbers to text and back, for masks without an exponent or a percent sign."""

import re
from dataclasses import replace
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.engines.arrow.decimals import Decimals, prints_shortest
from kettle_bridge.engines.arrow.kernel import Partial
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.values.types import null_where

_POWERS = 10 ** np.arange(19, dtype=np.int64)
# A double identifies any decimal of this many digits, and Java then prints that decimal.
_SAFE_DIGITS = 15
_MOST_PLACES = 18  # that fit in 64 bits


def plain_numbers(texts: pa.Array, format: NumberFormat, fractions: bool) -> Partial | None:
    """Texts that are a sign, digits and separators, rewritten with a point and no grouping. Others become null."""
    try:
        layout = format.layout
    except MalformedMaskError:
        return None
    point, separator = format.point, format.separator if layout.group_size else ""
    if format.affixes != (("", ""), ("-", "")) or layout.multiplier != 1 or not _are_distinct_marks(point, separator):
        return None
    groups = f"(?:{escaped(separator)}[0-9]+)*" if separator else ""
    fraction = f"(?:{escaped(point)}[0-9]+)?" if fractions else ""
    fits = pc.match_substring_regex(texts, f"^-?[0-9]+{groups}{fraction}$")
    inexact = pc.invert(fits)
    if inexact.true_count:
        inexact, texts = pc.and_(inexact, pc.not_equal(texts, "")), null_where(inexact, texts)
    if separator:
        texts = pc.replace_substring(texts, separator, "")
    return Partial(texts if point == "." or not fractions else pc.replace_substring(texts, point, "."), inexact)


def bare_numbers(texts: pa.Array, format: NumberFormat, kind: pa.DataType) -> pa.Array | None:
    """The numbers, if all texts are short and of nothing but digits, a sign and a point. Much faster than a pattern."""
    if not len(texts) or plain_numbers(texts[:0], format, fractions=False) is None:
        return None
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4)
    sizes = np.diff(starts)
    if not 0 < sizes.max() <= 18:
        return None
    codes = np.frombuffer(data, np.uint8)[starts[0] : starts[-1]]
    has_points = pa.types.is_floating(kind) and format.point == "."
    if codes.min() < ord("-") or codes.max() > ord("9") or (not has_points and (codes == ord(".")).any()):
        return None
    try:
        return (texts if sizes.all() else null_where(pa.array(sizes == 0), texts)).cast(kind)
    except pa.ArrowInvalid:
        return None


def written_numbers(values: pa.Array, format: NumberFormat) -> Partial | None:
    if format.layout.least_fractions > _MOST_PLACES:
        return None
    numbers = values.fill_null(0).to_numpy()
    has_more_places = format.layout.most_fractions > _MOST_PLACES
    format = replace(format, most_fractions=_MOST_PLACES) if has_more_places else format
    if pa.types.is_integer(values.type):
        wholes, fractions, exact = np.abs(numbers), np.zeros(len(numbers), np.int64), numbers != -(2**63)
    else:
        wholes, fractions, exact = _rounded(np.abs(numbers), format.layout.most_fractions)
        if has_more_places:  # From 0.1 on, the 17 digits of a double fit.
            exact &= (np.abs(numbers) >= 0.1) | (numbers == 0)
    texts = written_digits(wholes, fractions, np.signbit(numbers), values.is_null(), format)
    return None if texts is None else Partial(texts, pa.array(~exact))


def written_digits(
    wholes: np.ndarray, fractions: np.ndarray, is_negative: np.ndarray, is_null: pa.Array, format: NumberFormat
) -> pa.Array | None:
    """Numbers that are rounded already: `fractions` has as many digits as the mask has places."""
    layout = format.layout
    is_padded_groups = layout.group_size and (layout.least_integers > 1 or format.separator.isdigit())
    if layout.exponent_digits or layout.multiplier != 1 or is_padded_groups:
        return None
    negative = pa.array(is_negative)
    (prefix, suffix), (negative_prefix, negative_suffix) = format.affixes
    pieces = [
        pc.if_else(negative, negative_prefix, prefix) if negative.true_count else prefix,
        _integer_digits(wholes, format, shows_zero=(fractions == 0) & (layout.least_fractions == 0)),
        *_fraction_digits(fractions, format),
        suffix if suffix == negative_suffix else pc.if_else(negative, negative_suffix, suffix),
    ]
    pieces = [piece for piece in pieces if not isinstance(piece, str) or piece]
    return null_where(is_null, pc.binary_join_element_wise(*pieces, "") if pieces[1:] else pieces[0])


def escaped(text: str) -> str:
    """For Arrow's regular expressions."""
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


def padded(numbers: np.ndarray, width: int) -> pa.Array:
    """Digits, with zeros before them."""
    digits = pa.array(numbers).cast(pa.string())
    return pc.ascii_lpad(digits, width, "0") if width > 1 else digits


def _rounded(sizes: np.ndarray, places: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The whole part, `places` digits of the fraction, and where those are certainly Java's."""
    fits = sizes < 10.0**_SAFE_DIGITS
    sizes = np.where(fits, sizes, 0)
    kept = np.minimum(places, _SAFE_DIGITS - np.searchsorted(_POWERS, sizes, "right"))
    scale = _POWERS[kept]
    scaled = sizes * scale
    digits = np.rint(scaled)
    is_far_from_half = (kept == places) & (0.5 - np.abs(scaled - digits) > scaled * 5e-16)
    wholes, fractions = np.divmod(digits.astype(np.int64), scale)
    fractions *= _POWERS[places - kept]
    exact = fits & (is_far_from_half | (digits / scale == sizes))
    rows = np.flatnonzero(~exact & prints_shortest(sizes))
    if len(rows):  # Those of 16 or 17 digits, unless the last one is a 5 that has to go.
        printed = Decimals.of_doubles(pa.array(sizes[rows]))[0]
        up, down = (printed.rounded(places, mode).unscaled for mode in (ROUND_HALF_UP, ROUND_HALF_DOWN))
        wholes[rows], fractions[rows], exact[rows] = up // 10**places, up % 10**places, up == down
    return wholes, fractions, exact


def _integer_digits(wholes: np.ndarray, format: NumberFormat, shows_zero: np.ndarray) -> pa.Array:
    size, least = format.layout.group_size, format.layout.least_integers
    count = -(-len(str(wholes.max(initial=0))) // size) if size else 1
    digits = padded(wholes, least if count == 1 else count * size)
    if count > 1:
        groups = (pc.utf8_slice_codeunits(digits, start, start + size) for start in range(0, count * size, size))
        grouped = pc.utf8_ltrim(pc.binary_join_element_wise(*groups, format.separator), "0" + format.separator)
        digits = pc.if_else(wholes == 0, "0", grouped)
    return digits if least else pc.if_else((wholes == 0) & ~shows_zero, "", digits)


def _fraction_digits(fractions: np.ndarray, format: NumberFormat) -> list[pa.Array | str]:
    layout = format.layout
    if not layout.most_fractions:
        return [format.point if layout.always_shows_point else ""]
    digits = padded(fractions, layout.most_fractions)
    if layout.least_fractions < layout.most_fractions:
        digits = pc.ascii_rpad(pc.ascii_rtrim(digits, "0"), layout.least_fractions, "0")
    always = layout.least_fractions or layout.always_shows_point
    return [format.point if always else pc.if_else(fractions == 0, "", format.point), digits]


def _are_distinct_marks(point: str, separator: str) -> bool:
    return point != separator and not re.search(r"[\dE-]", point + separator)
