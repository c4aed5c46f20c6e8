"""Reads the masks of Java's DecimalFormat."""

import re
from dataclasses import dataclass

from kettle_bridge.errors import UnsupportedError

_MOST_CHARACTERS = 2000
# Symbols in a prefix or suffix are marked until the locale is known. XML cannot hold the mark.
MARK = "\0"
_TOKENS = re.compile(r"(?P<quoted>''|'(?:[^']|'')*')|(?P<digits>[#0,.]+(?:E0*)?)|(?P<other>¤¤|.)", re.DOTALL)
_MULTIPLIERS = {"%": 100, "‰": 1000}


class MalformedMaskError(ValueError):
    """Java rejects the mask."""


@dataclass(frozen=True)
class NumberMask:
    positive: tuple[str, str]  # prefix and suffix
    negative: tuple[str, str]
    least_integers: int
    most_integers: int  # matters only with an exponent
    least_fractions: int
    most_fractions: int
    group_size: int
    always_shows_point: bool
    exponent_digits: int
    multiplier: int
    is_currency: bool


@dataclass
class _Half:
    """The part of a mask before or after its semicolon."""

    prefix: str = ""
    digits: str = ""
    suffix: str = ""
    exponent_digits: int = 0
    multiplier: int = 1


def read_number_mask(mask: str) -> NumberMask:
    if len(mask) > _MOST_CHARACTERS:
        raise UnsupportedError(f"a number mask of more than {_MOST_CHARACTERS} characters is not supported")
    if re.search("[#0,.]E0*E", mask):
        raise UnsupportedError(f"the number mask '{mask}' is not supported")
    first, rest = _read_half(mask, is_negative=False)
    second = _read_half(rest, is_negative=True)[0] if rest else first
    positive, negative = (first.prefix, first.suffix), (second.prefix, second.suffix)
    places = first.digits.replace(",", "")
    integers, point, fractions = places.partition(".")
    if point and "0" not in places and "#" in places:
        integers, fractions = (integers[1:] + "0", fractions) if integers else ("", "0" + fractions[1:])
    # Commas after the point count too, and end up as a group of nothing.
    grouped = first.digits.rpartition(",")
    group_size = 0 if "." in grouped[0] else len(grouped[2].partition(".")[0])
    is_in_order = places.count(".") < 2 and re.fullmatch(r"#*0*(\.0*#*)?", integers + point + fractions)
    if not is_in_order or (grouped[1] and not group_size):
        raise MalformedMaskError(mask)
    return NumberMask(
        positive,
        (f"{MARK}-{first.prefix}", first.suffix) if negative == positive else negative,
        integers.count("0"),
        len(integers),
        fractions.count("0"),
        len(fractions),
        group_size if grouped[1] else 0,
        bool(point) and not (integers and fractions),
        first.exponent_digits,
        first.multiplier,
        f"{MARK}¤" in "".join(positive + negative) or f"{MARK}C" in "".join(positive + negative),
    )


def _read_half(mask: str, is_negative: bool) -> tuple[_Half, str]:
    """Also gives what follows the semicolon."""
    half, has_digits = _Half(), False
    for token in _TOKENS.finditer(mask):
        text = token[0]
        if token["digits"]:
            has_digits = True
            if not is_negative:
                _add_digits(half, text)
            continue
        if text == ";" and has_digits and not is_negative:
            return half, mask[token.end() :]
        if text in (";", "'") or (text in _MULTIPLIERS and half.multiplier != 1):
            raise MalformedMaskError(mask)
        half.multiplier *= _MULTIPLIERS.get(text, 1)
        if token["quoted"]:
            text = "'" if text == "''" else text[1:-1].replace("''", "'")
        elif text in ("-", "¤", "¤¤"):
            text = MARK + text.replace("¤¤", "C")
        if has_digits:
            half.suffix += text
        else:
            half.prefix += text
    return half, ""


def _add_digits(half: _Half, text: str) -> None:
    """Digits after the suffix has begun still join the number."""
    digits, exponent, zeros = text.partition("E")
    half.digits += digits
    if exponent:
        if half.exponent_digits or not zeros or not half.digits.strip(",."):
            raise MalformedMaskError(text)
        half.exponent_digits = len(zeros)
