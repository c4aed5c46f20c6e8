"""What the client needs from each kind of database, and what the drivers share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow as pa

from kettle_bridge.connectors.databases.binding import Bound
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import KettleBridgeError, RowError, UnsupportedError
from kettle_bridge.values.fields import FieldHolder

FETCH_ROWS = 16_384
_TIMEOUTS = {"CONNECT": 10, "LOCK": 20}

Parameters = Sequence[Any]  # one statement's values, as the driver's `parameters` makes them
Cells = Any  # one column of a result in the driver's own form: a sequence or an Arrow array


class DatabaseError(KettleBridgeError, RowError):
    """The database refused or failed. If `fatal`, no row is to blame, so no error hop may take it."""

    def __init__(self, message: str, fatal: bool = False, cause: str = "") -> None:
        super().__init__(message)
        self.fatal = fatal
        self.cause = cause  # the database's own words


@dataclass(frozen=True)
class SqlColumn:
    """A result's column as the JDBC driver describes it, since PDI derives its fields from that."""

    name: str
    type: str  # the name in java.sql.Types
    type_name: str = ""  # the database's own
    precision: int = 0
    scale: int = 0
    display_size: int = 0
    signed: bool = True


@dataclass(frozen=True)
class Procedure:
    name: str
    directions: tuple[str, ...]  # of each argument: IN, OUT or INOUT
    has_result: bool


class Driver:
    """An open connection, on which each statement commits by itself until `begin`. SQL has `?` for parameters."""

    native: Any  # the library's own connection
    errors: tuple[type[BaseException], ...] = ()  # what `explain` takes
    # Statements that the database refuses inside a transaction.
    outside_transactions = r"(?!)"

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def connect(self) -> None:
        raise NotImplementedError

    def configure(self, connection: Connection, statements: Sequence[str]) -> None:
        """Take on a connection's settings and connect SQL, in place of those of `self.connection`."""
        self.connection = connection
        for statement in statements:
            self.execute(statement, ())

    def explain(self, error: BaseException) -> tuple[str, bool]:
        """The cause, and whether it is fatal."""
        raise NotImplementedError

    def begin(self) -> None:
        """Start a transaction, unless one is open."""
        raise NotImplementedError

    def has_changes(self) -> bool:
        """False only if the open transaction is known to have written nothing."""
        return True

    def check_constraints(self) -> None:
        """Fail now where the commit would."""

    def commit(self) -> None:
        raise NotImplementedError

    def savepoint(self, action: str, name: str) -> None:
        """`action` is SAVEPOINT, RELEASE SAVEPOINT or ROLLBACK TO SAVEPOINT."""
        self.execute(f"{action} {name}", ())

    def close(self, rolls_back: bool) -> None:
        raise NotImplementedError

    def parameters(self, bound: Bound) -> list[Any]:
        raise NotImplementedError

    def execute(self, sql: str, parameters: Parameters) -> int:
        """The number of rows that it changed."""
        raise NotImplementedError

    def execute_many(self, sql: str, rows: Sequence[Parameters]) -> list[int]:
        return [self.execute(sql, row) for row in rows]

    def insert(self, sql: str, parameters: Parameters) -> int | None:
        """The generated key."""
        raise NotImplementedError

    def describe(self, sql: str, parameters: Parameters) -> list[SqlColumn]:
        """A query's columns, without its effects."""
        raise NotImplementedError

    def fetch(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Sequence[Sequence[Any]]]:
        """A small result, as rows. A limit of 0 is none."""
        raise NotImplementedError

    def fetch_each(
        self, sql: str, rows: Sequence[Parameters], limit: int
    ) -> list[tuple[list[SqlColumn], Sequence[Sequence[Any]]]]:
        return [self.fetch(sql, row, limit) for row in rows]

    def stream(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Iterator[list[Cells]]]:
        """A result of any size, as columns. The connection is busy until the last has been taken."""
        raise NotImplementedError

    def call(
        self, procedure: Procedure, parameters: Parameters, results: Sequence[FieldHolder]
    ) -> tuple[list[SqlColumn], Sequence[Any]]:
        """`parameters` go in. The row has what comes out, a function's own result first."""
        raise DatabaseError(f"connection '{self.connection.name}': this database has no procedures", fatal=True)

    def decode(self, cells: Cells, column: SqlColumn, holder: FieldHolder) -> pa.Array:
        """What JDBC's getter for the field's type gives. A Date may come with its microseconds."""
        raise NotImplementedError

    def timeout(self, kind: str) -> int:
        """Seconds to wait for a connection (CONNECT) or a lock (LOCK)."""
        name = f"KETTLE_BRIDGE_{kind}_TIMEOUT"
        text = (self.connection.environment.get(name) or str(_TIMEOUTS[kind])).strip()
        if not text.isdecimal() or not 0 < int(text) < 2_000_000:
            raise KettleBridgeError(f"{name} is '{text}'. Give a whole number of seconds, from 1 to 1999999.")
        return int(text)

    def lock_advice(self) -> str:
        return (
            f"another client held a lock for {self.timeout('LOCK')} seconds. "
            "Run again when it has finished, or raise the variable KETTLE_BRIDGE_LOCK_TIMEOUT"
        )


@dataclass(frozen=True)
class Address:
    """The parts of `jdbc:product://host:port/database?options`, with the connection's own options and login."""

    host: str
    port: int
    database: str
    user: str
    password: str
    options: dict[str, str]

    def __repr__(self) -> str:
        return f"{self.host}:{self.port}/{self.database}"


def address_of(connection: Connection) -> Address:
    try:
        parts = urlsplit(connection.url.removeprefix("jdbc:"))
        port = parts.port or (5432 if connection.protocol == "postgresql" else 3306)
    except ValueError:
        port_text = connection.url.split("/")[2].rpartition(":")[2]
        raise DatabaseError(
            f"connection '{connection.name}': its port '{port_text}' is no number. Correct it, or set its variables.",
            fatal=True,
        ) from None
    options = {**dict(parse_qsl(parts.query)), **connection.options}
    user, password = options.pop("user", connection.user), options.pop("password", connection.password)
    return Address(parts.hostname or "localhost", port, unquote(parts.path[1:]), user, password, options)


def refuse_option(connection: Connection, option: str) -> UnsupportedError:
    return UnsupportedError(
        f"connection '{connection.name}': the driver option {option} is not supported by the Python driver; "
        f"remove it, or use your JDBC jar by setting the variable KETTLE_BRIDGE_USE_JDBC={connection.name}",
        f"the driver option {option}",
    )
