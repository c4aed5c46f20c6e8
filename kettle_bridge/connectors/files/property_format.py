"""Java's properties files, and INI files as ini4j reads them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from kettle_bridge.connectors.files import text
from kettle_bridge.connectors.files.reading import Chunk, FileFormat, Progress, in_chunks
from kettle_bridge.connectors.files.selection import File
from kettle_bridge.connectors.files.small_formats import whole_content
from kettle_bridge.documents.variables import substitute
from kettle_bridge.errors.masking import shown
from kettle_bridge.jdk.hash_order import properties_order
from kettle_bridge.jdk.strings import java_trim
from kettle_bridge.values.types import STRING, KettleType


@dataclass(frozen=True)
class PropertyFormat(FileFormat):
    """Rows of key, value and section."""

    ini_codec: str | None  # None: a properties file
    section: str | None
    variables: Mapping[str, str] = field(repr=False)
    resolves_values: bool
    needs = ("javaproperties",)
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return [STRING] * 3

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        sections = self._sections(file, self.ini_codec) if self.ini_codec else {"": _properties(file)}
        return in_chunks(
            (key, self._resolved(value) if self.resolves_values else value, self._resolved(name))
            for name, section in sections.items()
            for key, value in section.items()
        )

    def _resolved(self, value: str | None) -> str | None:
        return value and substitute(value, self.variables)

    def _sections(self, file: File, codec: str) -> Mapping[str, Mapping[str, str | None]]:
        content, name = whole_content(file), "?"
        mark = text.byte_order_mark(content)
        sections: dict[str, dict[str, str | None]] = {}
        lines = re.split("\r\n?|\n", text.decoded(content[len(mark) :], text.BYTE_ORDER_MARKS.get(mark, codec)))
        for line in filter(None, map(java_trim, lines)):
            if line[0] in ";#":
                continue
            key, *value = map(java_trim, re.split("[:=]", line, maxsplit=1))
            if line.endswith("\\") or re.search(r"\$\{[^}]*\}", line):
                raise file.unsupported(f"the backslash or reference in {shown(key)} is not supported", "INI file")
            if line[0] == "[":
                name = java_trim(line[1:-1])
                if line[-1] != "]" or not name:
                    raise file.error(f"the line {shown(line)} is not a section's name.")
                sections.setdefault(name, {})
            elif not key:
                raise file.error("a line has a value but no key.")
            else:
                sections.setdefault(name, {})[key] = value[0] if value else None
        if not sections or (self.section and self.section not in sections):
            raise file.error(f"it has no section {self.section or 'at all'}.")
        return {self.section: sections[self.section]} if self.section else sections


def _properties(file: File) -> dict[str, str]:
    import javaproperties

    try:
        values = javaproperties.loads(whole_content(file))
    except ValueError as error:
        raise file.error(f"{error}. Write each backslash twice.") from None
    return {key: values[key] for key in properties_order(values, exactly=True)}
