"""The options that PDI's JVM is started with, and the system properties (`-Dname=value`) among them."""

import os
import shlex
from collections.abc import Iterable, Sequence

from kettle_bridge.errors import KettleBridgeError


def chosen_options(java_options: Sequence[str]) -> list[str]:
    """The user's own, or else those that PDI's scripts would take."""
    return list(java_options) or _options_in("PENTAHO_DI_JAVA_OPTIONS")


def system_properties(java_options: Sequence[str]) -> dict[str, str]:
    """Every JVM also reads three variables of its own. A later option wins."""
    before = [*_options_in("JAVA_TOOL_OPTIONS"), *_options_in("JDK_JAVA_OPTIONS")]
    return properties_in([*before, *chosen_options(java_options), *_options_in("_JAVA_OPTIONS")])


def properties_in(options: Iterable[str]) -> dict[str, str]:
    pairs = (option[2:].partition("=") for option in options if option.startswith("-D"))
    return {name: value for name, _, value in pairs}


def split_options(text: str, windows: bool = os.name == "nt") -> list[str]:
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if windows:  # where a backslash parts folders
        words.escape, words.quotes = "", '"'
    return list(words)


def _options_in(variable: str) -> list[str]:
    try:
        return split_options(os.environ.get(variable, ""))
    except ValueError as error:
        raise KettleBridgeError(f"{variable} cannot be read: {error}.") from None
