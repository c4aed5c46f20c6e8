"""JSON as json-smart reads and writes it for Kettle.

It forgives much: single quotes or none, spare commas, and anything after the first value. A number with a fraction
is a float, or a Decimal if it is written in more than 18 characters.
"""

import json
import math
import re
from decimal import Decimal
from typing import Any

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.numbers import INT_MAX, big_to_string, double_to_string
from kettle_bridge.jdk.strings import from_units, java_trim

_DEEPEST_NESTING = 200
_LONGEST_NUMBER = 4000
_WORDS = {"null": None, "true": True, "false": False, "NaN": math.nan}
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b", "\\": "\\", "/": "/", '"': '"'}
_WRITTEN = {char: f"\\{letter}" for letter, char in _ESCAPES.items()}
_NEEDS_ESCAPE = re.compile(r'["\\/\x00-\x1f\x7f-\x9f\u2000-\u20ff]')
_IN_QUOTES = re.compile(r"\\(u.{0,4}|x.{0,2}|.)|[\x00-\x1f\x7f]", re.DOTALL)
_NUMBER = re.compile(r"[-0-9][0-9]*(\.[0-9]*)?(?:([eE])([-+0-9][0-9]*)?)?")


def read_json(text: str) -> Any:
    # This character marks the end of the input.
    text = text.partition("\x1a")[0]
    if "\x7f" not in text and "Infinity" not in text and text.count("[") + text.count("{") <= _DEEPEST_NESTING:
        try:
            return _STRICT.decode(text)
        except ValueError:
            pass
    return _Reader(text).value(stops="", depth=0)


def write_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{write_json(key)}:{write_json(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(write_json, value)) + "]"
    if isinstance(value, str):
        return '"' + _NEEDS_ESCAPE.sub(lambda found: _WRITTEN.get(found[0]) or f"\\u{ord(found[0]):04X}", value) + '"'
    return "null" if value is None or value in (math.inf, -math.inf) else text_of(value)


def text_of(value: Any) -> str:
    """Java's `toString` of a value that is not null."""
    if isinstance(value, (dict, list)):
        return write_json(value)
    if isinstance(value, (float, Decimal)):
        return double_to_string(value) if isinstance(value, float) else big_to_string(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _fraction(text: str) -> float | Decimal:
    if len(text) <= 18:
        return float(text)
    if abs(int(text.upper().partition("E")[2] or 0)) > INT_MAX:
        raise ValueError(text)
    return Decimal(text)


class _Reader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def value(self, stops: str, depth: int) -> Any:
        """`stops` are the characters that end a value without quotes."""
        if depth > _DEEPEST_NESTING:
            raise UnsupportedError(f"JSON nested more than {_DEEPEST_NESTING} deep is not supported")
        char = self._next()
        if char in ("{", "["):
            self.at += 1
            return self._object(depth + 1) if char == "{" else self._array(depth + 1)
        if char in ('"', "'"):
            return self._quoted(char)
        if char in (":", "}", "]"):
            raise self._invalid()
        if number := _NUMBER.match(self.text, self.at):
            return self._number(number, stops)
        word = java_trim(self._up_to(stops))
        return _WORDS.get(word, word) if word[:1] == char else word

    def _invalid(self) -> RowError:
        found = repr(self.text[self.at]) if self.at < len(self.text) else "the end"
        return RowError(f"this is not JSON: {found} is not expected at position {self.at}")

    def _take(self, pattern: str) -> str:
        found = re.compile(pattern, re.DOTALL).match(self.text, self.at)
        if not found:
            raise self._invalid()
        self.at = found.end()
        return found[0]

    def _next(self, skipped: str = r"[ \r\n\t]*") -> str:
        self._take(skipped)
        return self.text[self.at : self.at + 1]

    def _up_to(self, stops: str) -> str:
        return self._take(f"[^{re.escape(stops)}]*" if stops else ".*")

    def _array(self, depth: int) -> list[Any]:
        values = []
        while self._next(r"[ \r\n\t,]*") not in ("]", ""):
            values.append(self.value(",]", depth))
        self._take("]")
        return values

    def _object(self, depth: int) -> dict[str, Any]:
        members = {}
        while (char := self._next(r"[ \r\n\t,]*")) != "}":
            if char in ":[]{":
                raise self._invalid()
            key = self._quoted(char) if char in "\"'" else java_trim(self._up_to(":"))
            self._take(r"[\x00- ]*:")
            members[key] = self.value(",}", depth)
            self._take(r"[\x00- ]*(?=[,}])")
        self.at += 1
        return members

    def _quoted(self, mark: str) -> str:
        inside = self._take(rf"{mark}[^{mark}\\]*(?:\\.[^{mark}\\]*)*{mark}")[1:-1]
        return from_units(_IN_QUOTES.sub(self._unescaped, inside))

    def _unescaped(self, found: re.Match[str]) -> str:
        """Control characters and unknown escapes are dropped."""
        escape = found[1] or ""
        if not escape.startswith(("u", "x")):
            return "'" if escape == "'" else _ESCAPES.get(escape, "")
        if not re.fullmatch("u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}", escape):
            raise self._invalid()
        return chr(int(escape[1:], 16))

    def _number(self, found: re.Match[str], stops: str) -> Any:
        if len(found[0]) > _LONGEST_NUMBER:
            raise UnsupportedError(f"a JSON number of more than {_LONGEST_NUMBER:,} digits is not supported")
        self.at = found.end()
        written = found[0].replace("e", "E") + self._take(r"[\x00- ]*")
        following = self.text[self.at : self.at + 1]
        if (following not in stops and following < "~") or (found[2] and not found[3]):
            return java_trim(written + self._up_to(stops))
        try:
            return _fraction(java_trim(written)) if found[1] or found[2] else 0 if found[0] == "-" else int(found[0])
        except ValueError:
            raise self._invalid() from None


_STRICT = json.JSONDecoder(parse_float=_fraction)
