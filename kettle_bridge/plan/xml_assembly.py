"""Puts XML fragments into a document, and writes it as Java's own serializer does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.errors.masking import shown
from kettle_bridge.plan.functions.xml_rows import LAST_CHARACTERS, escaped
from kettle_bridge.plan.session import Session

_DECLARATION = re.compile(r"\A<\?xml\s[^>]*\?>")


@dataclass(frozen=True)
class XmlAssembly:
    """The arguments are the XML and the value for each `?` in the path. The first row is the document."""

    path: str
    has_placeholder: bool
    omits_empty: bool
    omits_header: bool
    encoding: str  # unless the document declares one
    row_by_row: bool = False
    needs: tuple[str, ...] = ("lxml",)

    def start(self, session: Session) -> "_Run":
        return _Run(self)


class _Run:
    def __init__(self, assembly: XmlAssembly) -> None:
        self.assembly = assembly
        self.root: Any = None
        self.parent: Any = None
        self.encoding = assembly.encoding

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        for text, value, is_target in zip(*(array.to_pylist() for array in arguments), strict=True):
            if is_target:
                self.root = _parsed(text)
                self._read_declaration(text)
                self.parent = None if self.assembly.has_placeholder else self._find(self.assembly.path)
            elif self.root is not None:
                self._parent_for(value).append(_parsed(text))
        return iter(())

    def finish(self) -> list[pa.RecordBatch]:
        if self.root is None:
            return []
        header = f'<?xml version="1.0" encoding="{self.encoding}" standalone="no"?>'
        nodes = [*reversed(list(self.root.itersiblings(preceding=True))), self.root, *self.root.itersiblings()]
        return [
            pa.record_batch(
                [pa.array([header * (not self.assembly.omits_header) + "".join(map(self._written, nodes))])], ["xml"]
            )
        ]

    def _read_declaration(self, text: str) -> None:
        declaration = found[0] if (found := _DECLARATION.match(text)) else ""
        declared = dict(re.findall(r"""(\w+)\s*=\s*['"](.*?)['"]""", declaration))
        self.encoding = declared.get("encoding", self.encoding)
        if self.encoding.upper() not in LAST_CHARACTERS or {"yes", "1.1"} & {*declared.values()}:
            raise UnsupportedError(f"the declaration {declaration} is not supported", "XML declaration")

    def _parent_for(self, value: str | None) -> Any:
        if not self.assembly.has_placeholder:
            return self.parent
        if value is None:
            raise RowError("the field to compare is null.")
        return self._find(self.assembly.path.replace("?", value))

    def _find(self, path: str) -> Any:
        from lxml import etree

        try:
            # lxml would start a relative path at the root element, and Java starts above it.
            found = self.root.xpath(f"({path})[1]" if path.lstrip().startswith(("/", "(")) else f"(/{path})[1]")
        except etree.XPathError as error:
            raise RowError(f"cannot evaluate the XPath '{path}': {error}.") from None
        if not found or not etree.iselement(found[0]):
            raise RowError(f"the XPath '{path}' finds no element in the target XML.")
        return found[0]

    def _written(self, node: Any) -> str:
        last = LAST_CHARACTERS[self.encoding.upper()]
        if not isinstance(node.tag, str):
            target = getattr(node, "target", None)
            return f"<?{target}{' ' * bool(node.text)}{node.text or ''}?>" if target else f"<!--{node.text}-->"
        content = escaped(node.text or "", False, last)
        content += "".join(self._written(child) + escaped(child.tail or "", False, last) for child in node)
        if self.assembly.omits_empty and not content and not node.attrib:
            return ""
        start = node.tag + "".join(f' {name}="{escaped(value, True, last)}"' for name, value in sorted(node.items()))
        return f"<{start}>{content}</{node.tag}>" if content else f"<{start}/>"


def _parsed(text: str | None) -> Any:
    from lxml import etree

    if text is None:
        raise RowError("the XML is null.")
    if "<!DOCTYPE" in text:
        raise RowError("the XML has a DOCTYPE, which Kettle rejects too.")
    if "<![CDATA[" in text or re.search(r"\sxmlns[:=]|\sxml:\w+=|<html\b", text):
        raise UnsupportedError("XML with namespaces, CDATA or an html element is not supported", "XML namespace")
    try:
        return etree.fromstring(_DECLARATION.sub("", text), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise RowError(f"{shown(text, 60)} is not XML: {error}.") from None
