"""The client that steps and job entries use, whatever the database."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.databases.binding import Bound, bind
from kettle_bridge.connectors.databases.driver import Cells, DatabaseError, Driver, Parameters, Procedure, SqlColumn
from kettle_bridge.connectors.databases.fields import fields_of
from kettle_bridge.connectors.databases.script_runs import ScriptCounts, ScriptRun
from kettle_bridge.connectors.databases.transaction import SpooledResult, Transaction, identity_of
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import Origin, UnsupportedError
from kettle_bridge.plan.session import Session
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import DATE, TIMESTAMP, storage_type, to_column, to_values


class Database:
    """One connection's view of the run's transaction. SQL has `?` marks; `parameters` makes their values.

    Anything but a `read_only` query begins the transaction. After a failure it is unusable on PostgreSQL,
    unless the statement stood inside `savepoint`.
    """

    def __init__(self, session: Session, connection: Connection, origin: Origin | None = None) -> None:
        """`origin` is a step that writes, to be named if the commit fails."""
        self.connection = connection
        self.transaction = session.shared(("database", identity_of(connection)), lambda: Transaction(connection))
        self._session = session
        if origin:
            self.transaction.last_writer = (origin.step, str(origin))

    @contextmanager
    def driver(self, read_only: bool = False) -> Iterator[Any]:
        """The `Driver`, whose `native` is the library's own connection. Its errors become `DatabaseError`."""
        driver = self.transaction.ready(self.connection, begins=not read_only)
        with self.transaction.reporting(self.connection):
            yield driver

    def connect(self) -> None:
        """Only needed to fail early."""
        self.transaction.ready(self.connection, begins=False)

    @contextmanager
    def savepoint(self, read_only: bool = False) -> Iterator[None]:
        """If the block raises, undo what it did and leave the transaction usable."""
        transaction = self.transaction
        if read_only and not transaction.is_open:
            yield
            return
        name = f"kettle_{transaction.depth}"
        self._savepoint("SAVEPOINT", name)
        transaction.depth += 1
        try:
            yield
        except Exception:
            self._savepoint("ROLLBACK TO SAVEPOINT", name)
            self._savepoint("RELEASE SAVEPOINT", name)
            raise
        else:
            self._savepoint("RELEASE SAVEPOINT", name)
        finally:
            transaction.depth -= 1

    def bind(self, holder: FieldHolder, values: pa.Array) -> Bound:
        if holder.was_timestamp and self._session.lost_microseconds:
            raise UnsupportedError(
                f"field '{holder.name}' is a Date that was read with microseconds, which only PDI keeps; "
                "switch on 'Supports the timestamp data type' in the connection that it comes from",
                "microseconds in a Date",
            )
        return bind(values, holder, self.connection)

    def parameters(self, holders: Sequence[FieldHolder], columns: Sequence[pa.Array], length: int) -> list[Parameters]:
        """For each row, its values as `setPreparedStatementValue` binds them. They can be picked and reordered."""
        with self.driver(read_only=True) as driver:
            bound = [driver.parameters(self.bind(*pair)) for pair in zip(holders, columns, strict=True)]
        return list(zip(*bound, strict=True)) if bound else [()] * length

    def row(self, holders: Sequence[FieldHolder], values: Sequence[Any]) -> Parameters:
        """The same for one row of Kettle's values."""
        columns = [to_column([value], holder.type) for holder, value in zip(holders, values, strict=True)]
        return self.parameters(holders, columns, 1)[0]

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """The number of rows that it matched."""
        with self.driver() as driver:
            return driver.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Sequence[Parameters]) -> list[int]:
        """Once for each row, in order, in as few round trips as the driver can."""
        with self.driver() as driver:
            return driver.execute_many(sql, rows)

    def insert(self, sql: str, parameters: Parameters = ()) -> int | None:
        """Run an INSERT, and give the key that JDBC's `getGeneratedKeys` has first."""
        with self.driver() as driver:
            return driver.insert(sql, parameters)

    def run_script(
        self,
        script: str,
        parameters: Parameters = (),
        single: bool = False,
        recovers: bool = False,
        shares_settings: bool = False,
    ) -> ScriptCounts:
        """PDI's `execStatements`, or with `single` its `execStatement`. See `ScriptRun` for the rest."""
        return ScriptRun(self, recovers, shares_settings).run(script, parameters, single)

    def call(self, procedure: Procedure, parameters: Parameters, results: Sequence[FieldHolder]) -> list[pa.Array]:
        """One value for each result."""
        with self.driver() as driver:
            columns, row = driver.call(procedure, parameters, results)
            return self.decoded(driver, [[cell] for cell in row], columns, RowMeta(results))

    def columns(self, sql: str, parameters: Parameters = ()) -> list[SqlColumn]:
        """A query's columns, without running it where the database can. A failure leaves the transaction usable."""
        with self.savepoint(read_only=True), self.driver(read_only=True) as driver:
            return driver.describe(sql, parameters)

    def describe(self, sql: str, parameters: Parameters = (), ignore_length: bool = False) -> RowMeta:
        """A query's fields, as PDI derives them."""
        return fields_of(self.columns(sql, parameters), self.connection, ignore_length)

    def table_fields(self, table: str) -> RowMeta:
        """`table` is SQL, as from `Connection.table`."""
        return self.describe(f"SELECT * FROM {table}" + (" LIMIT 0" if self.connection.protocol == "sqlite" else ""))

    def exists(self, table: str, column: str = "*") -> bool:
        """Whether it can be selected, which is how PDI tests for a table or a column. Both are SQL."""
        try:
            with self.savepoint(read_only=True), self.driver(read_only=True) as driver:
                driver.fetch(f"SELECT {column} FROM {table} WHERE 1 = 0", (), 0)
        except DatabaseError as error:
            if error.fatal:
                raise
            return False
        return True

    def query(
        self,
        sql: str,
        parameters: Parameters = (),
        limit: int = 0,
        *,
        fields: Sequence[FieldHolder] | None = None,
        read_only: bool = False,
    ) -> tuple[RowMeta, list[pa.Array]]:
        """A result that fits in memory: its fields and columns. Given `fields`, the values are read as their types."""
        meta, _, arrays = self.query_each(sql, [parameters], limit, fields=fields, read_only=read_only)
        return meta, arrays

    def query_each(
        self,
        sql: str,
        rows: Sequence[Parameters],
        limit: int = 0,
        *,
        fields: Sequence[FieldHolder] | None = None,
        read_only: bool = False,
    ) -> tuple[RowMeta, np.ndarray, list[pa.Array]]:
        """Run it for each of at least one row. Also gives, for each result row, the index of its parameters."""
        with self.driver(read_only) as driver:
            results = driver.fetch_each(sql, rows, limit) if len(rows) > 1 else [driver.fetch(sql, rows[0], limit)]
            columns = next((columns for columns, found in results if found), results[0][0])
            meta = self._fields(columns, fields)
            cells = list(zip(*(row for _, found in results for row in found), strict=True)) or [()] * len(columns)
            parents = np.repeat(np.arange(len(rows)), [len(found) for _, found in results])
            return meta, parents, self.decoded(driver, cells, columns, meta)

    def rows(self, sql: str, parameters: Parameters = (), limit: int = 0) -> tuple[RowMeta, list[tuple[Any, ...]]]:
        """`query`, as rows of Kettle's values."""
        meta, arrays = self.query(sql, parameters, limit)
        columns = (to_values(array, holder.type) for holder, array in zip(meta, arrays, strict=True))
        return meta, list(zip(*columns, strict=True))

    def stream(
        self,
        sql: str,
        parameters: Parameters = (),
        limit: int = 0,
        *,
        fields: Sequence[FieldHolder] | None = None,
        read_only: bool = False,
    ) -> tuple[RowMeta, Iterator[pa.RecordBatch]]:
        """A result of any size, in flat memory. Other statements may run while it is being read."""
        with self.driver(read_only) as driver:
            columns, chunks = driver.stream(sql, parameters, limit)
        meta = self._fields(columns, fields)

        def batches() -> Iterator[pa.RecordBatch]:
            with self.transaction.reporting(self.connection):
                for cells in chunks:
                    yield pa.RecordBatch.from_arrays(self.decoded(driver, cells, columns, meta), names=meta.names)

        return meta, iter(SpooledResult(self.transaction, batches()))

    def release_if_unchanged(self) -> None:
        """End a transaction that has only read, so that its locks hold up nobody."""
        if self.transaction.is_open and not self.transaction.depth:
            with self.driver() as driver:
                if not driver.has_changes():
                    self.transaction.commit()

    def _savepoint(self, action: str, name: str) -> None:
        with self.driver() as driver:
            driver.savepoint(action, name)

    def _fields(self, columns: Sequence[SqlColumn], fields: Sequence[FieldHolder] | None) -> RowMeta:
        if fields is not None and len(fields) != len(columns):
            raise DatabaseError(
                f"connection '{self.connection.name}': the query now gives {len(columns)} columns, where it gave "
                f"{len(fields)} before the first row. Name the columns, or change the table in an earlier job entry.",
                fatal=True,
            )
        return fields_of(columns, self.connection) if fields is None else RowMeta(fields)

    def decoded(
        self, driver: Driver, cells: Sequence[Cells], columns: Sequence[SqlColumn], meta: Sequence[FieldHolder]
    ) -> list[pa.Array]:
        arrays = []
        for values, column, holder in zip(cells, columns, meta, strict=True):
            array = driver.decode(values, column, holder)
            if holder.type is DATE and array.type.unit == "us":
                whole = pc.floor_temporal(array, unit="millisecond")
                self._session.lost_microseconds |= not whole.equals(array)
                array = whole
            try:
                arrays.append(array.cast(storage_type(holder.type)) if holder.type in (DATE, TIMESTAMP) else array)
            except pa.ArrowInvalid:
                message = f"column '{column.name}' holds infinity, which is not supported in a Timestamp"
                raise UnsupportedError(message, "an infinite Timestamp") from None
        return arrays
