"""Table Output's inserts."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.database_writes.batch_table import BatchTable, partition
from kettle_bridge.connectors.database_writes.mysql import MySQLTable
from kettle_bridge.connectors.database_writes.program import TableProgram, TableRun
from kettle_bridge.connectors.database_writes.statements import Statement
from kettle_bridge.connectors.database_writes.values import LateIntegers
from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import DatabaseError
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Participant, Session

# There it commits by itself, and does nothing else that DELETE does not.
_TRUNCATE_COMMITS = ("ORACLE", "H2", "DB2", "HYPERSONIC", "SAPDB")


@dataclass(frozen=True, kw_only=True)
class Insert(TableProgram):
    returns_keys: bool = False  # as its first result
    one_transaction: bool = False  # the transformation is set to be transactional
    commit_size: int = 0

    @property
    def numbers_batches(self) -> bool:
        """Whether its first result is the number of the JDBC batch that PDI would send each row in."""
        return bool(self.tolerance and self.tolerance.in_jdbc_batch and self.tolerance.describes)

    def start(self, session: Session) -> "InsertRun":
        return InsertRun(self, session)


class InsertRun(TableRun[Insert]):
    def __init__(self, program: Insert, session: Session) -> None:
        super().__init__(program, session)
        self._must_truncate = self.target.truncate
        self._rows_before = 0
        self._numbering: _Renumbering | None = None

    def write(self, length: int) -> list[pa.Array]:
        self._truncate()
        self._keys = np.full(length if self.program.returns_keys else 0, None, object)
        groups = self._independent_tables()
        for rows in self.table_runs(length) if groups is None else groups:
            if groups is not None:
                self.choose_table(self.values[self.target.table_argument or 0].array[rows[0]].as_py())
            self._statement = Statement(self.database, "INSERT", self.table, self.assigned())
            if self.program.tolerance or self.program.returns_keys or self._numbering or self.batch_table():
                self.write_rows(rows, inserts=True)
            else:
                self._write_pipelined(rows)
        has_hop = self.program.tolerance and self.program.tolerance.code
        self.lines.output += length - (len(self.rejected) if has_hop else 0)
        self._rows_before += length
        if self.program.numbers_batches:
            return [pa.array(np.arange(self._rows_before - length, self._rows_before) // self.program.commit_size)]
        return [pa.array(self._keys, pa.int64())] if self.program.returns_keys else []

    def write_row(self, row: int) -> None:
        if self._numbering:
            self._numbering.insert_row(self._statement, row, self._keys)
        elif self.program.returns_keys:
            self._keys[row] = self.insert_row(self._statement, row, returns_key=True)
        else:
            self.insert_row(self._statement, row)

    def write_together(self, table: BatchTable, rows: np.ndarray) -> bool:
        if self._numbering:
            keys = self._numbering.insert_rows(table, self._statement, rows)
        else:
            keys = table.run(self._statement, rows, self.program.returns_keys)
        if self.program.returns_keys:
            self._keys[rows] = keys
        return True

    def finish(self) -> None:
        self._truncate()

    def _write_pipelined(self, rows: np.ndarray) -> None:
        try:
            self._statement.run_each(rows)
        except RowError as error:
            raise self.failure(error) from None

    def _independent_tables(self) -> list[np.ndarray] | None:
        """Each table's rows, if the rows name their tables and the order among the tables cannot matter."""
        if self.target.table_argument is None or self.program.tolerance:
            return None
        names = self.values[self.target.table_argument].array.fill_null("").dictionary_encode()
        for name in names.dictionary.to_pylist():
            self.choose_table(name)
            table = self.batch_table()
            if not table or table.counts_rows or table.has_foreign_keys:
                return None
        return partition(names.indices.to_numpy())

    def _truncate(self) -> None:
        """As in PDI, when the first row has come or none will, but in such a way that it can be undone."""
        if not self._must_truncate:
            return
        self._must_truncate, dialect = False, self.program.connection.dialect
        delete, truncate = f"DELETE FROM {self.table}", dialect.truncate.format(table=self.table)
        try:
            # PDI itself deletes in the first two cases.
            if self.program.one_transaction or dialect.id == "MYSQL" or dialect.family in _TRUNCATE_COMMITS:
                self.database.execute(delete)
            elif isinstance(table := self.catalog_entry(), MySQLTable) and table.is_plain:
                self._empty_as_truncate_does(table)
            else:
                self.database.execute(truncate)
        except DatabaseError as error:
            raise self.failure(error) from None

    def _empty_as_truncate_does(self, table: MySQLTable) -> None:
        if table.is_referenced:
            raise DatabaseError("a foreign key refers to it, so it cannot be truncated. Delete its rows instead")
        self.database.execute(f"DELETE FROM {self.table}")
        if table.counter:
            numbering = self.session.shared(
                ("counter", self.program.origin), lambda: _Renumbering(self.database, table)
            )
            if table.counter not in (table.folded(each.column) for each in self.target.columns):
                self._numbering = numbering


class _Renumbering(Participant):
    """MySQL's TRUNCATE also restarts the table's counter. That commits, so rows are numbered here until the end."""

    commit_order = 1

    def __init__(self, database: Database, table: MySQLTable) -> None:
        self.database, self.table, self.next = database, table, 1

    def insert_rows(self, table: BatchTable, statement: Statement, rows: np.ndarray) -> list[int | None]:
        keys = LateIntegers(self.database, len(statement.assigned[0][1]))
        keys.numbers[rows] = np.arange(self.next, self.next + len(rows))
        assigned = [*statement.assigned, (self.table.counter, keys)]
        table.run(Statement(self.database, "INSERT", table.name, assigned), rows)
        self.next += len(rows)
        return keys.numbers[rows].tolist()

    def insert_row(self, statement: Statement, row: int, keys: np.ndarray) -> None:
        self.database.execute(f"SET insert_id = {self.next}")
        try:
            statement.run(row)
        except DatabaseError as error:
            # Only the storage engine's own checks come after a number has been taken.
            self.next += getattr(error.__context__, "args", [0])[0] in (1062, 1452)
            if not error.fatal:
                self.database.execute("SET insert_id = 0")
            raise
        keys[row : row + 1] = self.next
        self.next += 1

    def commit(self) -> None:
        with self.database.driver(read_only=True) as driver:
            driver.execute(f"ALTER TABLE {self.table.name} AUTO_INCREMENT = {self.next}", ())
