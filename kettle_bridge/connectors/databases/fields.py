"""The field that PDI derives from a result's column: its type, length and precision."""

from collections.abc import Iterable

from kettle_bridge.connectors.databases.driver import SqlColumn
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.values.fields import FieldHolder, RowMeta, new_field, unused_name
from kettle_bridge.values.types import (
    BIGNUMBER,
    BINARY,
    BOOLEAN,
    DATE,
    INTEGER,
    NUMBER,
    STRING,
    TIMESTAMP,
    KettleType,
)

TEXT_TYPES = ("CHAR", "VARCHAR", "NVARCHAR", "LONGVARCHAR")
_FLOATING = ("DOUBLE", "FLOAT", "REAL")
_BINARY = ("BINARY", "VARBINARY", "LONGVARBINARY", "BLOB")
_FIXED = {
    "BIGINT": (INTEGER, 15, 0),
    "INTEGER": (INTEGER, 9, 0),
    "SMALLINT": (INTEGER, 4, 0),
    "TINYINT": (INTEGER, 2, 0),
    **dict.fromkeys(("CLOB", "NCLOB"), (STRING, 9_999_999, -1)),
    **dict.fromkeys(("BOOLEAN", "BIT"), (BOOLEAN, -1, -1)),
    **dict.fromkeys(("DATE", "TIME"), (DATE, -1, -1)),
    **dict.fromkeys(_BINARY, (BINARY, -1, -1)),
}


def fields_of(columns: Iterable[SqlColumn], connection: Connection, ignore_length: bool = False) -> RowMeta:
    """A name that is taken gets `_1`. With `ignore_length`, as for a query run on MySQL, text has no length."""
    holders: list[FieldHolder] = []
    for number, column in enumerate(columns, 2):
        name = unused_name(column.name if column.name.strip() else f"Field{number}", (each.name for each in holders))
        kind, length, precision = _derived(column, connection, ignore_length)
        has_microseconds = kind is DATE and column.type in ("TIME", "TIMESTAMP") and column.scale > 3
        holder = new_field(name, kind, connection.environment, length=length, precision=precision)
        holders.append(holder.changed(was_timestamp=has_microseconds, from_database=kind is DATE))
    return RowMeta(holders)


def _derived(column: SqlColumn, connection: Connection, ignore_length: bool) -> tuple[KettleType, int, int]:
    family = connection.dialect.family
    if column.type_name == "inet" and family == "POSTGRESQL":
        message = f"column '{column.name}' has the type Internet Address, which is not supported; cast it to text"
        raise UnsupportedError(message, "the type Internet Address")
    if column.type in TEXT_TYPES:
        return STRING, -1 if ignore_length else column.display_size, -1
    if column.type == "TIMESTAMP":
        return TIMESTAMP if connection.has_timestamps else DATE, column.scale, -1
    if column.type in (*_FLOATING, "DECIMAL", "NUMERIC"):
        return _numeric(column, connection)
    if column.type == "BIGINT" and not column.signed:
        return BIGNUMBER, 16, 0
    if column.type == "DATE" and family == "TERADATA":
        return DATE, -1, 1
    if column.type in ("VARBINARY", "LONGVARBINARY") and family == "ORACLE":
        return STRING, column.display_size, -1
    if column.type in _BINARY and family == "DB2" and column.display_size == 2 * column.precision:
        return BINARY, column.precision, -1
    return _FIXED.get(column.type, (STRING, -1, -1))


def _numeric(column: SqlColumn, connection: Connection) -> tuple[KettleType, int, int]:
    family = connection.dialect.family
    length, precision = (-1 if size >= 126 else size for size in (column.precision, column.scale))
    if column.type in _FLOATING:
        precision = precision or -1
        is_unbounded = family == "POSTGRESQL" and column.type == "DOUBLE" and min(length, precision) >= 16
        if is_unbounded or (family == "MYSQL" and precision >= length):
            length = precision = -1
    if precision == 0:
        kind = BIGNUMBER if length > 18 else INTEGER if length > 0 else NUMBER
    else:
        kind = BIGNUMBER if max(length, precision) > 15 else NUMBER
    if family == "POSTGRESQL" and column.type == "NUMERIC" and length == precision == 0:
        return BIGNUMBER, -1, -1
    if family == "ORACLE" and max(length, precision) <= 0:
        return BIGNUMBER, -1, -1
    if family == "ORACLE" and (length, precision) == (38, 0):
        kind = BIGNUMBER if connection.flag("STRICT_NUMBER_38_INTERPRETATION") else INTEGER
    return kind, length, precision
