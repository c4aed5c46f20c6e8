"""A row as an XML element, written as Java's own serializer does."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.plan.expressions import function
from kettle_bridge.values.types import STRING

LAST_CHARACTERS = {"UTF-8": "\uffff", "ISO-8859-1": "\xff", "US-ASCII": "\x7f"}
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_ASTRAL = "\U00010000-\U0010ffff"
_IN_TEXT = rf"&<>\x00-\x08\x0b-\x1f\x7f-\x9f{_ASTRAL}"
_IN_ATTRIBUTE = rf'&<>"\x00-\x1f{_ASTRAL}'


class Place(NamedTuple):
    """Where a value goes. An element that is named like the root is text directly in the root."""

    name: str
    is_attribute: bool = False
    parent: str | None = None  # of an attribute: the first earlier element of this name, else the root


@dataclass
class _Element:
    name: str
    content: str = ""
    attributes: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        attributes = sorted(self.attributes.items(), key=lambda each: (not each[0].startswith("xmlns:"), each))
        start = self.name + "".join(f' {name}="{value}"' for name, value in attributes)
        return f"<{start}>{self.content}</{self.name}>" if self.content else f"<{start}/>"


@function(STRING, takes_nulls=True, can_fail=False)
def xml_element(*texts: str | None, root: str, places: tuple[Place, ...], last_character: str) -> str:
    """A null is left out. Characters past the encoding's `last_character` are written as numbers."""
    top = _Element(root)
    children: list[_Element] = []
    content: list[_Element | str] = []
    for text, place in zip(texts, places, strict=True):
        if not text and place.name.startswith("xmlns:"):
            raise UnsupportedError(f"an empty {place.name} is not supported", "XML namespace")
        if text is None:
            continue
        written = escaped(text, place.is_attribute, last_character)
        if place.is_attribute:
            parent = next((child for child in children if place.parent in (child.name, "*")), top)
            parent.attributes[place.name] = written
        elif place.name == root:
            content.append(written)
        else:
            children.append(_Element(place.name, written))
            content.append(children[-1])
    top.content = "".join(map(str, content))
    return str(top)


def escaped(text: str, in_attribute: bool, last_character: str) -> str:
    special = f"[{_IN_ATTRIBUTE if in_attribute else _IN_TEXT}]|[^\\x00-{last_character}]"
    return re.sub(special, lambda found: _ENTITIES.get(found[0]) or f"&#{ord(found[0])};", text)
