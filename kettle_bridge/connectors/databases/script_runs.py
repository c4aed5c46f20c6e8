"""Runs a user's script inside the run's transaction, as if it had a connection of its own."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from kettle_bridge.connectors.databases.driver import DatabaseError, Parameters
from kettle_bridge.connectors.databases.scripts import between_marks, statements_of, without_comments

_TRANSACTION_CONTROL = {
    "SAVEPOINT": r"(begin(\s+(work|transaction))?|start\s+transaction)",
    "RELEASE SAVEPOINT": r"(commit|end)(\s+(work|transaction))?",
    "ROLLBACK TO SAVEPOINT": r"rollback(\s+(work|transaction))?",
}
_SETTING = r"use\s|set\s+(?!local|constraints|transaction|global|names|password|statement|autocommit|@[^@]|@@global)"
_COUNTS = {"INSERT": "inserted", "UPDATE": "updated", "DELETE": "deleted"}


@dataclass
class ScriptCounts:
    """The rows that a script's statements read or changed, counted by each one's first word as PDI does."""

    read: int = 0
    inserted: int = 0
    updated: int = 0
    deleted: int = 0


@dataclass
class ScriptRun:
    """The script's BEGIN, COMMIT and ROLLBACK act on a savepoint, so they neither commit nor undo other steps' work."""

    database: Any  # the client
    recovers: bool = False  # a failing statement alone is undone, and the run can go on
    shares_settings: bool = False  # SET and USE hold for other steps too, as with unique connections in PDI
    _began: bool = False

    def run(self, script: str, parameters: Parameters, single: bool) -> ScriptCounts:
        counts = ScriptCounts()
        try:
            for at, sql in enumerate(self._statements(script, single)):
                self._run_statement(sql, parameters, single, ScriptCounts() if single and at else counts)
        except DatabaseError as error:
            self._began = self._began and not error.fatal
            raise
        finally:
            if self._began:  # PDI would disconnect without a commit
                self._control("ROLLBACK TO SAVEPOINT")
        return counts

    def run_for_each(self, script: str, rows: Sequence[Parameters], single: bool) -> list[ScriptCounts]:
        first, *others = self._statements(script, single) or [""]
        if others or first[:6].upper() not in _COUNTS:
            return [self.run(script, row, single) for row in rows]
        return [ScriptCounts(**{_COUNTS[first[:6].upper()]: n}) for n in self.database.execute_many(first, rows)]

    def _statements(self, script: str, single: bool) -> list[str]:
        connection = self.database.connection
        if not single:
            return statements_of(script, connection.dialect.backslash_escapes)
        sql = without_comments(script, connection.dialect.backslash_escapes)
        # PostgreSQL's driver splits it again, by the server's own rules.
        splits = connection.protocol == "postgresql" and not re.search(r"(?i)begin\s+atomic|create\s+.*\brule\b", sql)
        return list(filter(None, map(str.strip, between_marks(sql, "postgresql", ";") if splits else [sql])))

    def _run_statement(self, sql: str, parameters: Parameters, single: bool, counts: ScriptCounts) -> None:
        database, transaction, word = self.database, self.database.transaction, sql[:6].upper()
        for action, form in _TRANSACTION_CONTROL.items():
            if re.fullmatch(rf"{form}\s*;?", sql, re.IGNORECASE):
                return self._control(action)
        if re.match(r"(?i)set\s+(session\s+|@@(session\.)?)?autocommit\s*=\s*\w+$", sql):
            return None  # the run commits at its end
        if re.match(transaction.driver.outside_transactions, sql, re.IGNORECASE):
            transaction.prepare()
            transaction.commit()
            with database.driver(read_only=True) as driver:
                driver.execute(sql, ())
            return None
        with database.savepoint() if self.recovers else nullcontext(), database.driver() as driver:
            if word == "SELECT" and not single and not re.search(r"(?i)\binto\b", sql):
                counts.read += sum(len(cells[0]) for cells in driver.stream(sql, parameters, 0)[1])
            elif (changed := driver.execute(sql, parameters)) and word in _COUNTS:
                setattr(counts, _COUNTS[word], getattr(counts, _COUNTS[word]) + changed)
        if re.match(_SETTING, sql, re.IGNORECASE) and not parameters and not self.shares_settings:
            self._keep_to_itself(sql)
        return None

    def _control(self, action: str) -> None:
        if self._began != (action == "SAVEPOINT"):
            with self.database.driver() as driver:
                driver.savepoint(action, "kettle_script")
        self._began = action == "SAVEPOINT"

    def _keep_to_itself(self, setting: str) -> None:
        """As part of this client's connect SQL, it is undone whenever another step takes the connection."""
        connection = self.database.connection
        if connection.protocol in ("postgresql", "mysql"):
            kept = [sql for sql in statements_of(connection.connect_sql) if sql != setting]
            attributes = {**connection.attributes, "SQL_CONNECT": ";\n".join([*kept, setting])}
            self.database.connection = replace(connection, attributes=attributes)
            self.database.connect()
