"""Escaping for XML and HTML, as Commons Lang 2 does it."""

import re
from html.entities import name2codepoint
from xml.parsers import expat

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.numbers import parse_long
from kettle_bridge.jdk.strings import from_units, to_units
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import BOOLEAN, STRING

_ENTITIES = {"xml": {"quot": 34, "amp": 38, "apos": 39, "lt": 60, "gt": 62}, "html": name2codepoint}
_NAMES = {language: {chr(code): name for name, code in codes.items()} for language, codes in _ENTITIES.items()}
_SPECIAL = {"xml": re.compile(r"[\"&'<>]|[^\x00-\x7f]"), "html": re.compile(r"[\"&<>]|[^\x00-\x7f]")}
_REFERENCE = re.compile("&([^&;]*);")


@function(STRING, can_fail=False)
def escape(text: str, *, language: str) -> str:
    """`language` is xml or html. Whatever is not ASCII is escaped too."""
    names = _NAMES[language]
    return _SPECIAL[language].sub(lambda found: f"&{names.get(found[0]) or f'#{ord(found[0])}'};", to_units(text))


@function(STRING, can_fail=False)
def unescape(text: str, *, language: str) -> str:
    """A reference that is unknown, or to a character past U+FFFF, stays as it is."""

    def character(found: re.Match[str]) -> str:
        code = _number_in(found[1][1:]) if found[1].startswith("#") else _ENTITIES[language].get(found[1], -1)
        return found[0] if code == -1 or code > 0xFFFF else chr(code & 0xFFFF)

    return from_units(_REFERENCE.sub(character, text))


@function(BOOLEAN, takes_nulls=True, can_fail=False)
def is_well_formed_xml(data: bytes | None) -> bool:
    def refuse(what: str) -> None:
        raise UnsupportedError(f"checking XML that has {what} is not supported")

    def check_declaration(version: str, encoding: str | None, _standalone: int) -> None:
        if version != "1.0" or (encoding or "UTF-8").upper() not in ("UTF-8", "ISO-8859-1", "US-ASCII"):
            refuse(f"version {version} and encoding {encoding}")

    parser = expat.ParserCreate()
    parser.XmlDeclHandler = check_declaration
    parser.StartDoctypeDeclHandler = lambda *_: refuse("a DOCTYPE")
    try:
        parser.Parse(data or b"", True)
    except expat.ExpatError:
        return False
    return True


def _number_in(reference: str) -> int:
    if re.fullmatch("[xX][+-]?[0-9a-fA-F]+", reference):
        return code if (code := int(reference[1:], 16)) >= -(2**31) else -1
    try:
        return parse_long(reference, bits=32)
    except RowError:
        return -1
