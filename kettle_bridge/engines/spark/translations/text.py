"""Java's string methods, which count UTF-16 units."""

from functools import cache

from kettle_bridge.engines.spark.sql import Sql, is_ascii, text
from kettle_bridge.engines.spark.translations.regex import literally
from kettle_bridge.engines.spark.translations.registry import Scope, require, translation
from kettle_bridge.jdk.strings import WHITESPACE
from kettle_bridge.plan.functions import text as functions

_ASTRAL = r"[\x{10000}-\x{10FFFF}]"
_SIDES = {"left": "LEADING", "right": "TRAILING", "both": "BOTH"}
_LONGEST_PADDING = 1000
_DOT_ABOVE = "\N{COMBINING DOT ABOVE}"
_LETTER = r"[\p{L}\p{Nl}\p{No}]"
_CASED = r"\p{IsLowercase}\p{IsUppercase}\p{Lt}"
_WORD = (
    rf"""(?:{_LETTER}[\u0300-\u036f]*(?:[-_"'.\xad\u2010-\u2015](?={_LETTER}))?|\p{{Nd}}(?:["',.](?=\p{{Nd}}))?)++"""
)


@cache
def java_digits() -> str:
    """The digits of all scripts, each from 0 to 9."""
    return "".join(filter(str.isdecimal, map(chr, range(0x10000))))


@translation(functions.trim)
def _trim(scope: Scope, value: Sql, *, side: str) -> str:
    which = _SIDES[side]
    # Trimming a set of characters is slow, and nearly always finds nothing after the spaces are gone.
    bare = scope.bind(f"trim({which} FROM {value})")
    is_done = f"ascii({bare}) BETWEEN 33 AND 127 AND ascii(right({bare}, 1)) BETWEEN 33 AND 127"
    return f"IF({is_done}, {bare}, trim({which} {text(WHITESPACE)} FROM {bare}))"


@translation(functions.trim_spaces)
def _trim_spaces(_: Scope, value: Sql, *, side: str) -> str:
    return f"trim({_SIDES[side]} FROM {value})"


@translation(functions.upper)
def _upper(scope: Scope, value: Sql, *, language: str = "") -> str:
    require(not language, "letter case in this locale")
    # Spark follows its JVM's locale. Turkish puts a dot on I, and Lithuanian drops one that follows a letter.
    usual, dot, set_apart = scope.bind(f"upper({value})"), text(_DOT_ABOVE), text(f" {_DOT_ABOVE}")
    guarded = f"replace(upper(replace(replace({value}, 'i', 'I'), {dot}, {set_apart})), {set_apart}, {dot})"
    return f"IF(contains({usual}, {text('İ')}) OR contains({value}, {dot}), {guarded}, {usual})"


@translation(functions.lower)
def _lower(_: Scope, value: Sql, *, language: str = "") -> str:
    require(not language, "letter case in this locale")
    # Spark's versions disagree on where a sigma is final.
    last_sigma = text(rf"\A([^{_CASED}]*+[{_CASED}].*)Σ([^{_CASED}]*+)\z")
    words = f"regexp_extract_all({value}, {text(f'(?s){_WORD}|.')}, 0)"
    ended = f"concat_ws('', transform({words}, word -> regexp_replace(word, {last_sigma}, {text('$1ς$2')})))"
    settled = f"IF(contains({value}, {text('Σ')}), {ended}, {value})"
    # Turkish and Lithuanian have their own rules for the letters after the sigma.
    lowered = f"translate({settled}, {text('ΣIJĮÌÍĨ')}, {text('σijįìíĩ')})"
    dotted = f"replace({lowered}, {text('İ')}, {text('İ'.lower())})"
    return f"lower(IF({is_ascii(value)}, {value}, {dotted}))"


@translation(functions.concat)
def _concat(_: Scope, *values: Sql) -> str:
    return f"concat({', '.join(map(str, values))})"


def as_units(value: Sql) -> str:
    """With as many characters as Java counts: a question mark stands for the second half of a pair."""
    return f"IF({is_ascii(value)}, {value}, regexp_replace({value}, {text(_ASTRAL)}, {text('$0?')}))"


@translation(functions.length)
def _length(_: Scope, value: Sql) -> str:
    return f"CAST(length({as_units(value)}) AS BIGINT)"


@translation(functions.substring)
def _substring(scope: Scope, value: Sql, *, start: int, end: int | None = None) -> str:
    require(max(abs(start), abs(end or 0)) < 2**30, "such positions in a text")
    units = scope.bind(as_units(value))

    def place(position: int) -> str:
        return str(position) if position >= 0 else f"greatest(length({units}) - {-position}, 0)"

    head = units if end is None else f"left({units}, {place(end)})"
    return from_units(scope.bind(f"substring({head}, {place(start)} + 1)"))


def from_units(cut: str) -> str:
    """The reverse of `as_units`, for a piece of its result. Half of a pair becomes a question mark."""
    halved, paired = text(_ASTRAL + r"\z"), text(f"({_ASTRAL})[?]")
    return f"IF({is_ascii(cut)}, {cut}, regexp_replace(regexp_replace({cut}, {halved}, '?'), {paired}, {text('$1')}))"


@translation(functions.pad)
def _pad(_: Scope, value: Sql, *, side: str, filler: str, size: int) -> str:
    require(size <= _LONGEST_PADDING and all(char <= "\uffff" for char in filler), "this padding")
    filling, missing = text(filler * -(-size // max(len(filler), 1))), f"{max(size, 0)} - length({as_units(value)})"
    if side == "left":
        return f"concat(right({filling}, {missing}), {value})"
    return f"concat({value}, left({filling}, {missing}))"


@translation(functions.contains)
def _contains(_: Scope, value: Sql, *, part: str) -> str:
    return f"contains({value}, {text(part)})"


@translation(functions.replace)
def _replace(_: Scope, value: Sql, *, old: str, new: str) -> str:
    return f"replace({value}, {text(old)}, {text(new)})"


def _digit_ranges() -> str:
    return "".join(f"{zero}-{chr(ord(zero) + 9)}" for zero in java_digits()[::10])


@translation(functions.digits_only)
def _digits_only(_: Scope, value: Sql) -> str:
    others = text(f"[^{_digit_ranges()}]")
    return f"IF({is_ascii(value)}, regexp_replace({value}, '[^0-9]+', ''), regexp_replace({value}, {others}, ''))"


@translation(functions.remove_digits)
def _remove_digits(_: Scope, value: Sql) -> str:
    return f"translate({value}, {text(java_digits())}, '')"


@translation(functions.split)
def _split(_: Scope, value: Sql, *, delimiter: str, keep_trailing: bool) -> str:
    require(keep_trailing or len(delimiter) == 1, "splitting at this delimiter")
    pattern = text(literally(delimiter))
    if keep_trailing:
        return f"split({value}, {pattern}, -1)"
    bare = f"trim(TRAILING {text(delimiter)} FROM {value})"
    return f"slice(split({bare}, {pattern}, -1), 1, IF({bare} = '' AND {value} != '', 0, {2**30}))"
