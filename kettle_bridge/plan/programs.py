"""What a step supplies where an expression will not do: a reader of rows, or a program that handles them.

Both can be pickled, and open nothing until they run. Their arrays are in the storage types of `values.types`, and a
`RowError` from them fails the step.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import pyarrow as pa

from kettle_bridge.jdk.environment import Environment
from kettle_bridge.plan.session import Session
from kettle_bridge.values.fields import RowMeta


class Reader(Protocol):
    """The rows of files, a query or another source outside the plan.

    It may have a method `open_before(session, resources)`, called before any row flows with all that the plan writes.
    """

    @property
    def needs(self) -> tuple[str, ...]:
        """The packages that it imports, besides pyarrow and numpy."""

    def splits(self, session: Session, most: int) -> Sequence[Any]:
        """About `most` parts that can be pickled and read apart. One after another they give all rows, in order."""

    def read(self, session: Session, split: Any) -> Iterator[pa.RecordBatch]:
        """The columns match those of the `Scan` by position."""


class ReplacementTable(Protocol):
    """Rows that the user puts in place of a database's table."""

    def fields(self, environment: Environment) -> RowMeta: ...

    def reader(self, environment: Environment) -> Reader: ...


class Program(Protocol):
    """A user's script, a lookup, a writer or a call of another file."""

    @property
    def row_by_row(self) -> bool:
        """Whether it is known to keep nothing from one row for the next, and to change nothing outside the run."""

    @property
    def needs(self) -> tuple[str, ...]:
        """The packages that it imports, besides pyarrow and numpy."""

    def start(self, session: Session) -> "ProgramRun":
        """A run with a state of its own. All programs of a plan start before its first row, as Kettle's steps do."""


class ProgramRun(Protocol):
    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[tuple[pa.Array, Sequence[pa.Array]]]:
        """A batch's rows, some at a time: the index of the row that each comes from, and the results."""

    def finish(self) -> Iterable[pa.RecordBatch] | None:
        """There are no more rows. With `rows_at_end` it may give more, whose columns are the results."""
