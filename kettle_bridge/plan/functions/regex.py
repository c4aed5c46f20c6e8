"""Functions on Java's regular expressions. `pattern` and `flags` are as for `compile_java`, and known to be valid."""

from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import BOOLEAN, STRING, ListOf


@function(BOOLEAN, can_fail=False)
def matches(text: str, *, pattern: str, flags: str = "") -> bool:
    """Whether the whole text matches."""
    return compile_java(pattern, flags).fullmatch(text) is not None


@function(BOOLEAN, can_fail=False)
def contains_match(text: str, *, pattern: str, flags: str = "") -> bool:
    return compile_java(pattern, flags).search(text) is not None


@function(ListOf(STRING), can_fail=False)
def match_groups(text: str, *, pattern: str, flags: str = "") -> list[str | None] | None:
    """The groups, from the first; null unless the whole text matches."""
    found = compile_java(pattern, flags).fullmatch(text)
    return found.groups() if found else None


@function(STRING, can_fail=False)
def replace_matches(text: str, *, pattern: str, replacement: str, flags: str = "") -> str:
    """`Matcher.replaceAll`, with a replacement that is known to be valid."""
    return compile_java(pattern, flags).replace_all(text, replacement)


@function(STRING)
def replace_matches_with(text: str, replacement: str, *, pattern: str, flags: str = "") -> str:
    return compile_java(pattern, flags).replace_all(text, replacement)


@function(ListOf(STRING), can_fail=False)
def split_at_matches(text: str, *, pattern: str, flags: str = "") -> list[str]:
    """Empty pieces at the end are kept."""
    return compile_java(pattern, flags).split(text, -1)
