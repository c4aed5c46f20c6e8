"""Text as the JSON and XML libraries of Kettle's output steps write it."""

import re

from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import shown
from kettle_bridge.jdk.strings import from_units, to_units
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.json_text import write_json
from kettle_bridge.values.types import STRING

_ENTITIES = {"&": "&amp;", "<": "&lt;", '"': "&quot;"}
# Woodstox writes text in pieces of this many units, and cannot see what came before a piece.
_PIECE = 512
# What it writes as a number. It takes every encoding that is not named here for one of eight bits.
_UNWRITTEN = {"utf-8": "\ufffe\uffff", "iso8859-1": "\x7f-\x9f\u0100-\U0010ffff", "ascii": "\x7f-\U0010ffff"}


@function(STRING, can_fail=False)
def json_string(text: str) -> str:
    return write_json(text)


@function(STRING)
def xml_text(text: str, *, codec: str, in_attribute: bool) -> str:
    if control := re.search("[\x00-\x08\x0b\x0c\x0e-\x1f]", text):
        raise RowError(f"{shown(text, 100)} holds the character {control[0]!r}, which XML cannot. Remove it first.")
    codec = "utf-8" if codec.startswith("utf-16") else codec
    special = "&<\r" + '"\t\n' * in_attribute + _UNWRITTEN.get(codec, "\u0100-\uffff")
    units = to_units(text)
    if not in_attribute:
        # It escapes a > that might end a CDATA section, and how far it looks back depends on the encoding.
        risky = r"(?<![^\]])>" if codec in ("iso8859-1", "ascii") else rf"(?<![^\]{special}])>+"
        pieces = (units[at : at + _PIECE] for at in range(0, len(units), _PIECE))
        units = "".join(re.sub(risky, lambda found: "\0" * len(found[0]), piece) for piece in pieces)
    escaped = re.sub(f"[{special}]", _reference, from_units(units) if codec in _UNWRITTEN else units)
    return escaped.replace("\0", "&gt;")


def _reference(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"&#x{ord(found[0]):x};"
