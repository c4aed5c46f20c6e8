"""Jayway's JsonPath, with the options that Kettle sets: a path gives a list, which is empty where it leads nowhere."""

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.strings import compare
from kettle_bridge.values.json_text import text_of

_LONGEST_PATH = 100
_QUOTED = r"""'[^'\\]*'|"[^"\\]*\""""
_TOKEN = re.compile(
    rf"""(?P<scan>\.\.(?!\.))|\.(?!\.)
    |(?P<all>\*|\[\ *\*\ *\])
    |\[\ *(?P<name>{_QUOTED})\ *\]
    |\[\ *(?P<indexes>-?\d{{1,9}}(?:\ *,\ *-?\d{{1,9}})*)\ *\]
    |\[(?P<slice>-?\d{{1,9}}:(?:-?\d{{1,9}})?|:-?\d{{1,9}})\]
    |\[\ *\?\ *\((?P<filter>(?:[^()'"]|{_QUOTED})*)\)\ *\]
    |(?P<word>[^.\[( ]+)""",
    re.VERBOSE | re.ASCII,
)
_TEST = re.compile(
    rf"\ *@(?P<path>(?:\.[\w-]+|\[(?:{_QUOTED})\])*)\ *"
    rf"(?:(?P<sign>[=!<>]=|[<>])\ *(?P<value>{_QUOTED}|-?[0-9]+(?:\.[0-9]+)?|true|false)\ *)?(?P<then>&&|\|\||$)"
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MISSING = object()


@dataclass(frozen=True)
class _Test:
    names: tuple[str, ...]
    sign: str | None  # None: whether the member exists
    value: Any

    def passes(self, node: Any) -> bool:
        for name in self.names:
            node = node.get(name, _MISSING) if isinstance(node, dict) else _MISSING
        if self.sign is None:
            return node is not _MISSING
        if isinstance(node, (int, float)) and not isinstance(node, bool):
            node = Decimal(text_of(node))
        if isinstance(node, Decimal) and not node.is_finite():
            raise UnsupportedError("a JSON path's filter on a number that is not finite is not supported")
        if self.sign in _ORDERS:
            if type(node) is not type(self.value) or isinstance(node, bool):
                return False
            return _ORDERS[self.sign](compare(node, self.value) if isinstance(node, str) else node - self.value, 0)
        return self._equals(node) == (self.sign == "==")

    def _equals(self, node: Any) -> bool:
        if isinstance(node, str) and isinstance(self.value, Decimal):
            return node == str(self.value)
        if isinstance(node, Decimal) and isinstance(self.value, str):
            return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,9})?", self.value)) and node == Decimal(
                self.value
            )
        return type(node) is type(self.value) and node == self.value


# A kind, which is a group of `_TOKEN`, and its detail.
_Token = tuple[str, Any]


@dataclass(frozen=True)
class JsonPath:
    tokens: tuple[_Token, ...]
    missing_is_null: bool  # for the last name in the path

    @property
    def is_definite(self) -> bool:
        """Whether it gives at most one value."""
        return all(kind == "name" or (kind == "indexes" and len(detail) == 1) for kind, detail in self.tokens)

    def read(self, document: Any) -> list[Any]:
        for at, (kind, name) in enumerate(self.tokens):  # Most paths are only names.
            if kind != "name" or type(document) is not dict or name not in document:
                return list(self._from(at, document))
            document = document[name]
        return [document]

    def _from(self, at: int, node: Any) -> Iterator[Any]:
        if at == len(self.tokens):
            yield node
        elif self.tokens[at][0] == "scan":
            yield from self._scan(at + 1, node)
        else:
            for chosen in self._chosen(at, node):
                yield from self._from(at + 1, chosen)

    def _chosen(self, at: int, node: Any) -> list[Any]:
        kind, detail = self.tokens[at]
        if kind == "all":
            return _members(node)
        if kind == "filter":
            return [each for each in ([node] if isinstance(node, dict) else _members(node)) if _accepts(detail, each)]
        if kind == "name":
            is_null = self.missing_is_null and at == len(self.tokens) - 1
            return [node.get(detail)] if isinstance(node, dict) and (detail in node or is_null) else []
        if not isinstance(node, list):
            return []
        if kind == "slice" and None in detail:
            return node[slice(*detail)]
        size = len(node)
        indexes = detail if kind == "indexes" else range(max(detail[0], -size), min(detail[1], size))
        return [node[index] for index in indexes if -size <= index < size]

    def _scan(self, at: int, node: Any) -> Iterator[Any]:
        kind, detail = self.tokens[at]
        if not isinstance(node, (dict, list)):
            return
        if isinstance(node, list) and at < len(self.tokens) - 1:
            # On an array, Jayway applies the rest of the path to every element, whichever were asked for.
            if kind != "name" and (kind != "filter" or _accepts(detail, node)):
                for member in node:
                    yield from self._from(at + 1, member)
        elif kind != "filter" or _accepts(detail, node):
            yield from self._from(at, node)
        for member in _members(node):
            yield from self._scan(at, member)


def _members(node: Any) -> list[Any]:
    return list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else []


def _accepts(alternatives: list[list[_Test]], node: Any) -> bool:
    return any(all(test.passes(node) for test in tests) for tests in alternatives)


@lru_cache(1024)
def compile_path(path: str, missing_is_null: bool) -> JsonPath:
    text = path.strip(" ")
    text = text if text.startswith(("$", "@")) else f"$.{path}".rstrip(" ")
    if text.endswith(".") or text.startswith("$...") or text[1:2] not in ".[":
        raise RowError(f"{path!r} is not a JSON path; write one like $.items[*].name")
    tokens: list[_Token] = []
    at = 1
    while at < len(text):
        found = _TOKEN.match(text, at)
        if not found or len(tokens) > _LONGEST_PATH:
            raise _refused(path)
        if found.lastgroup:
            tokens.append(_token(found.lastgroup, found[found.lastgroup], path))
        at = found.end()
    return JsonPath(tuple(tokens), missing_is_null)


def _token(kind: str, text: str, path: str) -> _Token:
    if kind in ("name", "word"):
        return "name", text if kind == "word" else text[1:-1]
    if kind in ("indexes", "slice"):
        return kind, [int(number) if number else None for number in re.split("[,:]", text)]
    return kind, _filter(text, path) if kind == "filter" else None


def _filter(text: str, path: str) -> list[list[_Test]]:
    alternatives: list[list[_Test]] = [[]]
    at = 0
    while found := _TEST.match(text, at):
        names = tuple(name for _, name in compile_path("$" + found["path"], False).tokens)
        alternatives[-1].append(_Test(names, found["sign"], _constant(found["value"] or "true")))
        if not found["then"]:
            return alternatives
        if found["then"] == "||":
            alternatives.append([])
        at = found.end()
    raise _refused(path)


def _constant(text: str) -> Any:
    return text[1:-1] if text[0] in "'\"" else text == "true" if text.isalpha() else Decimal(text)


def _refused(path: str) -> UnsupportedError:
    return UnsupportedError(f"the JSON path {path} is not supported", "JSON path")
