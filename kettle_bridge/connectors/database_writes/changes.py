"""Inserts, updates and deletes by key: Insert/Update, Update and Delete."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from kettle_bridge.connectors.database_writes.batch_table import FEW_ROWS, BatchTable, occurrences, partition
from kettle_bridge.connectors.database_writes.failures import RejectedRow
from kettle_bridge.connectors.database_writes.program import TableProgram, TableRun
from kettle_bridge.connectors.database_writes.statements import NULL_SAFE, FirstRow, Statement
from kettle_bridge.connectors.database_writes.values import Values, compared_as, comparison_key, differing
from kettle_bridge.connectors.databases.driver import Parameters
from kettle_bridge.errors import RowError
from kettle_bridge.plan.session import Session
from kettle_bridge.values.conversion import to_string
from kettle_bridge.values.fields import RowMeta, unused_name

# What a row does. Only the first three are statements.
INSERT, UPDATE, DELETE, NOTHING, NOT_FOUND = range(5)


@dataclass(frozen=True, kw_only=True)
class Change(TableProgram):
    looks_up: bool = False  # and updates only where a value differs
    ignores_missing: bool = False
    flags_found: bool = False  # as its first result
    jdbc_batch: int = 0  # if above 0, PDI holds statements back until it has that many, and lookups miss them
    sends_at_once: bool = False  # despite that, as in a transactional transformation

    def start(self, session: Session) -> "ChangeRun":
        return ChangeRun(self, session)


class ChangeRun(TableRun[Change]):
    """Rows with different keys cannot see each other. So all first rows of their keys go together, then all second."""

    stream_decides = False  # whether values are compared by the field's type and formats, or else the column's

    def __init__(self, program: Change, session: Session) -> None:
        super().__init__(program, session)
        self.held: dict[tuple[str, int], tuple[str, list[Parameters]]] = {}  # by table and operation
        self._held_since_commit = 0
        self._first_missing: str | None = None

    def operations(self, length: int) -> np.ndarray:
        """What each row asks for."""
        return np.full(length, DELETE if self.target.action == "delete" else UPDATE)

    def write(self, length: int) -> list[pa.Array]:
        self.asked = self.operations(length)
        self.done = self.asked.copy()
        self._matches, self._updated = self.matches(), self.assigned(only_updated=True)
        self._compared = [
            (at, self.values[each.argument]) for at, each in enumerate(self.target.columns) if each.updated
        ]
        self._comparisons: tuple[RowMeta, list[Any]] = RowMeta(), []
        for rows in self.table_runs(length):
            self._prepare()
            self.write_rows(rows, inserts=self.target.action == "upsert" or INSERT in self.asked)
        return [pa.array(self.done != NOT_FOUND)] if self.program.flags_found else []

    def write_row(self, row: int) -> None:
        operation = self.asked[row]
        if self.program.looks_up and operation != INSERT:
            found = self._lookup.find(row)
            self.lines.input += 1
            if found is None:
                operation = INSERT if self.target.action == "upsert" else NOT_FOUND
            elif not self._differs(row, found) and operation == UPDATE:
                operation = NOTHING
        self.lines.input += self.target.action == "update" and not self.program.looks_up
        self.done[row] = operation
        if operation == NOT_FOUND and not self.program.ignores_missing:
            raise self._not_found(row)
        if operation < NOTHING:
            if self.program.jdbc_batch and not self.program.sends_at_once:
                self._hold(operation, row)
            elif operation == INSERT:
                self.insert_row(self._statements[INSERT], row)
            else:
                self._statements[operation].run(row)
            self._count(operation, 1)

    def write_together(self, table: BatchTable, rows: np.ndarray) -> bool:
        asked = self.asked[rows]
        inserts = self.target.action == "upsert" or INSERT in asked
        inserted = self.assigned() if inserts else None
        if self.program.jdbc_batch or not table.keeps_keys_apart(self._matches, inserted, self._updated):
            return False
        groups = table.groups([match.take(rows) for match in self._matches])
        if groups is None:
            return False
        turns = partition(occurrences(groups))
        keys = {table.folded(match.column) for match in self._matches if match.is_equality}
        sensitive = table.order_sensitive(self._matches)
        self._sensitive = [at for at, _ in self._compared if table.folded(self._columns[at]) in sensitive - keys]
        frees_values = DELETE in asked and any(table.folded(column) in sensitive for column, _ in inserted or ())
        # Only a key's first row can insert, unless a row can remove or hide what an earlier one wrote.
        inserts_later = inserts and (self.target.action != "upsert" or len(keys) < len(self._matches))
        if frees_values or (self._sensitive and not self.program.looks_up):
            return False
        if len(turns) > 1 and (self._sensitive or inserts_later):
            return False
        for number, turn in enumerate(turns):
            if len(turn) < FEW_ROWS:
                self._write_singly(rows[np.sort(np.concatenate(turns[number:]))])
                break
            if not self._write_distinct(table, rows[turn]):
                return False
        for row in rows[self.done[rows] == NOT_FOUND].tolist() if not self.program.ignores_missing else ():
            self.reject(row, self._not_found(row))
        return True

    def finish(self) -> None:
        for key in self.last_batches():
            self.send(key)

    def last_batches(self) -> list[tuple[str, int]]:
        return list(self.held)

    def send(self, key: tuple[str, int]) -> None:
        sql, rows = self.held.pop(key, ("", []))
        try:
            if rows:
                self.database.execute_many(sql, rows)
        except RowError as error:
            if self.program.tolerance and not getattr(error, "fatal", False):
                raise self.program.origin.unsupported(
                    f"{self.failure(error)} With batch updates PDI blames another row; switch them off.",
                    "an error hop with batch updates",
                ) from None
            raise self.failure(error) from None

    def _prepare(self) -> None:
        self._columns = [each.column for each in self.target.columns]
        self._lookup = FirstRow.matching(self.database, self.table, self._columns, self._matches)
        self._statements = [
            Statement(self.database, "INSERT", self.table, self.assigned()),
            Statement(self.database, "UPDATE", self.table, self._updated, self._matches),
            Statement(self.database, "DELETE", self.table, (), self._matches),
        ]

    def _write_singly(self, rows: np.ndarray) -> None:
        """Inside a batch, where a missing key is reported afterwards, in row order."""
        for row in rows.tolist():
            try:
                self.write_row(row)
            except _MissingKey:
                continue

    def _write_distinct(self, table: BatchTable, rows: np.ndarray) -> bool:
        """Rows whose keys all differ."""
        self.done[rows] = self.asked[rows]
        sought = rows[self.asked[rows] != INSERT]
        if self.program.looks_up and len(sought):
            parents, found = table.find(self._columns, self._matches, sought)
            differs = {at: self._differing(mine.take(parents), found[at]) for at, mine in self._compared}
            if any(differs[at].any() for at in self._sensitive):
                return False
            matched = np.bincount(parents, minlength=len(self.done))[sought]
            changed = np.logical_or.reduce([np.zeros(len(parents), bool), *differs.values()])
            changes = np.bincount(parents[changed], minlength=len(self.done))[sought]
            # Where a row matches several that disagree, the first counts, which only its own query tells.
            for at in np.flatnonzero((changes > 0) & (changes < matched)).tolist():
                changes[at] = self._differs(sought[at], self._lookup.find(sought[at]) or ())
            self.done[sought[(changes == 0) & (self.asked[sought] == UPDATE)]] = NOTHING
            self.done[sought[matched == 0]] = INSERT if self.target.action == "upsert" else NOT_FOUND
        self.lines.input += len(sought) * (self.program.looks_up or self.target.action == "update")
        # Inserts come last, so that nothing fails after they have used up generated keys.
        for operation in (DELETE, UPDATE, INSERT):
            chosen = rows[self.done[rows] == operation]
            table.run(self._statements[operation], chosen)
            self._count(operation, len(chosen))
        return True

    def _differing(self, mine: Values, found: Values) -> np.ndarray:
        return differing(mine, found) if self.stream_decides else differing(found, mine)

    def _differs(self, row: int, found: Sequence[Any]) -> bool:
        fields = self._lookup.fields
        if fields is not self._comparisons[0]:
            keys = []
            for at, mine in self._compared:
                pair = (mine.holder, fields[at]) if self.stream_decides else (fields[at], mine.holder)
                holder = compared_as(*pair)
                keys.append((at, mine.listed, comparison_key(holder, mine.holder), comparison_key(holder, fields[at])))
            self._comparisons = fields, keys
        # All are compared, since any conversion can fail.
        return sum(own(mine[row]) != stored(found[at]) for at, mine, own, stored in self._comparisons[1]) > 0

    def _hold(self, operation: int, row: int) -> None:
        statement, key = self._statements[operation], (self.table, operation)
        self.held.setdefault(key, (statement.sql, []))[1].append(statement.parameters(row))
        self._held_since_commit += 1
        if self._held_since_commit % self.program.jdbc_batch == 0:
            self.send(key)

    def _count(self, operation: int, rows: int) -> None:
        self.lines.output += rows * int(operation == INSERT)
        self.lines.updated += rows * int(operation != INSERT)

    def _not_found(self, row: int) -> "_MissingKey":
        operands = [
            values for match in self._matches for values in match.operands * (2 if match.condition == NULL_SAFE else 1)
        ]
        names: list[str] = []
        for values in operands:
            names.append(unused_name(values.holder.name, names))
        texts = (to_string(values.listed[row], values.holder) for values in operands)
        key = ", ".join(f"[{'null' if text is None else text}]" for text in texts)
        description = f"Entry to update with following key could not be found: {key}"
        return _MissingKey(f"it has no row with the key {key}", description, ", ".join(names))

    def reject(self, row: int, error: RowError) -> None:
        if isinstance(error, _MissingKey):  # PDI describes them all by the first
            error.description = self._first_missing = self._first_missing or error.description
        super().reject(row, error)


class _MissingKey(RejectedRow):
    pass
