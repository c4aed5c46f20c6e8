"""An XML document as a row for each element's start and end, each attribute and each piece of text."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.parsers import expat

from kettle_bridge.connectors.files.reading import Chunk, FileFormat, Progress, in_chunks
from kettle_bridge.connectors.files.selection import File
from kettle_bridge.jdk.strings import trim
from kettle_bridge.values.types import INTEGER, STRING, KettleType

# StAX's numbers for the kinds of event.
_CODES = {"START_ELEMENT": 1, "END_ELEMENT": 2, "CHARACTERS": 4, "START_DOCUMENT": 7, "END_DOCUMENT": 8}
_CODES |= {"ATTRIBUTE": 10, "CDATA": 12, "NAMESPACE": 13}
_DEEPEST = 999
_BLOCK = 2**18


@dataclass(frozen=True)
class XmlEvents(FileFormat):
    """The columns: row number, event code and name, element id, parent id, level, path, parent path, name, value."""

    codec: str
    keeps_namespaces: bool
    keeps_text: bool
    trims: bool
    skipped_rows: int
    limit: int
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return INTEGER, INTEGER, STRING, INTEGER, INTEGER, INTEGER, STRING, STRING, STRING, STRING

    @property
    def spans_files(self) -> bool:
        return self.limit > 0

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        return in_chunks(self._numbered(file, progress))

    def _numbered(self, file: File, progress: Progress) -> Iterator[Sequence[Any]]:
        for number, (may_stop, row) in enumerate(self._events(file), 1):
            if number > self.skipped_rows:
                yield number, *row
            if may_stop and 0 < self.limit <= number:
                progress.finished = True
                return

    def _events(self, file: File) -> Iterator[tuple[bool, Sequence[Any]]]:
        listener, decoder = _Listener(self, file), codecs.getincrementaldecoder(self.codec)()
        with file.open() as stream:
            while True:
                block = stream.read(_BLOCK)
                try:
                    listener.parser.Parse(decoder.decode(block, not block), not block)
                except (expat.ExpatError, UnicodeError) as error:
                    yield from listener.taken()  # A limit may end the step before the fault.
                    raise file.error(f"it is not XML in {self.codec}: {error}.") from None
                if not block:
                    listener.end_document()
                yield from listener.taken()
                if not block:
                    return


class _Listener:
    def __init__(self, format: XmlEvents, file: File) -> None:
        self.format, self.file = format, file
        self.rows: list[tuple[bool, Sequence[Any]]] = []
        self.open: list[tuple[int, str, str | None]] = [(0, "", None)]  # each element's id, path and name
        self.elements = 0
        self.text: list[str] = []
        self.namespaces: list[tuple[str, str, str | None]] = []
        parser: Any = expat.ParserCreate(namespace_separator="\x01")
        self.parser = parser
        parser.namespace_prefixes = parser.ordered_attributes = parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self.text.append
        parser.CommentHandler = parser.ProcessingInstructionHandler = lambda *_: self._end_text()
        parser.StartCdataSectionHandler, parser.EndCdataSectionHandler = self._end_text, lambda: self._end_text("CDATA")
        parser.StartNamespaceDeclHandler = lambda name, uri: self.namespaces.append(
            ("NAMESPACE", name or "", uri or None)
        )
        # What no other handler takes is white space around the root element.
        parser.DefaultHandlerExpand = self.text.append
        parser.XmlDeclHandler = lambda *_: None
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        self.add("START_DOCUMENT")

    def taken(self) -> list[tuple[bool, Sequence[Any]]]:
        rows, self.rows = self.rows, []
        return rows

    def add(self, event: str, name: str | None = None, value: str | None = None, may_stop: bool = True) -> None:
        """Kettle looks at its limit only after some rows."""
        (own_id, path, _), level = self.open[-1], len(self.open) - 1
        parent_id, parent_path = self.open[-2][:2] if level else (None, None)
        self.rows.append((may_stop, (_CODES[event], event, own_id, parent_id, level, path, parent_path, name, value)))

    def end_document(self) -> None:
        self._end_text()
        self.add("END_DOCUMENT")

    def _start(self, tag: str, attributes: list[str]) -> None:
        self._end_text()
        if len(self.open) > _DEEPEST:
            raise self.file.error(f"its elements are nested more than {_DEEPEST} deep, which Kettle rejects too.")
        name, self.elements = self._name(tag), self.elements + 1
        self.open.append((self.elements, f"{self.open[-1][1]}/{name}", name))
        events: list[tuple[str, str, str | None]] = [("START_ELEMENT", name, None)]
        events += self.namespaces if self.format.keeps_namespaces else []
        events += [
            ("ATTRIBUTE", self._name(key), value) for key, value in zip(attributes[::2], attributes[1::2], strict=True)
        ]
        self.namespaces = []
        for at, event in enumerate(events, 1):
            self.add(*event, may_stop=at == len(events))

    def _end(self, tag: str) -> None:
        self._end_text()
        self.add("END_ELEMENT", self.open[-1][2], may_stop=False)
        self.open.pop()

    def _end_text(self, event: str = "CHARACTERS") -> None:
        text = "".join(self.text)
        self.text.clear()
        if len(self.open) == 1:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = trim(text) if self.format.trims else text
        if text and self.format.keeps_text:
            self.add(event, self.open[-1][2], text)

    def _name(self, expanded: str) -> str:
        """Expat gives the namespace, the local name and the prefix, as far as there are any."""
        parts = expanded.split("\x01")
        local = parts[min(len(parts) - 1, 1)]
        return f"{parts[2]}:{local}" if len(parts) == 3 and self.format.keeps_namespaces else local

    def _refuse_doctype(self, *_: Any) -> None:
        raise self.file.unsupported("XML with a DOCTYPE is not supported", "DOCTYPE")
