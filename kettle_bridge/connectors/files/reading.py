"""Turns files into rows, whatever their format: as a `Reader` of listed files, or a `Program` on names in rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.files.selection import File, FileSelection, NamedFiles, children_of, readable
from kettle_bridge.errors import Origin
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.plan.session import Session
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, STRING, KettleType, storage_type, to_column

BATCH_ROWS = 16_384
BATCH_BYTES = 2**24
SMALLEST_PART = 2**22

# Some rows: how many, and for each column an array or a list of values.
Chunk = tuple[int, Sequence[Any]]

FACTS: dict[str, tuple[KettleType, Callable[[File], Any]]] = {
    "given": (STRING, lambda file: file.given),
    "filename": (STRING, lambda file: file.location.filename),
    "short_filename": (STRING, lambda file: file.location.base_name),
    "extension": (STRING, lambda file: file.location.extension),
    "path": (STRING, lambda file: file.location.parent and file.location.parent.filename),
    "type": (STRING, lambda file: file.facts.kind),
    "exists": (BOOLEAN, lambda file: file.facts.exists),
    "size": (INTEGER, lambda file: file.facts.size if file.facts.is_file else None),
    "size_as_text": (STRING, lambda file: str(file.facts.size)),
    "hidden": (BOOLEAN, lambda file: file.facts.hidden),
    "readable": (BOOLEAN, lambda file: file.facts.readable),
    "writable": (BOOLEAN, lambda file: file.facts.writable),
    "modified": (DATE, lambda file: file.facts.modified),
    "uri": (STRING, lambda file: file.location.uri),
    "escaped_uri": (STRING, lambda file: file.location.escaped_uri),
    "root_uri": (STRING, lambda file: file.location.root_uri),
}
# Two more columns that can be asked for: the row's number in its file, from 1, and how much a folder holds.
ROW_IN_FILE, CHILDREN = "row_in_file", "children"


@dataclass
class Progress:
    """What a step remembers from one file to the next."""

    rows: int = 0
    skipped_lines: int = 0  # headers and the like, which Kettle counts as input too
    finished: bool = False
    notes: dict[str, Any] = field(default_factory=dict)


class FileFormat:
    """How a file's bytes become rows. This one gives each file a row without columns, and opens nothing."""

    needs: tuple[str, ...] = ()
    opens_files = False

    @property
    def types(self) -> Sequence[KettleType]:
        return ()

    @property
    def spans_files(self) -> bool:
        """Whether a file's rows depend on the files before it."""
        return False

    def skips(self, file: File) -> bool:
        return False

    def cuts(self, file: File, size: int) -> list[int]:
        """Where to cut the file into parts of about `size` bytes that can be read apart."""
        return []

    def read(self, file: File, progress: Progress) -> Iterator[Chunk]:
        yield 1, []


def in_chunks(rows: Iterable[Sequence[Any]]) -> Iterator[Chunk]:
    remaining = iter(rows)
    while some := list(islice(remaining, BATCH_ROWS)):
        yield len(some), list(zip(*some, strict=True))


@dataclass(frozen=True)
class FileRows:
    """The format's columns, then the `facts` about the row's file."""

    origin: Origin
    source: FileSelection | NamedFiles
    format: FileFormat
    facts: tuple[str, ...] = ()
    timezone: str = "UTC"
    limit: int = 0
    result_comment: str | None = None  # given where the files join the result's

    @property
    def needs(self) -> tuple[str, ...]:
        return self.format.needs + ("urllib3",) * bool(getattr(self.source, "download", None))

    @property
    def types(self) -> list[KettleType]:
        return [*self.format.types, *(FACTS[name][0] if name in FACTS else INTEGER for name in self.facts)]

    @property
    def row_by_row(self) -> bool:
        return not self.limit and not self.format.spans_files and getattr(self.source, "repeats", True)

    def splits(self, session: Session, most: int) -> list[list[File]]:
        assert isinstance(self.source, FileSelection)
        files = list(self.opened(session, self.source.files(session)))
        if self.row_by_row:
            for file in files:
                self.add_to_result(session, file)
        if most <= 1 or not self.row_by_row or not self.format.opens_files:
            return [files]
        share = sum(max(file.facts.size, 1) for file in files) / most
        splits: list[list[File]] = [[]]
        filled = 0
        for part in (part for file in files for part in self._parts(file, max(int(share), SMALLEST_PART))):
            if filled >= share * 0.9:
                splits.append([])
                filled = 0
            splits[-1].append(part)
            filled += max((part.end or part.facts.size) - part.start, 1)
        return splits

    def read(self, session: Session, split: list[File]) -> Iterator[pa.RecordBatch]:
        run = _Run(self, session, adds_to_result=not self.row_by_row)
        for parents, columns in run.batches((0, file) for file in split):
            batch = pa.RecordBatch.from_arrays([parents, *columns], names=[""] * (len(columns) + 1))
            yield batch.select(range(1, batch.num_columns))

    def start(self, session: Session) -> "_Run":
        return _Run(self, session, adds_to_result=True)

    def opened(self, session: Session, files: Iterable[File]) -> Iterator[File]:
        for file in files:
            if not self.format.skips(file):
                yield readable(session, file) if self.format.opens_files else file

    def add_to_result(self, session: Session, file: File) -> None:
        if self.result_comment is not None and file.facts.exists:
            session.add_result_file(self.origin, file.location.uri, self.result_comment)

    def _parts(self, file: File, size: int) -> list[File]:
        whole = file.location.archive or ROW_IN_FILE in self.facts or file.facts.size <= size
        cuts = [] if whole else self.format.cuts(file, size)
        return [replace(file, start=start or 0, end=end) for start, end in pairwise([0, *cuts, None])]


class _Run:
    def __init__(self, rows: FileRows, session: Session, adds_to_result: bool) -> None:
        self.rows, self.session, self.adds_to_result = rows, session, adds_to_result
        self.progress = Progress()
        self.seen: set[object] = set()

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        return self.batches(self._named(zip(*(column.to_pylist() for column in arguments), strict=True)))

    def finish(self) -> None:
        return None

    def batches(self, files: Iterable[tuple[int, File]]) -> Iterator[tuple[pa.Array, list[pa.Array]]]:
        """Small files share a batch. Each row comes with the number that its file came with."""
        pending: list[list[pa.Array]] = []
        rows = size = 0
        for columns in self._arrays(files):
            pending.append(columns)
            rows, size = rows + len(columns[0]), size + sum(column.nbytes for column in columns)
            if rows >= BATCH_ROWS or size >= BATCH_BYTES:
                yield _joined(pending)
                pending, rows, size = [], 0, 0
        if pending:
            yield _joined(pending)

    def _named(self, rows: Iterable[Sequence[str | None]]) -> Iterator[tuple[int, File]]:
        source = self.rows.source
        assert isinstance(source, NamedFiles)
        for parent, values in enumerate(rows):
            for file in self.rows.opened(self.session, source.files(self.session, values)):
                if not source.repeats:
                    if file.location in self.seen:
                        raise file.unsupported("two rows name it, and Kettle mixes up their fields", "repeated file")
                    self.seen.add(file.location)
                yield parent, file

    def _arrays(self, files: Iterable[tuple[int, File]]) -> Iterator[list[pa.Array]]:
        rows, progress, lines = self.rows, self.progress, self.session.lines_of(self.rows.origin)
        for parent, file in () if progress.finished else files:
            if self.adds_to_result:
                rows.add_to_result(self.session, file)
            before, skipped = progress.rows, progress.skipped_lines
            for count, columns in rows.format.read(file, progress):
                count = min(count, rows.limit - progress.rows) if rows.limit else count
                arrays = [
                    (column if isinstance(column, pa.Array) else to_column(column, kind))[:count]
                    for column, kind in zip(columns, rows.format.types, strict=True)
                ]
                arrays += [self._fact(name, file, progress.rows - before, count) for name in rows.facts]
                progress.rows += count
                yield [pa.array(np.full(count, parent)), *arrays]
                if progress.rows == rows.limit > 0:
                    progress.finished = True
                    break
            if rows.format.opens_files:
                lines.input += progress.rows - before + progress.skipped_lines - skipped
            if progress.finished:
                return

    def _fact(self, name: str, file: File, before: int, count: int) -> pa.Array:
        if name == ROW_IN_FILE:
            return pa.array(np.arange(before + 1, before + count + 1))
        if name == CHILDREN:
            return pa.array([len(children_of(self.session, file.location))] * count, storage_type(INTEGER))
        if name == "modified" and (clock := file.facts.on_clock) is not None:
            instant = clock - zone_named(self.rows.timezone).offset_at_wall_clock(clock)
            file = replace(file, facts=replace(file.facts, modified=instant))
        kind, value_of = FACTS[name]
        return pa.repeat(to_column([value_of(file)], kind)[0], count)


def _joined(pieces: list[list[pa.Array]]) -> tuple[pa.Array, list[pa.Array]]:
    parents, *columns = pieces[0] if len(pieces) == 1 else map(pa.concat_arrays, zip(*pieces, strict=True))
    return parents, columns
