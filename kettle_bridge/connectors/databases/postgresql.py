"""PostgreSQL through psycopg, with the types and parameters of its JDBC driver."""

import re
import selectors
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice, repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.databases.binding import Bound
from kettle_bridge.connectors.databases.driver import (
    FETCH_ROWS,
    Cells,
    DatabaseError,
    Driver,
    Parameters,
    Procedure,
    SqlColumn,
    address_of,
    refuse_option,
)
from kettle_bridge.connectors.databases.postgresql_results import RESULT_TYPES, column_of, csv_columns
from kettle_bridge.connectors.databases.scripts import between_marks, code_of, with_marks_replaced
from kettle_bridge.connectors.databases.text_cells import as_array, from_texts
from kettle_bridge.documents.database import Connection
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BINARY, BOOLEAN

_COPY_BYTES = 4 * 2**20
# 0 leaves the type to the server.
_SETTER_OIDS = {"string": 1043, "long": 20, "double": 701, "decimal": 1700, "boolean": 16, "bytes": 17}
_FIRST_USER_OID = 16_384
_LIBPQ_OPTIONS = {
    **{name: name for name in ("sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "application_name")},
    **{name: name for name in ("options", "connect_timeout", "host", "passfile", "target_session_attrs")},
    "ApplicationName": "application_name",
}
_UNSUPPORTED_OPTIONS = ("socketFactory", "authenticationPluginClassName", "unknownLength", "replication")
# Classes of SQLSTATE for which no row is to blame: connection, transaction, resources, locks, operator, system.
_FATAL_STATES = ("08", "25", "28", "3B", "3D", "40", "53", "55P03", "57", "58", "XX")


class Typed:
    """A parameter's text. Its class says the type."""

    __slots__ = ("text",)
    oid = 0

    def __init__(self, text: str | None) -> None:
        self.text = text


@cache
def typed(oid: int) -> type[Typed]:
    return type(f"Typed{oid}", (Typed,), {"__slots__": (), "oid": oid})


class PostgreSQL(Driver):
    outside_transactions = (
        r"vacuum|alter\s+system|(create|drop)\s+(database|tablespace)|reindex\s+(database|system|schema)"
        r"|(create|drop|reindex)\s+(unique\s+)?(index|table)\s+concurrently|cluster\s*$"
    )

    def connect(self) -> None:
        import psycopg

        self._psycopg: Any = psycopg
        self.errors, address = (psycopg.Error,), address_of(self.connection)
        settings: dict[str, Any] = {"host": address.host, "connect_timeout": self.timeout("CONNECT")}
        if address.options.get("ssl", "false").lower() != "false":
            checks = "NonValidating" not in address.options.get("sslfactory", "")
            settings["sslmode"] = "verify-full" if checks else "require"
        settings |= {_LIBPQ_OPTIONS[name]: text for name, text in address.options.items() if name in _LIBPQ_OPTIONS}
        self.native = self._psycopg.connect(
            **{"application_name": "kettle-bridge"} | settings,
            port=address.port,
            dbname=address.database or None,
            user=address.user or None,
            password=address.password or None,
            client_encoding="UTF8",
            keepalives_idle=15,
            keepalives_interval=5,
            keepalives_count=3,
            autocommit=True,
        )
        # Our own cursor takes and gives text alone, so that Arrow converts whole columns.
        self._cursor = psycopg.RawCursor(self.native)
        text_loader = psycopg.types.string.TextLoader
        for info in psycopg.postgres.types:
            for oid in filter(None, (info.oid, info.array_oid)):
                self._cursor.adapters.register_loader(oid, text_loader)
        self._dumped: set[Any] = set()
        self._enums: dict[int, bool] = {}

    def configure(self, connection: Connection, statements: Sequence[str]) -> None:
        options = address_of(connection).options
        for option in filter(options.__contains__, _UNSUPPORTED_OPTIONS):
            raise refuse_option(connection, option)
        self.connection, zone = connection, zone_named(connection.environment.timezone)
        settings = {
            # POSIX counts a fixed offset westwards.
            "TimeZone": zone.rules or (zone.id.translate({43: 45, 45: 43}) if zone.id[:3] == "GMT" else zone.id),
            "DateStyle": "ISO",
            "extra_float_digits": "3",
            "lock_timeout": f"{self.timeout('LOCK')}s",
        }
        if "currentSchema" in options:
            settings["search_path"] = options["currentSchema"]
        if options.get("readOnly", "").lower() == "true":
            settings["default_transaction_read_only"] = "on"
        self._string_oid = 0 if options.get("stringtype", "").lower() == "unspecified" else _SETTER_OIDS["string"]
        self.native.execute("RESET ROLE; RESET ALL")
        calls = ", ".join(["set_config(%s, %s, false)"] * len(settings))
        self.native.execute(f"SELECT {calls}", [text for pair in settings.items() for text in pair])
        super().configure(connection, statements)

    def explain(self, error: Any) -> tuple[str, bool]:
        state, facts = error.sqlstate or "", error.diag
        cause = "; ".join(filter(None, (facts.message_primary, facts.message_detail))) or str(error)
        if state == "55P03":
            cause = f"{cause}: {self.lock_advice()}"
        return cause, state.startswith(_FATAL_STATES) if state else not isinstance(error, self._psycopg.DataError)

    def begin(self) -> None:
        if self.native.pgconn.transaction_status == self._psycopg.pq.TransactionStatus.IDLE:
            self.native.execute("BEGIN")

    def has_changes(self) -> bool:
        if self.native.info.server_version < 100_000:
            return True
        return self.native.execute("SELECT txid_current_if_assigned() IS NOT NULL").fetchone()[0]

    def check_constraints(self) -> None:
        # It also fails in a transaction that has failed, whose COMMIT would quietly roll back.
        self.native.execute("SET CONSTRAINTS ALL IMMEDIATE")

    def commit(self) -> None:
        self.native.execute("COMMIT")

    def close(self, rolls_back: bool) -> None:
        with suppress(*self.errors):
            if self.native.pgconn.transaction_status == self._psycopg.pq.TransactionStatus.ACTIVE:
                self.native.cancel_safe(timeout=2)
            elif rolls_back:
                self.native.execute("ROLLBACK")
        self.native.close()

    @contextmanager
    def unprepared(self) -> Iterator[None]:
        """For statements that must be planned for their parameters each time, such as a join with an array."""
        threshold, self.native.prepare_threshold = self.native.prepare_threshold, None
        try:
            yield
        finally:
            self.native.prepare_threshold = threshold

    def texts(self, bound: Bound) -> pa.Array:
        """The values as the JDBC driver sends them."""
        texts = bound.texts(offsets=True)
        if bound.setter == "string" and pc.any(pc.match_substring(texts, "\0")).as_py():  # libpq would cut it off
            raise DatabaseError(f"connection '{self.connection.name}': PostgreSQL can hold no NUL character in text")
        return pc.binary_join_element_wise("\\x", texts, "") if bound.setter == "bytes" else texts

    def parameters(self, bound: Bound) -> list[Any]:
        oid = self._string_oid if bound.setter == "string" else _SETTER_OIDS.get(bound.setter, 0)
        return list(map(typed(oid), self.texts(bound).to_pylist()))

    def execute(self, sql: str, parameters: Parameters) -> int:
        return max(0, self._cursor.execute(self._statement(sql, parameters), parameters or None).rowcount)

    def execute_many(self, sql: str, rows: Sequence[Parameters]) -> list[int]:
        return [max(0, cursor.rowcount) for cursor in self._pipelined(sql, rows)]

    def insert(self, sql: str, parameters: Parameters) -> int | None:
        rows = self.fetch(f"{sql} RETURNING *", parameters, 0)[1]
        return int(rows[0][0]) if rows and re.fullmatch(r"-?\d+", rows[0][0] or "") else None

    def describe(self, sql: str, parameters: Parameters) -> list[SqlColumn]:
        return self._columns(self._described(sql, parameters))

    def parameter_types(self, sql: str, parameters: Parameters) -> list[str]:
        """The SQL names of the types that the server gives to the parameters."""
        described = self._described(sql, parameters)
        oids = [described.param_type(at) for at in range(described.nparams)]
        return [self.native.execute("SELECT format_type(%s::oid, -1)", [oid]).fetchone()[0] for oid in oids]

    def fetch(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Sequence[Sequence[Any]]]:
        return self._fetched(self._cursor.execute(self._statement(_limited(sql, limit), parameters), parameters), limit)

    def fetch_each(
        self, sql: str, rows: Sequence[Parameters], limit: int
    ) -> list[tuple[list[SqlColumn], Sequence[Sequence[Any]]]]:
        results: list[tuple[list[SqlColumn], Sequence[Sequence[Any]]]] = []
        for cursor in self._pipelined(_limited(sql, limit), rows):
            results.append(
                (results[0][0], cursor.fetchall()[: limit or None]) if results else self._fetched(cursor, limit)
            )
        return results

    def stream(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Iterator[list[Cells]]]:
        if not is_plain_query(sql):
            columns, rows = self.fetch(sql, parameters, limit)
            return columns, iter([list(zip(*rows, strict=True))] if rows else [])
        sql = _limited(between_marks(sql, "postgresql", ";")[0], limit)
        columns, statement = self.describe(sql, parameters), self._statement(sql, parameters)
        return columns, self._fetch_chunks(statement, parameters) if parameters else self.copy_out(
            statement, len(columns)
        )

    def call(
        self, procedure: Procedure, parameters: Parameters, results: Sequence[FieldHolder]
    ) -> tuple[list[SqlColumn], Sequence[Any]]:
        mode = address_of(self.connection).options.get("escapeSyntaxCallMode", "select")
        if mode == "call" or (mode == "callIfNoReturn" and not procedure.has_result):
            marks = ", ".join("NULL" if direction == "OUT" else "?" for direction in procedure.directions)
            sql = f"CALL {procedure.name}({marks})"
        else:
            sql = f"SELECT * FROM {procedure.name}({', '.join('?' * len(parameters))}) AS result"
        if not results:
            self.execute(sql, parameters)
            return [], []
        columns, rows = self.fetch(sql, parameters, 0)
        if not rows or [column.type for column in columns] != [RESULT_TYPES[holder.type] for holder in results]:
            given = ", ".join(column.type_name or column.type for column in columns) if rows else "no row"
            raise DatabaseError(
                f"connection '{self.connection.name}': {procedure.name} returns ({given}), but the step expects "
                f"({', '.join(RESULT_TYPES[holder.type].lower() for holder in results)}). Make them agree."
            )
        return columns, rows[0]

    def decode(self, cells: Cells, column: SqlColumn, holder: FieldHolder) -> pa.Array:
        texts = as_array(cells, pa.string())
        if holder.type is BOOLEAN:
            if (pc.max(pc.binary_length(texts)).as_py() or 0) > 1:
                raise DatabaseError(f"column '{column.name}' has several bits, which no Boolean can hold. Cast it.")
            return pc.equal(texts, "t" if column.type_name == "bool" else "1")
        if holder.type is BINARY:
            return pa.array([text and bytes.fromhex(text[2:]) for text in texts.to_pylist()], pa.binary())
        if column.type_name == "money":
            texts = pc.replace_substring(texts, "$", "")
        return from_texts(texts, holder, column.type_name in ("timestamptz", "timetz"))

    def _statement(self, sql: str, parameters: Parameters) -> str:
        kinds: set[Any] = set(map(type, parameters))
        for kind in kinds - self._dumped:
            methods = {"oid": kind.oid, "dump": lambda _, value: None if value.text is None else value.text.encode()}
            self._cursor.adapters.register_dumper(kind, type("Dumper", (self._psycopg.adapt.Dumper,), methods))
            self._dumped.add(kind)
        if not parameters:
            return sql
        return with_marks_replaced(sql, "postgresql", (f"${number + 1}" for number in range(len(parameters))))

    def _pipelined(self, sql: str, rows: Sequence[Parameters]) -> Iterator[Any]:
        """The cursor, at each row's result in turn."""
        if rows:
            self._cursor.executemany(self._statement(sql, rows[0]), rows, returning=True)
            yield self._cursor
            while self._cursor.nextset():
                yield self._cursor

    def _described(self, sql: str, parameters: Parameters) -> Any:
        wire, oids = self.native.pgconn, [parameter.oid for parameter in parameters]
        self._checked(wire.prepare(b"", self._statement(sql, parameters).encode(), oids))
        return self._checked(wire.describe_prepared(b""))

    def _checked(self, result: Any) -> Any:
        if result.status == self._psycopg.pq.ExecStatus.FATAL_ERROR:
            raise self._psycopg.errors.error_from_result(result)
        return result

    def _fetched(self, cursor: Any, limit: int) -> tuple[list[SqlColumn], Sequence[Sequence[Any]]]:
        result = cursor.pgresult
        if not result.nfields:
            raise DatabaseError("the statement gives no rows. Use a query.")
        return self._columns(result), cursor.fetchall()[: limit or None]

    def _columns(self, result: Any) -> list[SqlColumn]:
        return [
            self._column(result.fname(at).decode(), result.ftype(at), result.fmod(at)) for at in range(result.nfields)
        ]

    def _column(self, name: str, oid: int, modifier: int) -> SqlColumn:
        if oid >= _FIRST_USER_OID and oid not in self._enums:
            self._enums[oid] = self.native.execute(f"SELECT typtype = 'e' FROM pg_type WHERE oid = {oid}").fetchone()[0]
        return column_of(name, oid, modifier, self._enums.get(oid, False))

    def _fetch_chunks(self, sql: str, parameters: Parameters) -> Iterator[list[Cells]]:
        size = 1000 if self._psycopg.capabilities.has_stream_chunked() else 1
        rows = self._cursor.stream(sql, parameters, size=size)
        while chunk := list(islice(rows, FETCH_ROWS)):
            yield list(zip(*chunk, strict=True))

    def copy_out(self, sql: str, width: int) -> Iterator[list[Cells]]:
        wire, in_parallel = self.native.pgconn, self.native.info.server_version >= 90_600
        if in_parallel:  # workers would mix the order of the rows, which they do not under PDI
            self.native.execute("SET max_parallel_workers_per_gather = 0")
        # psycopg's own loop over the rows takes several times as long.
        with self.native.cursor().copy(f"COPY ({sql}\n) TO STDOUT (FORMAT csv)"), selectors.DefaultSelector() as socket:
            socket.register(wire.socket, selectors.EVENT_READ)
            take, size = wire.get_copy_data, 0
            while size >= 0:
                lines = bytearray(b"," * (width - 1) + b"\n")  # else a first value would lose its byte order mark
                while size >= 0 and len(lines) < _COPY_BYTES:
                    for size, line in map(take, repeat(1, 256)):
                        if size <= 0:
                            break
                        lines += line
                    if not size:
                        socket.select()
                        wire.consume_input()
                for result in list(iter(wire.get_result, None)) if size < 0 else ():
                    self._checked(result)
                yield csv_columns(lines, width)
        if in_parallel:
            self.native.execute("RESET max_parallel_workers_per_gather")


def is_plain_query(sql: str) -> bool:
    """Whether it is one statement that can stand in brackets inside another."""
    first, *others = code_of(sql, "postgresql").split(";")
    changes = re.search(r"\b(into|insert|delete|merge|(?<!for )update)\b", first)
    return (
        bool(re.match(r"[(\s_]*(select|with|values|table)\b", first))
        and not changes
        and not "".join(others).strip(" _\t\r\n")
    )


def _limited(sql: str, limit: int) -> str:
    if not limit or not is_plain_query(sql):
        return sql
    return f"SELECT * FROM ({between_marks(sql, 'postgresql', ';')[0]}\n) AS limited LIMIT {limit}"
