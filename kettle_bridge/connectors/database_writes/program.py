"""What the programs of all database writes share: their table, and how a batch falls back to single rows."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.database_writes.batch_table import FEW_ROWS, BatchTable
from kettle_bridge.connectors.database_writes.description import TableWrite
from kettle_bridge.connectors.database_writes.failures import RejectedRow, Tolerance, java_description
from kettle_bridge.connectors.database_writes.mysql import MySQLTable
from kettle_bridge.connectors.database_writes.postgresql import PostgreSQLTable
from kettle_bridge.connectors.database_writes.prepared_insert import PreparedInsert, row_savepoint
from kettle_bridge.connectors.database_writes.statements import Match, Statement
from kettle_bridge.connectors.database_writes.values import Values
from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import DatabaseError
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import Origin, RowError, UnsupportedError
from kettle_bridge.errors.masking import shortened
from kettle_bridge.plan.session import Session
from kettle_bridge.values.conversion import to_string
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BINARY

_BATCH_TABLES = {"postgresql": PostgreSQLTable, "mysql": MySQLTable}
_PARTS = 16  # into which a batch that fails is split
_MOST_SHOWN = 300


@dataclass(frozen=True, kw_only=True)
class TableProgram:
    """With an error hop, its last three results are a rejected row's code, description and fields."""

    origin: Origin
    connection: Connection
    target: TableWrite
    holders: tuple[FieldHolder, ...]  # of the arguments
    tolerance: Tolerance | None = None

    # One copy of the step leaves one of the results that several could.
    allows_copies: ClassVar[bool] = True

    @property
    def row_by_row(self) -> bool:
        return False

    @property
    def needs(self) -> tuple[str, ...]:
        return self.connection.needs

    def start(self, session: Session) -> "TableRun[Any]":
        raise NotImplementedError


ProgramT = TypeVar("ProgramT", bound=TableProgram)


class TableRun(Generic[ProgramT]):
    """A subclass says what one row does, and how many do the same at once."""

    def __init__(self, program: ProgramT, session: Session) -> None:
        self.program, self.target, self.session = program, program.target, session
        self.database = Database(session, program.connection, None if program.row_by_row else program.origin)
        self.lines = session.lines_of(program.origin)
        self.table = program.connection.table(self.target.schema, self.target.table)  # as SQL
        self.values: list[Values] = []  # of the batch's arguments
        self.rejected: dict[int, tuple[str | None, str | None, str | None]] = {}
        self._batch_tables: dict[str, BatchTable | None] = {}
        self._prepared: dict[str, PreparedInsert] = {}
        self.database.connect()

    def write(self, length: int) -> list[pa.Array]:
        """Handle the batch in `values`, and give the step's own results."""
        raise NotImplementedError

    def write_row(self, row: int) -> None:
        raise NotImplementedError

    def write_together(self, table: BatchTable, rows: np.ndarray) -> bool:
        """False, with nothing written, where the result could differ from that of single rows."""
        return False

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        self.values = [Values(self.database, *pair) for pair in zip(self.program.holders, arguments, strict=True)]
        self.rejected = {}
        for prepared in self._prepared.values():
            prepared.check()
        results = self.write(length)
        if self.program.tolerance and self.program.tolerance.code:
            places = np.full(length, len(self.rejected))
            places[list(self.rejected)] = np.arange(len(self.rejected))
            facts = zip(*self.rejected.values(), (None, None, None), strict=True)
            results += [pa.array(each, pa.string()).take(places) for each in facts]
        yield pa.array(np.arange(length)), results

    def finish(self) -> Iterable[pa.RecordBatch] | None:
        return None

    def assigned(self, only_updated: bool = False) -> list[tuple[str, Values]]:
        columns = [each for each in self.target.columns if each.updated or not only_updated]
        return [(each.column, self.values[each.argument]) for each in columns]

    def matches(self) -> list[Match]:
        keys = self.target.keys
        return [Match(key.column, key.condition, tuple(self.values[at] for at in key.arguments)) for key in keys]

    def catalog_entry(self) -> BatchTable | None:
        """What the database says about the current table. If it cannot say, the first row will fail with the cause."""
        if self.table not in self._batch_tables:
            self._batch_tables[self.table] = None
            if kind := _BATCH_TABLES.get(self.program.connection.protocol):
                with unless_fatal(), self.database.savepoint(read_only=True):
                    self._batch_tables[self.table] = kind(self.database, self.table)
        return self._batch_tables[self.table]

    def batch_table(self) -> BatchTable | None:
        table = self.catalog_entry()
        return table if table and table.is_plain else None

    def table_runs(self, length: int) -> Iterator[np.ndarray]:
        """Stretches of rows for one table. `table` is set to each in turn."""
        if self.target.table_argument is None:
            yield np.arange(length)
            return
        names = self.values[self.target.table_argument].array.fill_null("").dictionary_encode()
        codes = names.indices.to_numpy()
        for start, end in pairwise([0, *(np.flatnonzero(np.diff(codes)) + 1).tolist(), length]):
            self.choose_table(names.dictionary[codes[start]].as_py())
            yield np.arange(start, end)

    def choose_table(self, name: str) -> None:
        if not name:
            raise RowError("a row has no table name. Give each row one, or filter such rows out.")
        self.table = self.program.connection.table(self.target.schema, name)

    def write_rows(self, rows: np.ndarray, inserts: bool) -> None:
        """As many at once as give the same result. What fails is undone and split, until a single row is to blame."""
        table = self.batch_table() if len(rows) >= FEW_ROWS else None
        # An insert that is undone has still used up its generated keys.
        if table and not (inserts and self.program.tolerance and table.counts_rows):
            counted = replace(self.lines)
            try:
                with self.database.savepoint():
                    if self.write_together(table, rows):
                        return
            except RowError as error:
                if getattr(error, "fatal", False):
                    raise self.failure(error) from None
                vars(self.lines).update(vars(counted))
                if len(rows) >= FEW_ROWS * 2:
                    for part in np.array_split(rows, min(_PARTS, len(rows) // FEW_ROWS)):
                        self.write_rows(part, inserts)
                    return
        for row in rows.tolist():
            self.write_alone(row)

    def write_alone(self, row: int) -> None:
        tolerance = self.program.tolerance
        # Only on PostgreSQL does a failed statement spoil the transaction.
        guarded = tolerance and not tolerance.refusal and self.program.connection.dialect.family == "POSTGRESQL"
        savepoint = row_savepoint if self.program.connection.protocol == "postgresql" else Database.savepoint
        try:
            with savepoint(self.database) if guarded else nullcontext():
                self.write_row(row)
        except RowError as error:
            self.reject(row, error)

    def insert_row(self, statement: Statement, row: int, returns_key: bool = False) -> int | None:
        table = self.catalog_entry() if self.program.tolerance else None
        if not (isinstance(table, PostgreSQLTable) and table.counts_rows):
            if returns_key:
                return statement.run_for_key(row)
            statement.run(row)
            return None
        if statement.sql not in self._prepared:
            width = len(statement.assigned)
            self._prepared[statement.sql] = PreparedInsert(self.database, statement.sql, width, returns_key)
        return self._prepared[statement.sql].run(statement.parameters(row))

    def reject(self, row: int, error: RowError) -> None:
        tolerance = self.program.tolerance
        if not tolerance or getattr(error, "fatal", False):
            raise self.failure(error, row) from None
        if tolerance.refusal and isinstance(error, DatabaseError):
            message = f"{self.failure(error, row)} {tolerance.refusal}"
            raise UnsupportedError(message, "going on after a database error that PDI mishandles") from None
        description = java_description(error, self.program.connection, tolerance.in_jdbc_batch)
        if description is None and tolerance.describes:
            reason = "The error hop's description field would hold Java's own message for this; remove that field."
            raise UnsupportedError(f"{self.failure(error, row)} {reason}", "Java's own messages") from None
        self.rejected[row] = tolerance.code, description, error.fields if isinstance(error, RejectedRow) else None

    def failure(self, error: RowError, row: int | None = None) -> RowError:
        message = f"table {self.table}: {str(error).rstrip('.')}."
        if row is None or getattr(error, "fatal", False):
            return RowError(message)
        shown = ", ".join(f"{each.holder.name}={_shown(each.listed[row], each.holder)}" for each in self.values)
        return RowError(f"{message} The row has {shortened(shown, _MOST_SHOWN).removesuffix('.')}.")


class unless_fatal(suppress):
    """Drops an error after which single rows are still worth trying."""

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        return isinstance(error, RowError | UnsupportedError) and not getattr(error, "fatal", False)


def _shown(value: Any, holder: FieldHolder) -> str:
    if value is None:
        return "null"
    return f"{len(value)} bytes" if holder.type is BINARY else f"'{to_string(value, holder)}'"
