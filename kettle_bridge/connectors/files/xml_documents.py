"""Parses the XML of users' data. It fetches nothing, and libxml2 stops entities that expand without end."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from kettle_bridge.connectors.files.selection import File

_SAFE = {"resolve_entities": "internal", "no_network": True, "load_dtd": False, "huge_tree": True}


@contextmanager
def _reporting(file: File) -> Iterator[None]:
    from lxml import etree

    try:
        yield
    except etree.XMLSyntaxError as error:
        raise file.error(f"it is not XML that can be read: {str(error.msg).rstrip('.')}.") from None


def parsed_xml(file: File, stream: IO[bytes], **options: Any) -> Any:
    """The root element. `options` are those of lxml's parser."""
    from lxml import etree

    parser = etree.XMLParser(**_SAFE, **options)
    with _reporting(file):
        while block := stream.read(2**20):
            parser.feed(block)
        return parser.close()


def ended_elements(file: File, stream: IO[bytes], *tags: str, **options: Any) -> Iterator[Any]:
    """Each element with one of these names in any namespace, once it is complete."""
    from lxml import etree

    with _reporting(file):
        for _, element in etree.iterparse(stream, tag=[f"{{*}}{tag}" for tag in tags], **_SAFE, **options):
            yield element


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def discard(element: Any) -> None:
    """Free an element that has been dealt with."""
    element.clear()
    if (parent := element.getparent()) is not None:
        parent.remove(element)
