"""What the programs of database steps share: their connection, and giving a row's failure to an error hop."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Generic, TypeVar

import pyarrow as pa

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import Origin, RowError, UnsupportedError
from kettle_bridge.plan.session import Session
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import storage_type

Rows = tuple[pa.Array, Sequence[pa.Array]]  # the index of the row that each comes from, and the results


@dataclass(frozen=True, eq=False, kw_only=True)
class DatabaseProgram:
    origin: Origin
    connection: Connection
    arguments: Sequence[FieldHolder] = ()
    results: Sequence[FieldHolder] = ()
    catches: bool = False  # if so, a last result holds the message of a row's failure

    @property
    def row_by_row(self) -> bool:
        return False

    @property
    def needs(self) -> tuple[str, ...]:
        return self.connection.needs


ProgramT = TypeVar("ProgramT", bound=DatabaseProgram)


class DatabaseRun(Generic[ProgramT]):
    aborted_on: str | None = None  # the protocol on which a row's failure has left PDI's connection unusable

    def __init__(self, program: ProgramT, session: Session) -> None:
        self.program, self.lines = program, session.lines_of(program.origin)
        self.database = Database(session, program.connection, None if program.row_by_row else program.origin)
        self.database.connect()

    def finish(self) -> Iterable[pa.RecordBatch] | None:
        return None

    def catching(self, read_only: bool = False) -> AbstractContextManager[None]:
        return self.database.savepoint(read_only) if self.program.catches else nullcontext()

    def check_catches(self, error: RowError) -> None:
        if not self.program.catches or getattr(error, "fatal", False):
            raise error

    def check_not_aborted(self) -> None:
        if self.program.connection.protocol == self.aborted_on:
            raise UnsupportedError(
                "a statement failed, after which PDI on this database rejects all further rows of this step; "
                "correct the statement",
                "rows after a failed statement",
            )

    def nulls(self) -> list[pa.Array]:
        """One row without results."""
        return [pa.nulls(1, storage_type(holder.type)) for holder in self.program.results]

    def succeeded(self, results: Sequence[pa.Array], length: int) -> list[pa.Array]:
        return [*results, pa.nulls(length, pa.string())] if self.program.catches else list(results)

    def failed(self, error: RowError) -> list[pa.Array]:
        return [*self.nulls(), pa.array([str(error)])]
