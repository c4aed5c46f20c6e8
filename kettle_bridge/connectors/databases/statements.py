"""Programs that run a script, call a procedure, draw from a sequence, or test for a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import DatabaseError, Procedure
from kettle_bridge.connectors.databases.programs import DatabaseProgram, DatabaseRun, Rows
from kettle_bridge.connectors.databases.script_runs import ScriptCounts, ScriptRun
from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Participant, Session
from kettle_bridge.values.types import BOOLEAN, INTEGER, NUMBER, STRING, to_column, to_values


class StartedScripts(Participant):
    """The scripts that ran before the run was planned, by step."""

    def __init__(self) -> None:
        self.counts: dict[str, ScriptCounts] = {}


class _RowRun(DatabaseRun[Any]):
    def each(self, rows: Sequence[Any], handle: Callable[[Any], Sequence[Any]]) -> Iterator[Rows]:
        """`handle` gives a row's results as Kettle's values."""
        kinds, made = [*(holder.type for holder in self.program.results), STRING], []
        for row in rows:
            try:
                made.append((*handle(row), None))
            except RowError as error:
                self.check_catches(error)
                made.append((*[None] * (len(kinds) - 1), str(error)))
        columns = [to_column(*pair) for pair in zip(zip(*made, strict=True), kinds, strict=True)]
        yield pa.array(np.arange(len(rows))), columns if self.program.catches else columns[:-1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Script(DatabaseProgram):
    """Runs `sql` for each row with the arguments as its parameters; without `sql`, the one argument is the script."""

    sql: str | None = field(default=None, repr=False)
    single: bool = False  # it is one statement, whatever it holds
    counted: Sequence[str] = ()  # for each result, its name in `ScriptCounts`
    at_start: bool = False  # it runs once, before any step has a row
    from_file: bool = False  # the argument names a file
    in_transaction: bool = False  # PDI would not commit each statement
    shares_settings: bool = False  # SET lasts for other steps too

    def start(self, session: Session) -> "_Scripts":
        return _Scripts(self, session)

    def run_at_start(self, session: Session) -> ScriptCounts:
        database = Database(session, self.connection, self.origin)
        return database.run_script(self.sql or "", single=self.single, shares_settings=self.shares_settings)


class _Scripts(_RowRun):
    def __init__(self, program: Script, session: Session) -> None:
        super().__init__(program, session)
        self.session = session
        if program.at_start:
            started = session.shared(StartedScripts, StartedScripts).counts.get(str(program.origin))
            self.counts = started or program.run_at_start(session)

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        program = self.program
        if program.at_start:
            return self.each([self.counts], self._counted)
        if program.sql is None:
            return self.each(arguments[0].to_pylist(), self._run_text)
        rows = self.database.parameters(program.arguments, arguments, length)
        if program.arguments and not program.catches:
            return self.each(
                ScriptRun(self.database, False, program.shares_settings).run_for_each(
                    program.sql, rows, program.single
                ),
                self._counted,
            )
        return self.each(rows, lambda row: self._run(program.sql, row))

    def _run_text(self, text: str | None) -> Sequence[int]:
        if not text and (self.program.from_file or (text is None and self.program.single)):
            raise RowError("the field with its SQL is empty. Filter such rows out.")
        if text and self.program.from_file:
            data = staged_files(self.session).readable(locate(text)).read_bytes()
            text = data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        return self._run(text or "", ())

    def _run(self, sql: str, parameters: Sequence[Any]) -> Sequence[int]:
        program = self.program
        self.check_not_aborted()
        try:
            counts = self.database.run_script(sql, parameters, program.single, program.catches, program.shares_settings)
        except DatabaseError:
            self.aborted_on = "postgresql" if program.in_transaction else None
            raise
        return self._counted(counts)

    def _counted(self, counts: ScriptCounts) -> Sequence[int]:
        return [getattr(counts, name) for name in self.program.counted]


@dataclass(frozen=True, eq=False, kw_only=True)
class ProcedureCall(DatabaseProgram):
    """The arguments are the values that go in, and the results those that come out, the function's own first."""

    procedure: Procedure
    in_transaction: bool = False

    def start(self, session: Session) -> "_Calls":
        return _Calls(self, session)


class _Calls(_RowRun):
    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        return self.each(self.database.parameters(self.program.arguments, arguments, length), self._call)

    def _call(self, parameters: Sequence[Any]) -> Sequence[Any]:
        self.check_not_aborted()
        try:
            with self.catching():
                arrays = self.database.call(self.program.procedure, parameters, self.program.results)
        except DatabaseError:
            self.aborted_on = "postgresql" if self.program.in_transaction else None
            raise
        # PDI reads these with getters that give Java's primitives, and does not ask whether they were null.
        instead: dict[Any, Any] = {INTEGER: 0, NUMBER: 0.0, BOOLEAN: False}
        values = ((h.type, to_values(a, h.type)[0]) for h, a in zip(self.program.results, arrays, strict=True))
        return [instead.get(kind) if value is None else value for kind, value in values]


@dataclass(frozen=True, eq=False, kw_only=True)
class NextValues(DatabaseProgram):
    sql: str  # it selects one value

    def start(self, session: Session) -> "_Drawing":
        return _Drawing(self, session)


class _Drawing(DatabaseRun[NextValues]):
    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        sql, times = self.program.sql, length
        if self.program.connection.protocol == "postgresql":
            sql, times = f"{sql} FROM generate_series(1, {length})", 1
        yield pa.array(np.arange(length)), self.database.query_each(sql, [()] * times, fields=self.program.results)[2]


@dataclass(frozen=True, eq=False, kw_only=True)
class Existence(DatabaseProgram):
    """Whether the table in the first argument exists, or, given a second, that column of it."""

    schema: str | None = None

    @property
    def row_by_row(self) -> bool:
        return True

    def start(self, session: Session) -> "_Testing":
        return _Testing(self, session)


class _Testing(_RowRun):
    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        names = list(zip(*(argument.to_pylist() for argument in arguments), strict=True))
        answers = {each: [self._exists(*each)] for each in dict.fromkeys(names)}
        return self.each(names, answers.__getitem__)

    def _exists(self, table: str | None, *column: str | None) -> bool:
        connection, schema = self.program.connection, self.program.schema
        quoted = connection.table(schema, table) if schema or not column else connection.quote(table)
        # Java writes a missing name as null, and SELECT null succeeds.
        return bool(table) and self.database.exists(quoted, *(connection.quote(name) or "null" for name in column))
