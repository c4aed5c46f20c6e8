"""A run's one connection to a database, and so its one transaction there."""

import socket
import tempfile
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import pyarrow as pa

from kettle_bridge.connectors.databases.driver import DatabaseError, Driver, address_of
from kettle_bridge.connectors.databases.jdbc import jars_for
from kettle_bridge.connectors.databases.scripts import statements_of
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import StepError, UnsupportedError
from kettle_bridge.errors.masking import note_secrets, passwords_written_in, redact
from kettle_bridge.plan.session import Participant

_DRIVERS = {"postgresql": "PostgreSQL", "mysql": "MySQL", "sqlite": "SQLite", "jdbc": "Jdbc"}


def check_driver(connection: Connection) -> None:
    """A missing driver is a refusal, so that a PDI which has its own can run the file instead."""
    for package in connection.needs:
        if not find_spec(package):
            raise UnsupportedError(
                f"connection '{connection.name}' needs the Python package {package}; "
                f"install it with: pip install 'kettle-bridge[{connection.protocol}]'",
                "a database driver that is not installed",
            )
    if connection.protocol == "jdbc":
        jars_for(connection)


def identity_of(connection: Connection) -> Hashable:
    """Equal for connections that can share a transaction: the same login on the same database or MySQL server."""
    if connection.protocol == "sqlite":
        from kettle_bridge.connectors.databases.sqlite import file_of

        return "sqlite", file_of(connection)
    if connection.protocol not in ("postgresql", "mysql"):
        return connection.url, connection.user, connection.password, tuple(sorted(connection.options.items()))
    address = address_of(connection)
    database = address.database if connection.protocol == "postgresql" else None
    return _host(address.options.get("host", address.host)), address.port, database, address.user, address.password


@cache
def _host(name: str) -> str:
    with suppress(OSError, UnicodeError):
        return "127.0.0.1" if name == "::1" else socket.gethostbyname(name)
    return name


class Transaction(Participant):
    """It connects when first used. Until something may have changed, each query stands alone and keeps no lock."""

    def __init__(self, connection: Connection) -> None:
        if connection.protocol not in _DRIVERS:
            message = f"connection '{connection.name}' is a Spark catalog, which this step can use only on Spark"
            raise UnsupportedError(message, "a Spark catalog outside Spark")
        module = import_module(f"{__package__}.{connection.protocol}")
        self.driver: Driver = getattr(module, _DRIVERS[connection.protocol])(connection)
        self.is_open = False  # whether a transaction has begun
        self.depth = 0  # of savepoints
        self.last_writer: tuple[str, str] | None = None  # the step to name if the commit fails, and its origin
        self.result: SpooledResult | None = None  # the query that keeps the connection busy
        self._configured: Hashable = None
        self._connected = False
        self._failure: DatabaseError | None = None

    @contextmanager
    def reporting(self, connection: Connection, doing: str = "") -> Iterator[None]:
        """Turn the driver's errors into `DatabaseError`."""
        try:
            yield
        except BaseException as error:
            if not isinstance(error, self.driver.errors):
                raise
            cause, fatal = self.driver.explain(error)
            cause = redact(" ".join(cause.split()), (connection.password, *passwords_written_in(connection.url)))
            failure = DatabaseError(f"connection '{connection.name}': {doing}{cause}", fatal or bool(doing), cause)
            self._failure = failure if failure.fatal else self._failure
            raise failure from None

    def ready(self, connection: Connection, begins: bool) -> Driver:
        """The driver, free for another statement and set up as that connection asks."""
        if self._failure:
            raise self._failure
        if self.result:
            self.result.spool()
        if not self._connected:
            check_driver(connection)
            note_secrets([connection.password, *passwords_written_in(connection.url)])
            with self.reporting(connection, "cannot connect: "):
                self.driver.connect()
            self._connected = True
        settings = (connection.url, connection.connect_sql, tuple(connection.options.items()), connection.environment)
        if settings != self._configured:
            with self.reporting(connection, "cannot set up the session: "):
                self.driver.configure(connection, statements_of(connection.connect_sql))
            self._configured = settings
        if begins or self.is_open:
            with self.reporting(connection):
                self.driver.begin()
            self.is_open = True
        return self.driver

    def prepare(self) -> None:
        if self.is_open:
            with self._committing() as driver:
                driver.check_constraints()

    def commit(self) -> None:
        if self.is_open:
            with self._committing() as driver:
                driver.commit()
            self.is_open = False

    def close(self) -> None:
        if self._connected:
            self._connected = False
            self.driver.close(self.is_open and not self._failure)
        if self.result:
            with suppress(DatabaseError, *self.driver.errors):
                self.result.close()

    @contextmanager
    def _committing(self) -> Iterator[Driver]:
        connection = self.driver.connection
        try:
            with self.reporting(connection, "cannot commit: "):
                yield self.ready(connection, begins=False)
        except DatabaseError as error:
            if self.last_writer:
                raise StepError(f"{self.last_writer[1]}: {error}", self.last_writer[0]) from None
            raise


class SpooledResult:
    """A query's batches. When another statement needs the connection, the rest waits in a temporary file.

    So steps never wait for each other, memory stays flat, and a query never sees rows that were written after it began.
    """

    def __init__(self, transaction: Transaction, batches: Iterator[pa.RecordBatch]) -> None:
        self._transaction, self._batches = transaction, batches
        transaction.result = self

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        while (batch := next(self._batches, None)) is not None:
            yield batch
        if self._transaction.result is self:
            self._transaction.result = None

    def spool(self) -> None:
        self._transaction.result = None
        if (first := next(self._batches, None)) is None:
            return
        file = tempfile.TemporaryFile(prefix="kettle-query-")  # noqa: SIM115  (closed by its reader)
        try:
            with pa.ipc.new_stream(file, first.schema) as writer:
                writer.write_batch(first)
                for batch in self._batches:
                    writer.write_batch(batch)
            file.seek(0)
        except OSError as error:
            raise DatabaseError(f"cannot keep a query's rows in {tempfile.gettempdir()}: {error}", True) from None

        def read() -> Iterator[pa.RecordBatch]:
            with file:
                yield from pa.ipc.open_stream(file)

        self._batches = read()

    def close(self) -> None:
        self._batches.close()  # type: ignore[attr-defined]
