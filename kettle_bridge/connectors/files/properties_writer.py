"""Writes keys and values as Java's `Properties.store` does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from kettle_bridge.connectors.files.locations import FileError, Location, locate
from kettle_bridge.connectors.files.output import FileOutput, OutputFile, now
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.hash_order import properties_order
from kettle_bridge.plan.session import Session


@dataclass(frozen=True)
class PropertiesWriter:
    """The arguments are the key, the value and perhaps the file's name. Only the first row of each key goes on."""

    output: FileOutput
    comment: str | None
    merges: bool  # with what the file holds
    date_format: DateFormat
    row_by_row: bool = False
    needs: tuple[str, ...] = ("javaproperties",)

    def start(self, session: Session) -> "_Run":
        return _Run(self, session)


class _Run:
    def __init__(self, writer: PropertiesWriter, session: Session) -> None:
        self.writer, self.session = writer, session
        self.file: OutputFile | None = None
        self.name: str | None = None
        self.properties: dict[str, str] = {}
        self.seen: set[str] = set()

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        kept = []
        for at, (key, value, *named) in enumerate(zip(*(each.to_pylist() for each in arguments), strict=True)):
            if named and not named[0]:
                raise FileError("the field that names the file is empty.")
            if not self.file or (named and named[0] != self.name):
                self.finish()
                self.name = named[0] if named else None
                self._open(locate(named[0]) if named else self.writer.output.location(now()))
            if key in self.seen:
                continue
            if key is None or value is None:
                raise RowError(f"a property's key or value is null (key {key!r}). Give it a value, or drop the row.")
            self.seen.add(key)
            self.properties[key] = value
            kept.append(at)
        self.session.lines_of(self.writer.output.origin).output += len(kept)
        yield pa.array(kept, pa.int64()), ()

    def finish(self) -> None:
        import javaproperties

        if not self.file:
            return
        comments = [*filter(None, [self.writer.comment]), self.writer.date_format.format(now())]
        lines = [javaproperties.to_comment(comment, ensure_ascii=None) for comment in comments]
        lines += [javaproperties.join_key_value(key, self.properties[key]) for key in properties_order(self.properties)]
        text = re.sub(r"\\(?:\\|u(\w{4}))", lambda m: f"\\u{m[1].upper()}" if m[1] else m[0], "\n".join(lines) + "\n")
        self.file.write(text.encode("latin-1"))
        self.file.close()

    def _open(self, location: Location) -> None:
        import javaproperties

        files = staged_files(self.session)
        self.properties, self.seen = {}, set()
        if self.writer.merges and files.facts(location).exists:
            try:
                self.properties = javaproperties.loads(files.readable(location).read_bytes())
            except ValueError as error:
                raise FileError(f"cannot read '{location}': {error}.") from None
        self.file = self.writer.output.open(self.session, location)
