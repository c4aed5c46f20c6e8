"""An INSERT on PostgreSQL that is prepared when the JDBC driver would prepare it.

The server converts a value while it plans, until a prepared statement has run five times. From then on it does so
after the row has taken its serial number. So this decides whether a rejected row leaves a gap in the keys.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import Parameters
from kettle_bridge.connectors.databases.scripts import with_marks_replaced

_PREPARE_THRESHOLD = 5
_BIGINT = 20  # the driver binds its null as another type, and prepares again for that


class PreparedInsert:
    def __init__(self, database: Database, sql: str, width: int, returns_key: bool) -> None:
        marked = with_marks_replaced(sql, "postgresql", (f"${number + 1}" for number in range(width)))
        self._database, self._sql = database, (marked + " RETURNING *" * returns_key).encode()
        self._name, self._runs = f"kettle_{uuid4().hex}".encode(), 0
        self._prepared_for: list[bool] | None = None

    def check(self) -> None:
        """Call it before each batch: psycopg drops all prepared statements when another step rolls back."""
        if not self._database.rows(f"SELECT 1 FROM pg_prepared_statements WHERE name = '{self._name.decode()}'")[1]:
            self._prepared_for = None

    def run(self, parameters: Parameters) -> int | None:
        """Gives the generated key."""
        types = [each.oid for each in parameters]
        texts = [None if each.text is None else each.text.encode() for each in parameters]
        nulls = [each.text is None for each in parameters if each.oid == _BIGINT]
        self._runs += 1
        with self._database.driver() as driver:
            wire = driver.native.pgconn
            if self._runs < _PREPARE_THRESHOLD:
                return _key(_checked(wire.exec_params(self._sql, texts, types)))
            if nulls != self._prepared_for:
                if self._prepared_for is not None:
                    self._prepared_for = None
                    _checked(wire.exec_(b"DEALLOCATE " + self._name))
                _checked(wire.prepare(self._name, self._sql, types))
                self._prepared_for = nulls
            return _key(_checked(wire.exec_prepared(self._name, texts)))


@contextmanager
def row_savepoint(database: Database) -> Iterator[None]:
    """As `Database.savepoint`, but quicker, and unseen by psycopg."""

    def run(sql: bytes) -> None:
        with database.driver() as driver:
            _checked(driver.native.pgconn.exec_(sql))

    run(b"SAVEPOINT kettle_row")
    try:
        yield
    except Exception:
        run(b"ROLLBACK TO kettle_row; RELEASE kettle_row")
        raise
    run(b"RELEASE kettle_row")


def _checked(result: Any) -> Any:
    import psycopg

    if result.status == psycopg.pq.ExecStatus.FATAL_ERROR:
        raise psycopg.errors.error_from_result(result)
    return result


def _key(result: Any) -> int | None:
    text = result.get_value(0, 0) if result.ntuples else None
    return int(text) if text and text.lstrip(b"-").isdigit() else None
