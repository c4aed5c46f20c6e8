"""Spark's regular expressions are Java's, as Kettle's are."""

import re

from kettle_bridge.engines.spark.sql import Sql, text
from kettle_bridge.engines.spark.translations.registry import Scope, require, translation
from kettle_bridge.plan.functions import regex

# A comment would swallow what is put behind the pattern, and a word boundary depends on Java's version.
_UNSAFE = re.compile(r"\(\?[a-zA-Z]*x|\\[bB]")
_CASELESS = ("[0-9]", "[^0-9]")
_ONE_CHARACTER = re.compile(r"\[\^?[^][\\^]+]|\\[dDsSwW]")


def literally(plain: str) -> str:
    """A pattern for exactly this text."""
    return "".join(char if char.isascii() and char.isalnum() else f"\\x{{{ord(char):X}}}" for char in plain)


def _pattern(pattern: str, flags: str, whole: bool = False) -> str:
    if "L" in flags:
        pattern, flags = literally(pattern), flags.replace("L", "").replace("x", "")
    require("x" not in flags and not _UNSAFE.search(pattern), "a pattern with comments or word boundaries")
    require(pattern.rfind("\\Q") <= pattern.rfind("\\E"), "a pattern that ends in a quotation")
    start = f"(?{flags})" if flags else ""
    return text(rf"{start}\A(?:{pattern})\z" if whole else start + pattern)


@translation(regex.matches)
def _matches(_: Scope, value: Sql, *, pattern: str, flags: str = "") -> str:
    return f"{value} RLIKE {_pattern(pattern, flags, whole=True)}"


@translation(regex.contains_match)
def _contains_match(_: Scope, value: Sql, *, pattern: str, flags: str = "") -> str:
    return f"{value} RLIKE {_pattern(pattern, flags)}"


@translation(regex.replace_matches)
def _replace_matches(_: Scope, value: Sql, *, pattern: str, replacement: str, flags: str = "") -> str:
    if pattern in _CASELESS:
        flags = flags.replace("i", "").replace("u", "")  # Java is slower with them
    if not replacement and "L" not in flags and _ONE_CHARACTER.fullmatch(pattern):
        pattern += "+"  # fewer matches, and so quicker
    return f"regexp_replace({value}, {_pattern(pattern, flags)}, {text(replacement)})"


@translation(regex.split_at_matches)
def _split_at_matches(_: Scope, value: Sql, *, pattern: str, flags: str = "") -> str:
    require(pattern, "splitting at an empty pattern")
    return f"split({value}, {_pattern(pattern, flags)}, -1)"
