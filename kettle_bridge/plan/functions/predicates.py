"""The tests on text that conditions and validations make."""

import re

from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import BOOLEAN


@function(BOOLEAN, can_fail=False)
def contains(text: str, part: str) -> bool:
    return part in text


@function(BOOLEAN, can_fail=False)
def starts_with(text: str, part: str) -> bool:
    return text.startswith(part)


@function(BOOLEAN, can_fail=False)
def ends_with(text: str, part: str) -> bool:
    return text.endswith(part)


@function(BOOLEAN, can_fail=False)
def is_in(text: str, *, values: tuple[str, ...]) -> bool:
    return text in values


@function(BOOLEAN, can_fail=False)
def is_listed(text: str, listing: str) -> bool:
    return text in items_of(listing)


@function(BOOLEAN)
def matches_given(text: str, pattern: str, *, like: bool) -> bool:
    """Whether all of the text matches a pattern that may differ from row to row."""
    from kettle_bridge.jdk.regex.pattern import compile_java

    return compile_java(like_as_regex(pattern) if like else pattern).fullmatch(text) is not None


def items_of(listing: str) -> tuple[str, ...]:
    """A list is divided at semicolons without a backslash before them. All backslashes are then dropped."""
    *items, last = re.split(r"(?<!\\);", listing)
    return tuple(item.replace("\\", "") for item in ([*items, last] if last else items))


def like_as_regex(pattern: str) -> str:
    """The rest of a LIKE pattern keeps its meaning as a regular expression."""
    return pattern.replace("%", ".*").replace("?", ".")
