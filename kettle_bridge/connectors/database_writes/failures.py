"""What becomes of a row that the database refuses."""

from dataclasses import dataclass
from typing import Any

from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import RowError

_DATABASE_EXCEPTION = "org.pentaho.di.core.exception.KettleDatabase{}Exception: \n{}\n{}\n"
_MYSQL_TRUNCATIONS = (1264, 1292, 1365, 1366, 1406)
_MYSQL_PLAIN = (1048, 1054, 1062, 1146, 1265, 1364, 1451, 1452, 1644, 3819, 4025)
_SQLITE = {
    "SQLITE_CONSTRAINT_CHECK": "A CHECK constraint failed",
    "SQLITE_CONSTRAINT_FOREIGNKEY": "A foreign key constraint failed",
    "SQLITE_CONSTRAINT_NOTNULL": "A NOT NULL constraint failed",
    "SQLITE_CONSTRAINT_PRIMARYKEY": "A PRIMARY KEY constraint failed",
    "SQLITE_CONSTRAINT_UNIQUE": "A UNIQUE constraint failed",
}


@dataclass(frozen=True)
class Tolerance:
    """How a step goes on after a row's failure. A step without one fails."""

    code: str | None  # for the error hop; None where errors are ignored
    describes: bool = False  # whether the hop has a description field
    in_jdbc_batch: bool = False
    refusal: str = ""  # why PDI's own result is beyond reach once the database has refused a row


class RejectedRow(RowError):
    """A failure that the step itself finds, with what the error hop says about it."""

    def __init__(self, message: str, description: str, fields: str | None) -> None:
        super().__init__(message)
        self.description, self.fields = description, fields


def java_description(error: RowError, connection: Connection, in_jdbc_batch: bool) -> str | None:
    """The text that PDI gives the error hop for a failed write; None where it is not known."""
    if isinstance(error, RejectedRow):
        return error.description
    message = _driver_message(error.__context__, connection) if error.__context__ else None
    if message is None:
        return None
    kind, doing = ("Batch", "Error updating batch") if in_jdbc_batch else ("", "Error inserting/updating row")
    return _DATABASE_EXCEPTION.format(kind, doing, message)


def _driver_message(error: Any, connection: Connection) -> str | None:
    if connection.protocol == "postgresql" and getattr(error, "sqlstate", None):
        facts = error.diag
        if facts.statement_position or "parameter $" in (facts.context or ""):  # these depend on the SQL's spelling
            return None
        parts = {"Detail": facts.message_detail, "Hint": facts.message_hint, "Where": facts.context}
        details = "".join(f"\n  {name}: {text}" for name, text in parts.items() if text)
        return f"{facts.severity}: {facts.message_primary}{details}"
    if connection.protocol == "mysql" and connection.url.startswith("jdbc:mysql:") and len(error.args) == 2:
        code, message = error.args
        return (
            f"Data truncation: {message}" if code in _MYSQL_TRUNCATIONS else message if code in _MYSQL_PLAIN else None
        )
    name = getattr(error, "sqlite_errorname", "")
    return f"[{name}] {_SQLITE[name]} ({error})" if name in _SQLITE else None
