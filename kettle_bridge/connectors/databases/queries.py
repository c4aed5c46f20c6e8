"""The user's own queries: read once, or run for each row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.connectors.databases.driver import DatabaseError, Parameters
from kettle_bridge.connectors.databases.programs import DatabaseProgram, DatabaseRun, Rows
from kettle_bridge.connectors.databases.scripts import code_of
from kettle_bridge.connectors.databases.splits import Split, SplitColumn
from kettle_bridge.documents.database import Connection
from kettle_bridge.documents.variables import substitute
from kettle_bridge.errors import Origin, RowError, UnsupportedError
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.session import Participant, Session
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import storage_type

# Queries are sent in groups while their results stay this small. Otherwise each is streamed by itself.
_SMALL_RESULT, _LARGEST_GROUP = 10_000, 512


def may_write(sql: str, connection: Connection) -> bool:
    """Whether its text shows that a query changes something. A function's effects do not show."""
    code = code_of(sql, connection.protocol)
    reads = re.match(r"[(\s]*(select|with|values|table|show|desc|describe|explain|pragma)\b", code)
    changes = r"\b(into|delete\s+from|update\s+\S+(\s+\S+){0,2}\s+set|nextval|setval|next\s+value)\b"
    return not reads or bool(re.search(changes, code))


def only_reads(sql: str, connection: Connection) -> bool:
    """Whether a query surely changes nothing, so that it needs no transaction."""
    return not may_write(sql, connection) and not re.search(r"\w\(", code_of(sql, connection.protocol))


def as_planned(meta: RowMeta, arrays: Sequence[pa.Array], planned: Sequence[FieldHolder]) -> list[pa.Array]:
    """A query's columns, which must have the types that it was described with before it ran."""
    if len(meta) != len(planned):
        raise RowError(f"the query gave {len(meta)} columns where {len(planned)} were expected. Name its columns.")
    for got, wanted, array in zip(meta, planned, arrays, strict=True):
        if got.type is not wanted.type and array.null_count < len(array):
            raise UnsupportedError(
                f"column '{got.name}' was described as a {wanted.type} but came as a {got.type}; cast it in the query",
                "a column whose type depends on its values",
            )
    return [
        array if got.type is wanted.type else pa.nulls(len(array), storage_type(wanted.type))
        for got, wanted, array in zip(meta, planned, arrays, strict=True)
    ]


class _Opened(Participant):
    def __init__(self) -> None:
        self.results: dict[object, tuple[RowMeta, Iterator[pa.RecordBatch]]] = {}


@dataclass(frozen=True, eq=False)
class QueryReader:
    origin: Origin
    connection: Connection
    sql: str = field(repr=False)
    fields: RowMeta
    limit: int = 0
    split_column: SplitColumn | None = None

    @property
    def needs(self) -> tuple[str, ...]:
        return self.connection.needs

    def open_before(self, session: Session, resources: Sequence[Resource]) -> None:
        """Start now if the run writes a table that the query names: in PDI it starts before any row is written."""
        written = {
            each.name.rpartition(".")[2] for each in resources if each.access is Access.WRITE and each.connection
        }
        names = set(re.findall(r"\w+", self.sql.lower()))
        if any(names.issuperset(re.findall(r"\w+", table.lower())) for table in written):
            session.shared("opened queries", _Opened).results[self] = self._start(session, None)

    def splits(self, session: Session, most: int) -> Sequence[Split | None]:
        if self.split_column is None or most < 2:
            return [None]
        return self.split_column.splits(Database(session, self.connection), most)

    def read(self, session: Session, split: Split | None) -> Iterator[pa.RecordBatch]:
        opened = None if split else session.shared("opened queries", _Opened).results.pop(self, None)
        meta, batches = opened or self._start(session, split)
        for batch in batches:
            session.lines_of(self.origin).input += batch.num_rows
            yield pa.RecordBatch.from_arrays(as_planned(meta, batch.columns, self.fields), names=self.fields.names)
        Database(session, self.connection).release_if_unchanged()

    def _start(self, session: Session, split: Split | None) -> tuple[RowMeta, Iterator[pa.RecordBatch]]:
        database, read_only = Database(session, self.connection), only_reads(self.sql, self.connection)
        if split is None:
            return database.stream(self.sql, (), self.limit, read_only=read_only)
        parameters = database.row(split.holders, split.bounds)
        return database.stream(split.sql, parameters, fields=self.fields, read_only=read_only)


@dataclass(frozen=True, eq=False, kw_only=True)
class RowQuery(DatabaseProgram):
    """Runs `sql` with each row's arguments as its parameters."""

    sql: str = field(repr=False)
    limit: int = 0
    keeps_unmatched: bool = False  # a row without results goes on once, with nulls
    counts_queries: bool = False  # in the step's lines of input, besides their rows

    @property
    def row_by_row(self) -> bool:
        return not may_write(self.sql, self.connection)

    def start(self, session: Session) -> "_RowQueries":
        return _RowQueries(self, session)


class _RowQueries(DatabaseRun[RowQuery]):
    group = 1

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        program, start = self.program, 0
        rows = self.database.parameters(program.arguments, arguments, length)
        while start < length:
            group, found = rows[start : start + self.group], 0
            for parents, results in self._group(group):
                found += len(parents)
                yield pa.array(parents + start), results
            start += len(group)
            is_small = found < _SMALL_RESULT and (program.row_by_row or not program.catches)
            self.group = min(self.group * 2, _LARGEST_GROUP) if is_small else 1
        self.database.release_if_unchanged()

    def _group(self, rows: Sequence[Parameters]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        program, read_only = self.program, only_reads(self.program.sql, self.program.connection)
        if len(rows) == 1 and not program.catches:
            meta, batches = self.database.stream(program.sql, rows[0], program.limit, read_only=read_only)
            found = 0
            for batch in batches:
                found += batch.num_rows
                yield np.zeros(batch.num_rows, int), as_planned(meta, batch.columns, program.results)
            self.lines.input += found + program.counts_queries
            if program.keeps_unmatched and not found:
                yield np.zeros(1, int), self.nulls()
            return
        try:
            with self.catching(read_only):
                meta, parents, arrays = self.database.query_each(program.sql, rows, program.limit, read_only=read_only)
        except RowError as error:
            self.check_catches(error)
            if len(rows) == 1:
                yield np.zeros(1, int), self.failed(error)
            for at in range(len(rows) if len(rows) > 1 else 0):
                yield from ((parents + at, results) for parents, results in self._group(rows[at : at + 1]))
            return
        self.lines.input += len(parents) + program.counts_queries * len(rows)
        arrays = self.succeeded(as_planned(meta, arrays, program.results), len(parents))
        if program.keeps_unmatched and len(unmatched := np.setdiff1d(np.arange(len(rows)), parents)):
            order = np.argsort(everyone := np.concatenate([parents, unmatched]), kind="stable")
            parents, places = everyone[order], pa.array(order, mask=order >= len(parents))
            arrays = [array.take(places) for array in arrays]
        yield parents, arrays


@dataclass(frozen=True, eq=False, kw_only=True)
class CollectedQuery(DatabaseProgram):
    """Runs `sql` once, at the end. The values of all rows, one row after another, are its parameters."""

    sql: str = field(repr=False)
    marks: int
    limit: int = 0

    def start(self, session: Session) -> "_Collecting":
        return _Collecting(self, session)


class _Collecting(DatabaseRun[CollectedQuery]):
    parameters: tuple[Any, ...] = ()

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        if len(self.parameters) + len(arguments) * length > self.program.marks:
            raise RowError(
                f"it gets more values than its query has parameter marks (?), which is {self.program.marks}. "
                "Send fewer rows or fields, or switch on 'Execute for each row'."
            )
        rows = self.database.parameters(self.program.arguments, arguments, length)
        self.parameters += tuple(value for row in rows for value in row)
        return iter(())

    def finish(self) -> Iterator[pa.RecordBatch]:
        program = self.program
        if not self.parameters:
            raise RowError("no row came to give its query's parameters.")
        read_only = only_reads(program.sql, program.connection)
        meta, batches = self.database.stream(program.sql, self.parameters, program.limit, read_only=read_only)
        for batch in batches:
            self.lines.input += batch.num_rows
            yield pa.RecordBatch.from_arrays(as_planned(meta, batch.columns, program.results), names=meta.names)


@dataclass(frozen=True, eq=False, kw_only=True)
class DynamicQuery(DatabaseProgram):
    """Runs the query that each row has as its one argument."""

    variables: Mapping[str, str] | None = field(repr=False)  # None: they are not replaced
    limit: int
    keeps_unmatched: bool
    only_on_change: bool

    @property
    def row_by_row(self) -> bool:
        return True

    def start(self, session: Session) -> "_DynamicQueries":
        return _DynamicQueries(self, session)


class _DynamicQueries(DatabaseRun[DynamicQuery]):
    last_sql: str | None = None
    last_result: Sequence[pa.Array] = ()

    def process(self, arguments: Sequence[pa.Array], length: int) -> Iterator[Rows]:
        parents: list[int] = []
        results: list[Sequence[pa.Array]] = []
        for row, sql in enumerate(arguments[0].to_pylist()):
            results.append(self._result(sql or ""))
            parents += [row] * len(results[-1][0])
            if len(parents) >= _SMALL_RESULT or row == length - 1:
                yield pa.array(parents, pa.int64()), [pa.concat_arrays(parts) for parts in zip(*results, strict=True)]
                parents, results = [], []
        self.database.release_if_unchanged()

    def _result(self, sql: str) -> Sequence[pa.Array]:
        program = self.program
        sql = sql if program.variables is None else substitute(sql, program.variables)
        self.lines.input += 1
        if program.only_on_change and sql == self.last_sql:
            if len(self.last_result[0]) > 1 or (
                program.catches and self.last_result[-1].null_count < len(self.last_result[0])
            ):
                message = "with 'Query only on change', PDI garbles a repeated result of several rows, or a failed one"
                raise UnsupportedError(f"{message}; switch that option off", "a repeated result of several rows")
            return self.last_result
        self.check_not_aborted()
        try:
            self.last_sql, self.last_result = sql, self._query(sql)
        except RowError as error:
            self.check_catches(error)
            self.aborted_on = "postgresql" if isinstance(error, DatabaseError) else "mysql"
            self.last_sql, self.last_result = sql, self.failed(error)
        return self.last_result

    def _query(self, sql: str) -> Sequence[pa.Array]:
        program, read_only = self.program, only_reads(sql, self.program.connection)
        if re.search(r"(?i)\b(insert|update|delete|merge|call|nextval|setval)\b", sql) and may_write(
            sql, program.connection
        ):
            raise UnsupportedError("a query that changes the database is not supported here; use Execute Row SQL")
        with self.catching(read_only):
            meta, arrays = self.database.query(sql, (), program.limit, read_only=read_only)
        self.lines.input += len(arrays[0])
        if not len(arrays[0]):
            return [array[: program.keeps_unmatched] for array in self.succeeded(self.nulls(), 1)]
        got, wanted = (", ".join(str(holder.type) for holder in side) for side in (meta, program.results))
        if got != wanted:
            raise RowError(f"a query gave the types ({got}), but the template has ({wanted}). Make them agree.")
        return self.succeeded(arrays, len(arrays[0]))
