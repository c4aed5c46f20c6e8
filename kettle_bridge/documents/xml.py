"""From a file to plain elements, within limits and without following anything in it."""

from pathlib import Path
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import KettleBridgeError

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 100


def read_source(path: Path) -> bytes:
    if str(path).lstrip("\ufeff \t\r\n").startswith("<") or "\n" in str(path):
        raise KettleBridgeError(
            "the path is text, such as a file's XML, and not a file's name. Pass the name, or the XML as bytes."
        )
    try:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise KettleBridgeError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    return checked_source(source, str(path))


def checked_source(source: bytes, file: str) -> bytes:
    if len(source) > MAX_BYTES:
        raise KettleBridgeError(f"{file}: larger than the limit of {MAX_BYTES // 2**20} MB. Split it in Spoon.")
    return source.lstrip()


def parse(source: bytes, file: str, root_tag: str) -> Element:
    from lxml import etree  # workers run plans, and need not have it

    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(source, parser)
    except etree.XMLSyntaxError as error:
        # The parser's further lines quote the file, which may hold passwords.
        cause = str(error.msg).splitlines()[0] if source else "the file is empty"
        raise KettleBridgeError(
            f"{file}: not well-formed XML at line {error.lineno}: {cause}. "
            "Save it again from Spoon, or in the encoding that its first line names."
        ) from None
    if root.getroottree().docinfo.doctype:
        raise KettleBridgeError(f"{file}: has a DOCTYPE, which Kettle never writes. Remove it.")
    element = _plain(root, file, 1)
    if element.tag != root_tag:
        raise KettleBridgeError(f"{file}: not a Kettle {root_tag}: its root element is <{root.tag}>.")
    return element


def _plain(node: Any, file: str, depth: int) -> Element:
    if depth > MAX_DEPTH:
        raise KettleBridgeError(
            f"{file}: nested deeper than the limit of {MAX_DEPTH} levels, at line {node.sourceline}."
        )
    return Element(node.tag.lower(), node.text, tuple([_plain(child, file, depth + 1) for child in node]))
