"""Formats that need little parsing: a whole file, a count of its lines, and fixed-width records."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from kettle_bridge.connectors.files import text
from kettle_bridge.connectors.files.reading import Chunk, FileFormat, Progress, in_chunks
from kettle_bridge.connectors.files.selection import File
from kettle_bridge.jdk.strings import trim
from kettle_bridge.values.types import BINARY, INTEGER, STRING, KettleType

MAX_CONTENT = 2**30


def whole_content(file: File) -> bytes:
    with file.open() as stream:
        content = b"" if file.facts.size > MAX_CONTENT else stream.read(max(file.facts.size, 0) + 1)
        while len(content) <= MAX_CONTENT >= file.facts.size and (more := stream.read(max(len(content), text.BLOCK))):
            content += more
    if max(len(content), file.facts.size) > MAX_CONTENT:
        raise file.error("it is larger than 1 GB, the limit for a file that is read whole.")
    return content


@dataclass(frozen=True)
class WholeFile(FileFormat):
    """One row. Each part is `text`, `bytes` or `size`, with the side to trim."""

    parts: tuple[tuple[str, str], ...]
    codec: str = "utf-8"
    default_codec: str = "utf-8"
    skips_empty: bool = False
    skips_missing: bool = False
    needs_content: bool = False
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return [BINARY if part == "bytes" else STRING for part, _ in self.parts]

    def skips(self, file: File) -> bool:
        return self.skips_empty and file.facts.size == 0 if file.facts.exists else self.skips_missing

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        content = whole_content(file)
        if self.needs_content and not content:
            raise file.error("it is empty.")
        values: list[object] = []
        for part, side in self.parts:
            if part != "size" and side != "none":
                # Kettle keeps the trimmed text in Java's default encoding, and reads that in the step's.
                content = trim(text.decoded(content, self.codec), side).encode(self.default_codec, "replace")
            if part == "size":
                values.append(str(file.facts.size))
            else:
                values.append(content if part == "bytes" else text.decoded(content, self.codec))
        yield 1, [[value] for value in values]


@dataclass(frozen=True)
class SeparatorCount(FileFormat):
    """One row, with the number of separators in the file. With `totals`, in all files so far."""

    separator: bytes
    counts_rest: bool  # what follows the last separator is a line too
    totals: bool
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return [INTEGER]

    @property
    def spans_files(self) -> bool:
        return self.totals or self.counts_rest

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        notes, count, tail = progress.notes, 0, b""
        if not file.facts.is_folder and file.facts.exists:
            with file.open() as stream:
                while block := stream.read(text.BLOCK):
                    block = tail + block
                    count += block.count(self.separator) if self.separator else 0
                    notes["has_rest"] = not (self.separator and block.endswith(self.separator))
                    tail = block[-1:] if len(self.separator) == 2 else b""
        # An empty file inherits the rest of the one before it.
        count += self.counts_rest and notes.get("has_rest", False)
        notes["total"] = count + notes.get("total", 0) * self.totals
        yield 1, [[notes["total"]]]


@dataclass(frozen=True)
class FixedRecords(FileFormat):
    """Records of so many bytes for each field. With `line_ends`, up to two CR or LF may follow each."""

    widths: tuple[int, ...]
    codec: str
    header: bool
    line_ends: bool
    record_size: int | None = None  # where Kettle works out the number of records from the file's size
    opens_files = True

    @property
    def types(self) -> Sequence[KettleType]:
        return [STRING] * len(self.widths)

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        progress.skipped_lines += self.header
        most = file.facts.size // self.record_size if self.record_size else None
        records = islice(self._records(file), int(self.header), most)
        return in_chunks([text.decoded(value, self.codec) for value in record] for record in records)

    def _records(self, file: File) -> Iterator[Sequence[bytes]]:
        fields = b"".join(b"(.{%d})" % width for width in self.widths)
        record, size = re.compile(fields + b"[\r\n]{0,2}" * self.line_ends, re.DOTALL), sum(self.widths)
        data, at_end = b"", False
        with file.open() as stream:
            while not at_end:
                more = stream.read(max(text.BLOCK, size))
                data, at, at_end = data + more, 0, not more
                while (at_end or at + size + 2 <= len(data)) and (found := record.match(data, at)):
                    yield found.groups()
                    at = found.end()
                data = data[at:]
        if data and len(data) < size - self.widths[-1]:
            raise file.error(f"it ends with {len(data)} bytes where a record has {size}. Check the fields' widths.")
        if data:
            starts = [sum(self.widths[:at]) for at in range(len(self.widths))]
            yield [data[start : start + width] for start, width in zip(starts, self.widths, strict=True)]
