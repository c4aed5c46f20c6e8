"""Kettle's Result: what one job entry, transformation or job leaves for the next."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from kettle_bridge.jdk.hash_order import properties_order
from kettle_bridge.values.conversion import to_string
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import to_values

LINE_COUNTS = ("input", "output", "read", "written", "updated", "rejected", "deleted")
FILE_TYPES = ("GENERAL", "LOG", "ERRORLINE", "ERROR", "WARNING")


@dataclass(frozen=True)
class ResultFile:
    uri: str  # with Kettle's escapes, as in file:///data/a%20b.csv
    type: str = "GENERAL"
    parent_origin: str | None = None  # the name of the transformation or job
    origin: str | None = None  # the name of the step or entry
    comment: str | None = None
    timestamp: int = field(default_factory=lambda: time.time_ns() // 10**6)


@dataclass(frozen=True)
class ResultRows:
    """Consecutive result rows with the same fields. The columns are in the storage types of `values.types`."""

    meta: RowMeta
    batch: pa.RecordBatch  # the fields, and then the file's text for each that is lazy

    @property
    def fields(self) -> pa.RecordBatch:
        return self.batch.select(range(len(self.meta)))

    def values(self) -> list[tuple[Any, ...]]:
        columns = [
            to_values(column, holder.type) for column, holder in zip(self.fields.columns, self.meta, strict=True)
        ]
        return list(zip(*columns, strict=True)) if columns else [()] * self.batch.num_rows

    def texts(self) -> list[list[str | None]]:
        """Each row, as its fields' formats write it."""
        return [list(map(to_string, row, self.meta)) for row in self.values()]


@dataclass
class Result:
    success: bool = False
    errors: int = 0
    exit_status: int = 0
    entry_number: int = 0
    stopped: bool = False
    files_retrieved: int = 0
    lines: dict[str, int] = field(default_factory=lambda: dict.fromkeys(LINE_COUNTS, 0))
    rows: list[ResultRows] = field(default_factory=list)
    files: dict[str, ResultFile] = field(default_factory=dict)  # by URI

    @property
    def row_count(self) -> int:
        return sum(part.batch.num_rows for part in self.rows)

    def each_row(self) -> Iterator[ResultRows]:
        for part in self.rows:
            for at in range(part.batch.num_rows):
                yield ResultRows(part.meta, part.batch.slice(at, 1))

    def listed_files(self) -> list[ResultFile]:
        """In Kettle's order, which is that of a Java hash table of their URIs."""
        return [self.files[uri] for uri in properties_order(self.files)]

    def copy(self) -> "Result":
        return replace(self, lines=dict(self.lines), rows=list(self.rows), files=dict(self.files))

    def clear_counts(self) -> None:
        self.lines, self.errors, self.files_retrieved = dict.fromkeys(LINE_COUNTS, 0), 0, 0

    def add(self, other: "Result") -> None:
        """Add its counts, errors, rows and files, but not its verdict."""
        self.lines = {name: count + other.lines[name] for name, count in self.lines.items()}
        self.errors += other.errors
        self.files_retrieved += other.files_retrieved
        self.files |= other.files
        self.rows = self.rows + other.rows
