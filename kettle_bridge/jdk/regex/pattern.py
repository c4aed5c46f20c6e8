"""Java's Pattern and Matcher."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple
from unicodedata import category

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.regex.matcher import Matcher, Spans
from kettle_bridge.jdk.regex.syntax import Anchor, Char, Parser, Reference, Series, descendants, quote
from kettle_bridge.jdk.regex.translation import (
    ASCII,
    has_unreliable_groups,
    may_split_pairs,
    suits_python,
    suits_regex_package,
    translate,
)
from kettle_bridge.jdk.strings import from_units, is_mark, to_units, without_trailing_empty

__all__ = ["REFUSED_CONSTRUCTS", "JavaPattern", "Match", "compile_java", "quote", "quote_replacement"]

REFUSED_CONSTRUCTS = (
    r"In patterns: `\G`, `\X`, Unicode scripts and rare blocks, unbounded lookbehind, and reading a group that lies "
    "in a lookaround, an atomic group or a loop of fixed width."
)
_PAGE = 1024
# After this long, `regex` has met an exponential case, which `Matcher` is spared.
_MOST_SECONDS = 0.1
_TEMPLATE_PART = re.compile(r"([^\\$]+)|\\(.)|\$\{([A-Za-z][A-Za-z0-9]*)\}|\$([0-9]+)|.", re.DOTALL)


class Match(NamedTuple):
    text: str
    spans: Spans  # in Python's characters

    def group(self, number: int = 0) -> str | None:
        start, end = self.spans[number]
        return None if start < 0 else self.text[start:end]

    def groups(self) -> list[str | None]:
        return [self.group(number) for number in range(1, len(self.spans))]


@lru_cache(512)
def compile_java(pattern: str, flags: str = "") -> "JavaPattern":
    """`flags` holds Java's inline letters (`idmsuxU`), and `L` if the pattern is plain text.

    Raises `RowError` where Java rejects the pattern, and `UnsupportedError` for the few constructs that are refused.
    """
    return JavaPattern(pattern, flags)


def quote_replacement(text: str) -> str:
    return text.replace("\\", "\\\\").replace("$", "\\$")


class JavaPattern:
    def __init__(self, pattern: str, flags: str) -> None:
        parser = Parser(pattern, flags)
        self.pattern, self.tree = pattern, parser.parse()
        self.group_count, self._names, self._unsure_of_marks = parser.group_count, parser.names, parser.unsure_of_marks
        nodes = descendants(self.tree)
        self._has_references = any(isinstance(node, Reference) for node in nodes)
        self._has_boundaries = any(isinstance(node, Anchor) and node.kind in "bB" for node in nodes)
        self._suits_python = suits_python(self.tree)
        # A worker may lack the package. `Matcher` gives the same matches, only more slowly.
        self._suits_regex = not self._suits_python and suits_regex_package(self.tree) and bool(find_spec("regex"))
        self._has_unreliable_groups = has_unreliable_groups(self.tree)
        self._may_split_pairs = may_split_pairs(self.tree)
        if self._has_references:
            self.check_groups()
        self._wide: tuple[frozenset[int], re.Pattern[str] | None] = (frozenset(), None)

    @cached_property
    def plain_text(self) -> str | None:
        """The one text that the pattern matches, if it is as simple as that."""
        parts = self.tree.parts if isinstance(self.tree, Series) else (self.tree,)
        characters = [part.literal for part in parts if isinstance(part, Char) and part.literal]
        is_plain = len(characters) == len(parts) and not any("\ud800" <= char <= "\udfff" for char in characters)
        return "".join(characters) if is_plain else None

    def check_groups(self) -> None:
        """Call this before reading groups."""
        if self._has_unreliable_groups:
            raise UnsupportedError(
                f"reading the groups of {self.pattern!r} is not supported, since Java may keep failed captures in them",
                "regex: group in a lookaround or loop",
            )

    def fullmatch(self, text: str) -> Match | None:
        """`Matcher.matches`."""
        return self._search(self._translation(text), text, 0, whole=True)

    def search(self, text: str) -> Match | None:
        """`Matcher.find`."""
        return self._search(self._translation(text), text, 0)

    def find_all(self, text: str) -> Iterator[Match]:
        """A later match's text may have a pair of surrogates where an earlier one's has one character."""
        at, translation, has_halves = 0, self._translation(text), False
        while at <= len(text) and (found := self._search(translation, text, at)):
            yield found
            start, at = found.spans[0]
            if start == at:
                # After an empty match Java moves on by one UTF-16 unit, even into the middle of a character.
                if text[at : at + 1] > "\uffff":
                    text = text[:at] + to_units(text[at]) + text[at + 1 :]
                    translation, has_halves = translation if has_halves else self._translation(text), True
                at += 1

    def replace_all(self, text: str, replacement: str, first_only: bool = False) -> str:
        """`replacement` has Java's `$1`, `${name}` and backslashes. As in Java, a bad one fails only on a match."""
        pieces, done, template = [], 0, None
        for found in self.find_all(text):
            template = template or self.template(replacement)
            text, (start, end) = found.text, found.spans[0]
            pieces.append(text[done:start])
            pieces += [part if isinstance(part, str) else found.group(part) or "" for part in template]
            done = end
            if first_only:
                break
        return from_units("".join(pieces) + text[done:]) if pieces else text

    def replace_first(self, text: str, replacement: str) -> str:
        return self.replace_all(text, replacement, first_only=True)

    def split(self, text: str, limit: int = 0) -> list[str]:
        """`String.split`: a limit of 0 drops empty pieces at the end, and a negative one keeps them."""
        pieces: list[str] = []
        done = 0
        for found in self.find_all(text):
            if len(pieces) == limit - 1:
                break
            text, (start, end) = found.text, found.spans[0]
            if end:
                pieces.append(text[done:start])
                done = end
        if not done:
            return [text]
        pieces.append(text[done:])
        return pieces if limit else without_trailing_empty(pieces)

    def template(self, replacement: str) -> list[str | int]:
        """A replacement as pieces of text and numbers of groups."""
        parts: list[str | int] = []
        for found in _TEMPLATE_PART.finditer(replacement):
            plain, escaped, name, digits = found.groups()
            if plain or escaped:
                parts.append(plain or escaped)
            elif name in self._names:
                parts.append(self._names[name])
            elif digits and int(digits[0]) <= self.group_count:
                size = 1
                while size < len(digits) and int(digits[: size + 1]) <= self.group_count:
                    size += 1
                parts += [int(digits[:size]), digits[size:]]
            else:
                raise RowError(
                    f"in the replacement {replacement!r}, {found[0]} names no group of {self.pattern!r}; "
                    "write a plain $ or \\ with a \\ before it"
                )
        if any(isinstance(part, int) and part > 0 for part in parts):
            self.check_groups()
        return parts

    def _search(self, translation: Any, text: str, at: int, whole: bool = False) -> Match | None:
        if translation is not None and (self._suits_python or self._suits_regex):
            limit = {} if self._suits_python else {"timeout": _MOST_SECONDS}
            try:
                found = translation.fullmatch(text, **limit) if whole else translation.search(text, at, **limit)
                return Match(text, found.regs) if found else None
            except TimeoutError:
                self._suits_regex = False
        spans = Matcher(text, self.group_count, self._has_references).search(self.tree, at, whole)
        return Match(text, spans) if spans else None

    def _compiled(self, alphabet: list[range]) -> Any:
        if self._suits_python:
            return re.compile(translate(self.tree, alphabet))
        import regex

        return regex.compile(translate(self.tree, alphabet), regex.VERSION0)

    @cached_property
    def _narrow(self) -> re.Pattern[str] | None:
        return self._compiled([ASCII]) if self._suits_python or self._suits_regex else None

    def _translation(self, text: str) -> re.Pattern[str] | None:
        """Python's pattern for text with these characters, if there is an exact one."""
        if text.isascii():
            return self._narrow
        if self._unsure_of_marks and any(category(char).startswith("M") for char in text):
            raise UnsupportedError(f"the Unicode letter class in {self.pattern!r} is not supported on combining marks")
        if self._may_split_pairs and max(text) > "\uffff":
            raise UnsupportedError(
                f"the lookbehind or \\B in {self.pattern!r} is not supported on characters past U+FFFF"
            )
        if not (self._suits_python or self._suits_regex) or (self._has_boundaries and any(map(is_mark, text))):
            return None
        pages, translation = self._wide
        needed = {ord(char) // _PAGE for char in set(text)}
        if not needed <= pages:
            pages |= needed
            alphabet = [range(page * _PAGE, (page + 1) * _PAGE) for page in sorted(pages)]
            translation = self._compiled(alphabet)
            self._wide = (pages, translation)
        return translation
