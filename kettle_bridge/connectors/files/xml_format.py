"""Get Data from XML: a row for each node of a looping XPath, with the text that each field's XPath finds."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from kettle_bridge.connectors.files.reading import Chunk, FileFormat, Progress, in_chunks
from kettle_bridge.connectors.files.selection import File
from kettle_bridge.connectors.files.xml_documents import discard, ended_elements, local_name, parsed_xml
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.strings import trim, without_trailing_empty
from kettle_bridge.values.types import STRING, KettleType

TOKEN = re.compile(r"@_(.*?)-")
Namespaces = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class XmlField:
    name: str
    path: str
    as_xml: bool
    trim: str


@dataclass(frozen=True)
class XmlFormat(FileFormat):
    loop: str
    fields: tuple[XmlField, ...]
    prune: str | None  # each element at this path is read by itself
    ignores_comments: bool
    knows_namespaces: bool
    uses_tokens: bool
    missing_is_null: bool
    skips_empty: bool
    needs = ("lxml",)
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return [STRING] * len(self.fields)

    @property
    def spans_files(self) -> bool:
        return self.knows_namespaces

    def skips(self, file: File) -> bool:
        return self.skips_empty and file.facts.is_file and file.facts.size == 0

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        prefixes = progress.notes.setdefault("prefixes", _Prefixes()) if self.knows_namespaces else None
        return in_chunks(self._row(file, node, prefixes) for node in self._nodes(file, prefixes))

    def _nodes(self, file: File, prefixes: "_Prefixes | None") -> Iterator[Any]:
        options = {"strip_cdata": False, "remove_comments": self.ignores_comments}
        with file.open() as stream:
            if self.prune:
                names = self.prune.split("/")[:0:-1]
                for element in ended_elements(file, stream, names[0], **options):
                    if [*map(local_name, (element, *element.iterancestors()))] == names:
                        _check_doctype(file, element)
                        yield from self._found(file, element, "." + self.loop[len(self.prune) :], _in_scope(element))
                        discard(element)
                return
            root = parsed_xml(file, stream, encoding="utf-8" if file.is_text else None, **options)
        _check_doctype(file, root)
        if prefixes:
            prefixes.learn(root)
            yield from self._found(file, root, prefixes.added(self.loop, self.loop), prefixes.known)
        else:
            yield from self._found(file, root, self.loop, _in_scope(root))

    def _found(self, file: File, context: Any, path: str, namespaces: Namespaces) -> list[Any]:
        nodes = _evaluated(path, context, namespaces)
        if not isinstance(nodes, list) or not all(local_name(node) for node in nodes if hasattr(node, "tag")):
            raise file.unsupported(f"looping over {path} is not supported, as it gives no elements", "XML loop")
        return nodes

    def _row(self, file: File, node: Any, prefixes: "_Prefixes | None") -> list[str | None]:
        if not hasattr(node, "tag"):
            if any(field.path != "." or field.as_xml for field in self.fields):
                raise file.unsupported("in a loop over attributes or text, only the path . is supported", "XML loop")
            return [trim(str(node), field.trim) for field in self.fields]
        row: list[str | None] = []
        for field in self.fields:
            path = self._with_token(field.path, row) if self.uses_tokens else field.path
            if prefixes:
                value = self._value(field, prefixes.added(path, self.loop), node, prefixes.known)
            else:
                value = self._value(field, path, node, _in_scope(node) if ":" in path else ())
            row.append(value and trim(value, field.trim))
        return row

    def _with_token(self, path: str, row: list[str | None]) -> str:
        values = {
            field.name.lower(): f"'{row[at] if at < len(row) and row[at] is not None else 'null'}'"
            for at, field in enumerate(self.fields)
        }
        return TOKEN.sub(lambda found: values.get(found[1].lower(), found[1]), path)

    def _value(self, field: XmlField, path: str, node: Any, namespaces: Namespaces) -> str | None:
        found = _evaluated(path, node, namespaces)
        if not isinstance(found, list):
            if field.as_xml or self.missing_is_null:
                raise UnsupportedError(f"field '{field.name}': {path} gives no node, on which Kettle fails", "XPath")
            return _text_of(found)
        if not found:
            # lxml leaves the document itself out of its results.
            whole = "" if not path.endswith(("..", "/")) else str(_evaluated(f"string({path})", node, namespaces))
            return whole or (None if self.missing_is_null else "")
        first = found[0]
        if getattr(first, "is_text", False) or getattr(first, "is_tail", False):
            if re.search("[&<>]", first):
                raise UnsupportedError(
                    f"field '{field.name}': Kettle cuts text() at an entity such as &amp;. Leave text() out of {path}",
                    "XPath text()",
                )
            return str(first)
        if field.as_xml:
            return _as_xml(field, first)
        if isinstance(first, str):
            return str(first)
        return (first.text or "") if not len(first) else str(_evaluated("string()", first, ()))


@lru_cache(maxsize=1024)
def compiled_path(path: str, namespaces: Namespaces = ()) -> Any:
    from lxml import etree

    try:
        return etree.XPath(path, namespaces=dict(namespaces), regexp=False)
    except (etree.XPathError, ValueError) as error:
        raise UnsupportedError(f"the XPath {path} is not supported: {error}", "XPath") from None


def _evaluated(path: str, node: Any, namespaces: Namespaces) -> Any:
    try:
        return compiled_path(path, namespaces)(node)
    except Exception as error:
        if type(error).__name__ != "XPathEvalError":
            raise
        raise UnsupportedError(f"the XPath {path} is not supported: {error}", "XPath") from None


def _check_doctype(file: File, element: Any) -> None:
    types = element.getroottree().docinfo.internalDTD
    if types is None:
        return
    if types.entities() or any(each.default_value for one in types.elements() for each in one.attributes()):
        raise file.unsupported("entities and default attributes in a DOCTYPE are not supported", "XML DOCTYPE")


def _in_scope(element: Any) -> Namespaces:
    return tuple(item for item in element.nsmap.items() if item[0])


def _text_of(value: str | bool | float) -> str:
    if not isinstance(value, float):
        return str(value).lower() if isinstance(value, bool) else str(value)
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return f"{Decimal(repr(value + 0.0)).normalize():f}"


def _as_xml(field: XmlField, node: Any) -> str:
    from lxml import etree

    if isinstance(node, str):
        written, is_plain = f'{node.attrname}="{node}"', "{" not in node.attrname  # type: ignore[attr-defined]
    else:
        written = etree.tostring(node, encoding="unicode", with_tail=False)
        is_plain = "&#" not in written and not re.search(r"<[^<>]*\sxmlns[:=]", written) and not node.nsmap
    if not is_plain:
        raise UnsupportedError(
            f"field '{field.name}': a single node with namespaces or control characters is not supported", "XML node"
        )
    return written


class _Prefixes:
    """Kettle's "namespace aware": it makes up a prefix for each default namespace, and puts those into paths."""

    def __init__(self) -> None:
        self.known: Namespaces = ()
        self._places: dict[str, int] = {}
        self._paths: dict[str, str] = {}

    def learn(self, root: Any) -> None:
        uris = dict(self.known)
        for element in root.iter("*"):
            above = {} if element is root else element.getparent().nsmap
            for prefix, uri in element.nsmap.items():
                if above.get(prefix) == uri:
                    continue
                if prefix:
                    uris[prefix] = uri
                    continue
                line = reversed([element, *element.iterancestors()])
                place = "".join(f"/{each.prefix + ':' if each.prefix else ''}{local_name(each)}" for each in line)
                if not uri:
                    raise UnsupportedError('xmlns="" is not supported when namespaces are on', "XML namespaces")
                uris.setdefault(f"pre{self._places.setdefault(place, len(self._places))}", uri)
        self.known, self._paths = tuple(uris.items()), {}

    def added(self, path: str, loop: str) -> str:
        if self._places and path not in self._paths:
            self._paths[path] = self._prefixed(path, loop)
        return self._paths.get(path, path)

    def _prefixed(self, path: str, loop: str) -> str:
        parts, full = without_trailing_empty(path.split("/")), loop
        for part in parts if path != loop else ():
            full = full.rpartition("/")[0] if part == ".." else f"{full}/{part}"
        numbers, longest = [-1] * (len(without_trailing_empty(full.split("/"))) - 1), 0
        for place, number in self._places.items():
            if len(place) > longest and full.startswith(place):
                depth, longest = place.count("/") - 1, len(place)
                numbers[depth:] = [number] * (len(numbers) - depth)
        result = ""
        for at, part in enumerate(parts, len(numbers) - len(parts)):
            is_name = part and not re.search("[:.@]", part) and at >= 0 and numbers[at] >= 0
            result += "/" * bool(result) + (f"pre{numbers[at]}:{part}" if is_name else part)
        # Kettle loses the leading slash, and evaluates the loop from the document.
        return f"/{result}" if path == loop else result
