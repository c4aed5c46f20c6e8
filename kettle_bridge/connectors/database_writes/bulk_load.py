"""The bulk loaders. As in PDI, the database reads lines of text, and takes them all in one statement."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.database_writes.postgresql import copy_in
from kettle_bridge.connectors.database_writes.program import TableProgram, TableRun
from kettle_bridge.connectors.databases.driver import DatabaseError
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Participant, Session

_PIECE_BYTES = 2**17


@dataclass(frozen=True)
class Cell:
    """How one column's text is written."""

    argument: int
    enclosure: str = ""
    replacements: tuple[tuple[str, str], ...] = ()
    if_first_is_null: int | None = None  # the argument to use instead, if the first row has no value


@dataclass(frozen=True, kw_only=True)
class BulkLoad(TableProgram):
    cells: tuple[Cell, ...]
    delimiter: str
    null: str
    before_file: str  # the statement; on MySQL, up to the name of its file
    after_file: str = ""
    rows_per_load: int = 0
    server_folder: str | None = None  # where the server reads the file itself, if the client does not send it

    def start(self, session: Session) -> "BulkLoadRun":
        return BulkLoadRun(self, session)


class _Lines(Participant):
    """The lines that wait to be loaded."""

    def __init__(self, folder: str | None) -> None:
        self.file: IO[bytes] = tempfile.NamedTemporaryFile(prefix="kettle-load-", dir=folder)  # noqa: SIM115
        if folder:
            os.chmod(self.file.name, 0o644)

    def close(self) -> None:
        with suppress(OSError):
            self.file.close()


class BulkLoadRun(TableRun[BulkLoad]):
    def __init__(self, program: BulkLoad, session: Session) -> None:
        super().__init__(program, session)
        self._arguments: Sequence[int] = ()
        self._waiting = 0

    def write(self, length: int) -> list[pa.Array]:
        size = self.program.rows_per_load
        try:
            if not self._arguments:
                self._begin()
            lines = self._lines()
            cuts = range(size - self._waiting, length, size) if size > 0 else ()
            for start, end in pairwise([0, *cuts, length]):
                self._file.write(pc.binary_join(pa.ListArray.from_arrays([start, end], lines), "")[0].as_buffer())
                self._waiting += end - start
                if self._waiting == size:
                    self.finish()
        except OSError as error:
            folder = self.program.server_folder or tempfile.gettempdir()
            raise RowError(f"cannot keep its rows in {folder}: {error.strerror}.") from None
        self.lines.output += length
        return []

    def finish(self) -> None:
        if not self._waiting:
            return
        self._file.seek(0)
        try:
            if self.program.connection.protocol == "postgresql":
                copy_in(self.database, self.program.before_file, iter(partial(self._file.read, _PIECE_BYTES), b""))
            else:
                with self.database.driver() as driver:
                    name = driver.native.escape(self._file.name)
                    driver.load_file(f"{self.program.before_file} {name} {self.program.after_file}")
        except DatabaseError as error:
            raise self.failure(error) from None
        self._file.seek(0)
        self._file.truncate()
        self._waiting = 0

    def _begin(self) -> None:
        self._file = self.session.shared(self, partial(_Lines, self.program.server_folder)).file
        self._arguments = [
            cell.argument
            if cell.if_first_is_null is None or self.values[cell.argument].array[0].is_valid
            else cell.if_first_is_null
            for cell in self.program.cells
        ]
        if self.target.truncate:
            try:
                self.database.execute(f"TRUNCATE {self.table}")
            except DatabaseError as error:
                raise self.failure(error) from None

    def _lines(self) -> pa.Array:
        columns = []
        for cell, argument in zip(self.program.cells, self._arguments, strict=True):
            texts = self.values[argument].array
            for old, new in cell.replacements:
                texts = pc.replace_substring(texts, old, new)
            if cell.enclosure:
                texts = pc.binary_join_element_wise(cell.enclosure, texts, cell.enclosure, "")
            columns.append(texts.fill_null(self.program.null))
        return pc.binary_join_element_wise(pc.binary_join_element_wise(*columns, self.program.delimiter), "\n", "")
