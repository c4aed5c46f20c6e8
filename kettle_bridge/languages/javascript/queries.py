"""`fireToDB`: a query's rows as the Java objects that JDBC's `getObject` gives."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import SqlColumn
from kettle_bridge.connectors.databases.fields import TEXT_TYPES
from kettle_bridge.connectors.databases.queries import may_write, only_reads
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.numbers import big_to_string
from kettle_bridge.plan.session import Session
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType, to_values

MOST_ROWS = 1_000_000
_KINDS = {
    **dict.fromkeys(TEXT_TYPES, STRING),
    **dict.fromkeys(("TINYINT", "SMALLINT", "INTEGER", "BIGINT"), INTEGER),
    **dict.fromkeys(("DECIMAL", "NUMERIC"), BIGNUMBER),
    **dict.fromkeys(("BIT", "BOOLEAN"), BOOLEAN),
    **dict.fromkeys(("DATE", "TIMESTAMP"), TIMESTAMP),
    "DOUBLE": NUMBER,
}
_SQLITE_KINDS = {str: STRING, int: INTEGER, float: NUMBER}


def fire_to_db(session: Session, connections: Mapping[str, Connection], name: str, sql: str) -> list[list[Any]]:
    """Each value is None, or the name of its Java class in the runtime with what that holds."""
    if (connection := connections.get(name.lower())) is None:
        raise UnsupportedError(f"fireToDB cannot use the connection '{name}'; define it in the file, or pass its URL")
    if may_write(sql, connection):
        raise UnsupportedError("a statement that writes is not supported in fireToDB; use Execute Row SQL")
    database, read_only = Database(session, connection), only_reads(sql, connection)
    with database.savepoint(read_only), database.driver(read_only) as driver:
        columns, rows = driver.fetch(sql, (), MOST_ROWS + 1)
    database.release_if_unchanged()
    if len(rows) > MOST_ROWS:
        raise UnsupportedError(f"fireToDB is limited to {MOST_ROWS:,} rows; use Database Join")
    if connection.protocol == "sqlite":  # each value has a type of its own
        return [[_sent(cell, _SQLITE_KINDS.get(type(cell))) for cell in row] for row in rows]
    values = []
    for column, cells in zip(columns, zip(*rows, strict=True), strict=False):
        if kind := _kind(column):
            holder = FieldHolder(column.name, kind, environment=connection.environment)
            cells = tuple(to_values(database.decoded(driver, [cells], [column], [holder])[0], kind))
        values.append([_sent(cell, kind, column.type == "DATE") for cell in cells])
    return [list(row) for row in zip(*values, strict=True)]


def _kind(column: SqlColumn) -> KettleType | None:
    return None if column.type_name in ("money", "YEAR", "BIT") else _KINDS.get(column.type)


def _sent(value: Any, kind: KettleType | None, is_day: bool = False) -> Any:
    if value is None:
        return None
    if kind is TIMESTAMP:
        return ["Day", value // 1000] if is_day else ["Timestamp", divmod(value, 1000)]
    if kind is BIGNUMBER:
        value = big_to_string(Decimal(value))
    elif kind is NUMBER:
        value = repr(value).replace("inf", "Infinity").replace("nan", "NaN")
    elif kind is INTEGER and abs(value) >= 2**53:
        value = str(value)
    return [str(kind), value] if kind else ["Other", None]
