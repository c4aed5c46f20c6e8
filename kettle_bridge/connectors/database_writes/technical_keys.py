"""Where a dimension's new rows get their technical keys."""

from dataclasses import dataclass

import numpy as np

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Participant, Session
from kettle_bridge.values.conversion import to_integer

# Until a batch is written, this plus a row's index stands for the key that the row will get. Like it, it sorts last.
PENDING = 2**62


class _Counter(Participant):
    """As in PDI, the steps of a run that fill one column count together."""

    last: int | None = None


@dataclass(frozen=True)
class KeySource:
    method: str  # tablemax, sequence or autoinc
    column: str
    sequence: str = ""  # as SQL

    @property
    def is_generated(self) -> bool:
        """Whether the INSERT itself gives the key."""
        return self.method == "autoinc"

    def take(self, session: Session, database: Database, table: str, count: int) -> np.ndarray:
        """The next keys, for a method other than autoinc."""
        connection = database.connection
        if self.method == "sequence":
            sql = connection.dialect.next_value.format(sequence=self.sequence)
            if connection.protocol == "postgresql":
                return database.query(f"{sql} FROM generate_series(1, {count})")[1][0].to_numpy()
            return np.array([whole_number(database, sql) for _ in range(count)], np.int64)
        column = connection.quote(self.column)
        counter = session.shared(("technical key", table, column), _Counter)
        if counter.last is None:
            counter.last = whole_number(database, f"SELECT MAX({column}) FROM {table}")
        counter.last += count
        return np.arange(counter.last - count + 1, counter.last + 1)


def whole_number(database: Database, sql: str) -> int:
    """A query's one value, with 0 for null."""
    fields, rows = database.rows(sql)
    return to_integer(rows[0][0], fields[0]) or 0


def generated_keys(keys: list[int | None]) -> list[int]:
    if None in keys:
        raise RowError("it generated no technical key. Make its first column the generated key, or use its maximum")
    return keys  # type: ignore[return-value]
