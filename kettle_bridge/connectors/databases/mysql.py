"""MySQL and MariaDB through PyMySQL, with the types and parameters of Connector/J."""

import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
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
from kettle_bridge.connectors.databases.mysql_rows import read_columns
from kettle_bridge.connectors.databases.scripts import code_of, with_marks_replaced
from kettle_bridge.connectors.databases.text_cells import as_array, from_texts
from kettle_bridge.documents.database import Connection
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BINARY, BOOLEAN, DATE, TIMESTAMP, null_where

_TYPES = {
    **dict.fromkeys((0, 246), "DECIMAL"),
    **dict.fromkeys((3, 9), "INTEGER"),
    **dict.fromkeys((7, 12), "TIMESTAMP"),
    **dict.fromkeys((10, 13, 14), "DATE"),
    **dict.fromkeys((245, 247, 248), "CHAR"),
    1: "TINYINT",
    2: "SMALLINT",
    4: "REAL",
    5: "DOUBLE",
    6: "NULL",
    8: "BIGINT",
    11: "TIME",
    16: "BIT",
    255: "BINARY",
}
_OWN_NAMES = {13: "YEAR", 16: "BIT"}
_UNSIGNED, _ENUM_OR_SET, _BINARY_CHARSET = 32, 256 | 2048, 63
_NO_BACKSLASH_ESCAPES, _NO_SUCH_SAVEPOINT, _LOCK_WAIT = 512, 1305, 1205
# Login, shutdown, a full disk, locks and a killed query. Those of the client, from 2000, are fatal too.
_FATAL_CODES = (1021, 1040, 1044, 1045, 1049, 1053, 1114, 1153, 1205, 1213, 1317, 1927)
# Options that would change values, with the settings that do not.
_PLAIN_OPTIONS = {
    "characterEncoding": ("utf8", "utf-8", "utf8mb4"),
    **dict.fromkeys(("useTimezone", "useOldAliasMetadataBehavior", "noDatetimeStringSync"), ("false",)),
    **dict.fromkeys(("padCharsWithSpace", "blobsAreStrings", "functionsNeverReturnBlobs"), ("false",)),
    **dict.fromkeys(("useLegacyDatetimeCode",), ("true",)),
    **dict.fromkeys(("socketFactory", "trustCertificateKeyStoreUrl", "clientCertificateKeyStoreUrl"), ()),
    "zeroDateTimeBehavior": ("exception", "converttonull", "convert_to_null", "round"),
}
_ASSIGNED = re.compile(r"(?i)(?:^set|,)\s*(?:session\s+|@@(?:session\.)?)?(\w+)\s*=")


class MySQL(Driver):
    """A parameter is an SQL literal, escaped for the connection: neither driver prepares statements on the server."""

    _reading = False  # a result, past PyMySQL

    def connect(self) -> None:
        import pymysql

        self._pymysql: Any = pymysql
        self.errors, address = (pymysql.MySQLError,), address_of(self.connection)
        self._options, flags = address.options, pymysql.constants.CLIENT
        mode = self._options.get("sslMode", "").lower().replace("-", "_")
        secure = self._is("useSSL") or self._is("requireSSL") or mode in ("required", "trust") or "verify" in mode
        verified = self._is("verifyServerCertificate") or "verify" in mode
        self.native = pymysql.connect(
            host=address.host,
            port=address.port,
            user=address.user or None,
            password=address.password.encode(),
            database=address.database or None,
            charset="utf8mb4",
            use_unicode=False,
            conv=dict(pymysql.converters.encoders),  # no decoders: Arrow converts whole columns
            autocommit=True,
            client_flag=flags.LOCAL_FILES  # PyMySQL still sends no file, except during `load_file`
            | (0 if self._is("useAffectedRows") else flags.FOUND_ROWS)
            | (flags.MULTI_STATEMENTS if self._is("allowMultiQueries") else 0),
            ssl=_tls(verified, mode in ("verify_identity", "verify_full")) if secure else None,
            connect_timeout=self.timeout("CONNECT"),
            read_timeout=self.timeout("CONNECT"),
        )
        self.native._read_timeout = None  # it was for the greeting; a query may take any time
        self._assigned = ["sql_mode"]

    def configure(self, connection: Connection, statements: Sequence[str]) -> None:
        address = address_of(connection)
        for name, text in address.options.items():
            if text.lower() not in _PLAIN_OPTIONS.get(name, (text.lower(),)):
                raise refuse_option(connection, f"{name}={text}")
        self.connection, self._options = connection, address.options
        if address.database:
            self.native.select_db(address.database)
        self.execute("SET " + ", ".join(f"{name} = DEFAULT" for name in self._assigned), ())
        # Each of PDI's steps sees what others have committed, and takes no lock on the gaps that it reads.
        self.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", ())
        wait = self.timeout("LOCK")
        self.execute(
            f"SET innodb_lock_wait_timeout = {wait}, lock_wait_timeout = {wait}, net_write_timeout = 86400", ()
        )
        own = [f"SET {self._options['sessionVariables']}"] if "sessionVariables" in self._options else []
        strict = ["SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_TRANS_TABLES')"]
        self._assigned = ["sql_mode", *(name for each in (*own, *statements) for name in _ASSIGNED.findall(each))]
        checks = strict if self._is("jdbcCompliantTruncation", "true") else []
        super().configure(connection, [*own, *checks, *statements, "SET NAMES utf8mb4"])
        # Connector/J takes MariaDB 10 for MySQL 5.5.5, which has no fractions of seconds.
        is_old = tuple(map(int, re.findall(r"\d+", self.native.server_version)[:3])) < (5, 6, 4)
        by_mariadb_driver = connection.url.startswith("jdbc:mariadb:")
        self.sends_fractions = self._is("sendFractionalSeconds", "true") and (by_mariadb_driver or not is_old)

    def explain(self, error: Any) -> tuple[str, bool]:
        code, cause = error.args if len(error.args) == 2 else (0, str(error))
        if code == _LOCK_WAIT:
            cause = f"lock wait timeout: {self.lock_advice()}"
        return cause or "the connection was lost", not code or code in _FATAL_CODES or 2000 <= code < 3000

    def begin(self) -> None:
        # Unlike after BEGIN, a new transaction then follows a statement that commits by itself.
        self.native.autocommit(False)

    def commit(self) -> None:
        self.native.commit()
        self.native.autocommit(True)

    def savepoint(self, action: str, name: str) -> None:
        try:
            super().savepoint(action, name)
        except self.errors as error:
            if error.args[0] != _NO_SUCH_SAVEPOINT:  # else DDL has committed since
                raise

    def close(self, rolls_back: bool) -> None:
        result = self.native._result
        if result is not None and result.unbuffered_active:
            result.unbuffered_active = False  # else PyMySQL reads the rest of it first
        elif rolls_back and not self._reading:
            with suppress(*self.errors):
                self.native.rollback()
        with suppress(*self.errors):
            self.native.close()

    def texts(self, bound: Bound) -> pa.Array:
        """The values as Connector/J sends them, without quotes."""
        if bound.setter == "double" and pc.all(pc.is_finite(bound.values)).as_py() is False:
            raise DatabaseError(f"connection '{self.connection.name}': MySQL can hold neither NaN nor infinity")
        return bound.texts(fractions=self.sends_fractions)

    def literals(self, bound: Bound) -> pa.Array:
        texts = self.texts(bound)
        if bound.setter == "string":
            if not self.native.server_status & _NO_BACKSLASH_ESCAPES:
                texts = pc.replace_substring(texts, "\\", "\\\\")
            texts = pc.replace_substring(texts, "'", "''")
        elif bound.setter == "double":  # as Java writes them, since MySQL reads 1.0 as a decimal and 1.0E7 as a double
            sizes = pc.abs(bound.values)
            is_plain = pc.or_(pc.equal(sizes, 0), pc.and_(pc.greater_equal(sizes, 1e-3), pc.less(sizes, 1e7)))
            plain = pc.if_else(pc.match_substring(texts, "."), "", ".0")
            ending = pc.if_else(pc.match_substring(texts, "e"), "", pc.if_else(is_plain, plain, "e0"))
            texts = pc.binary_join_element_wise(texts, ending, "")
        if bound.setter in ("string", "date", "timestamp", "bytes"):
            texts = pc.binary_join_element_wise("x'" if bound.setter == "bytes" else "'", texts, "'", "")
        return texts.fill_null("NULL")

    def parameters(self, bound: Bound) -> list[Any]:
        return self.literals(bound).to_pylist()

    def execute(self, sql: str, parameters: Parameters) -> int:
        with self.native.cursor() as cursor:
            changed = cursor.execute(_statement(sql, parameters))
            return 0 if cursor.description else changed

    def load_file(self, sql: str) -> None:
        """Run a LOAD DATA statement, the only time at which the server may ask for a file."""
        self.native._local_infile = True
        try:
            self.execute(sql, ())
        finally:
            self.native._local_infile = False

    def insert(self, sql: str, parameters: Parameters) -> int | None:
        self.execute(sql, parameters)
        return self.native.insert_id() or None

    def describe(self, sql: str, parameters: Parameters) -> list[SqlColumn]:
        """The server describes a statement when it prepares it. PyMySQL has no public call for that."""
        native, commands = self.native, self._pymysql.constants.COMMAND
        native._execute_command(commands.COM_STMT_PREPARE, _statement(sql, parameters))
        statement, width, marks = struct.unpack("<xIHH", native._read_packet().read(9))
        for _ in range(marks + bool(marks)):
            native._read_packet()
        fields = [native._read_packet(self._pymysql.protocol.FieldDescriptorPacket) for _ in range(width)]
        if width:
            native._read_packet()
        native._execute_command(commands.COM_STMT_CLOSE, struct.pack("<I", statement))
        if not width:  # a procedure's columns are known only once it has run
            self.execute("START TRANSACTION" if native.get_autocommit() else "DO 0", ())
            self.savepoint("SAVEPOINT", "kettle_describe")
            columns = self.fetch(sql, parameters, 1)[0]
            self.execute("ROLLBACK" if native.get_autocommit() else "ROLLBACK TO SAVEPOINT kettle_describe", ())
            return columns
        return list(map(self._column, fields))

    def fetch(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Sequence[Sequence[Any]]]:
        with self.native.cursor() as cursor:
            cursor.execute(_statement(_limited(sql, limit), parameters))
            return self._columns(), cursor.fetchall()[: limit or None]

    def stream(self, sql: str, parameters: Parameters, limit: int) -> tuple[list[SqlColumn], Iterator[list[Cells]]]:
        self.native.query(_statement(_limited(sql, limit), parameters), unbuffered=True)
        columns = self._columns()
        if (
            not limit
            and not self._is("allowMultiQueries")
            and re.match(r"[(\s]*(select|with)\b", code_of(sql, "mysql"))
        ):
            self._reading = True
            return columns, self._read_columns(len(columns))
        return columns, self._chunks(self.native._result, limit or 2**63)

    def call(
        self, procedure: Procedure, parameters: Parameters, results: Sequence[FieldHolder]
    ) -> tuple[list[SqlColumn], Sequence[Any]]:
        if procedure.has_result:
            columns, rows = self.fetch(f"SELECT {procedure.name}({', '.join('?' * len(parameters))})", parameters, 0)
            if len(results) > 1:
                raise DatabaseError(
                    f"{procedure.name} is called as a function, which has no OUT arguments. Remove them."
                )
            return columns, rows[0]
        given, arguments, taken = iter(parameters), [], []
        for at, direction in enumerate(procedure.directions):
            arguments.append(next(given) if direction == "IN" else f"@kettle_{at}")
            if direction != "IN":
                taken.append(arguments[-1])
                self.execute(f"SET {taken[-1]} = {next(given) if direction == 'INOUT' else 'NULL'}", ())
        self.execute(f"CALL {procedure.name}({', '.join(arguments)})", ())
        columns, rows = self.fetch(f"SELECT {', '.join(taken)}", (), 0) if taken else ([], [()])
        return columns, rows[0]

    def decode(self, cells: Cells, column: SqlColumn, holder: FieldHolder) -> pa.Array:
        data = as_array(cells, pa.binary())
        if holder.type is BINARY:
            return data
        if holder.type is BOOLEAN and column.type_name == "BIT":
            bits = [None if each is None else int.from_bytes(each, "big") for each in data.to_pylist()]
            return pa.array(
                [None if each is None else 0 < each < 2**63 or each == 2**64 - 1 for each in bits], pa.bool_()
            )
        try:
            texts = data.cast(pa.string())
        except pa.ArrowInvalid:
            texts = pa.array([each and each.decode("utf-8", "replace") for each in data.to_pylist()], pa.string())
        if holder.type is BOOLEAN:
            numbers = texts.cast(pa.int64())
            return pc.or_(pc.greater(numbers, 0), pc.equal(numbers, -1))
        if holder.type in (DATE, TIMESTAMP):
            texts = self._without_zero_dates(texts, column)
        return from_texts(texts, holder)

    def _is(self, option: str, default: str = "false") -> bool:
        return self._options.get(option, default).lower() in ("true", "yes")

    def _without_zero_dates(self, texts: pa.Array, column: SqlColumn) -> pa.Array:
        if column.type_name == "YEAR":
            texts = pc.binary_join_element_wise(texts, "-01-01", "")
        behaviour = self._options.get("zeroDateTimeBehavior", "exception").lower()
        if behaviour == "exception" and not self.connection.url.startswith("jdbc:mariadb:"):
            return texts
        is_zero = pc.starts_with(texts, "0000-00-00")
        return pc.if_else(is_zero, "0001-01-01", texts) if behaviour == "round" else null_where(is_zero, texts)

    def _columns(self) -> list[SqlColumn]:
        if not self.native._result.field_count:
            raise DatabaseError("the statement gives no rows. Use a query.")
        return list(map(self._column, self.native._result.fields))

    def _column(self, field: Any) -> SqlColumn:
        code, signed, is_binary = field.type_code, not field.flags & _UNSIGNED, field.charsetnr == _BINARY_CHARSET
        kind, size = _TYPES.get(code) or ("VARBINARY" if is_binary else "VARCHAR"), field.length
        if kind == "TINYINT" and size == 1 and self._is("tinyInt1isBit", "true"):
            kind = "BIT"
        elif code == 13 and not self._is("yearIsDateType", "true"):
            kind = "SMALLINT"
        precision = scale = 0
        if kind in ("DECIMAL", "REAL", "DOUBLE"):
            scale = field.scale
            precision = size - (scale > 0) + (-signed if kind == "DECIMAL" else 1)
        own = "ENUM" if field.flags & _ENUM_OR_SET else _OWN_NAMES.get(code, "")
        return SqlColumn(field.name, kind, own, precision, scale, size if is_binary else size // 4, signed)

    def _read_columns(self, width: int) -> Iterator[list[Cells]]:
        try:
            yield from read_columns(self.native, width)
        except self.errors:
            self._reading = False
            raise
        self._reading = False

    def _chunks(self, result: Any, wanted: int) -> Iterator[list[Cells]]:
        rows = iter(result._read_rowdata_packet_unbuffered, None)
        while chunk := [row for _, row in zip(range(min(FETCH_ROWS, wanted)), rows, strict=False)]:
            wanted -= len(chunk)
            yield list(zip(*chunk, strict=True))
        result._finish_unbuffered_query()


def _statement(sql: str, parameters: Parameters) -> str:
    return with_marks_replaced(sql, "mysql", parameters) if parameters else sql


def _limited(sql: str, limit: int) -> str:
    """Only saves work: the caller still cuts the rows."""
    is_simple = re.fullmatch(r"(?is)\s*select\b(?:(?!\b(limit|fetch|for|lock|into|procedure)\b)[^;])*", sql)
    return f"{sql}\nLIMIT {limit}" if limit and is_simple else sql


def _tls(verified: bool, checks_name: bool) -> Any:
    import ssl

    context = ssl.create_default_context()
    context.check_hostname = checks_name
    context.verify_mode = ssl.CERT_REQUIRED if verified else ssl.CERT_NONE
    return context
