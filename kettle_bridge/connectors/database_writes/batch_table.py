"""A table on which one statement can stand for many of PDI's, and the conditions under which it does."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kettle_bridge.connectors.database_writes.statements import NULL_SAFE, Assigned, Match, Statement
from kettle_bridge.connectors.database_writes.values import Values
from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.values.fields import FieldHolder

# Below this, a statement for each row is as quick.
FEW_ROWS = 8


@dataclass(frozen=True)
class TableColumn:
    type: str  # without its size
    full_type: str
    collation: str = ""
    counts: bool = False  # a sequence or counter gives its default
    computed: bool = False  # the database sets it, whatever the statement says


class BatchTable:
    """Only for a table where rows do not see each other: it has no triggers or rules, and no foreign key to itself."""

    def __init__(self, database: Database, name: str) -> None:
        self.database, self.name = database, name
        self.columns: dict[str, TableColumn] = {}
        self.unique: list[tuple[set[str], set[str]]] = []  # each index's plain columns, and all that it may depend on
        self.is_plain = False
        self.has_foreign_keys = False

    def folded(self, column: str) -> str:
        """The name as the catalog has it."""
        raise NotImplementedError

    def insert(self, assigned: Assigned, returns_keys: bool) -> list[int | None] | None:
        """In order. Gives the generated keys if they are asked for; None if nothing was done, as it could differ."""
        raise NotImplementedError

    def first_equal_rows(self, keys: Assigned) -> np.ndarray | None:
        """As `groups`, by the database's own equality, with null equal to null."""
        raise NotImplementedError

    def compares_by_value(self, column: str, values: Values) -> bool:
        """Whether the column holds these values unchanged, and equals only the very same one."""
        raise NotImplementedError

    def select(
        self, columns: Sequence[str], matches: Sequence[Match], length: int, fields: Sequence[FieldHolder] | None
    ) -> list[Values]:
        """The row's index, then the columns, for each match of each row."""
        raise NotImplementedError

    def change(self, assigned: Assigned, matches: Sequence[Match], length: int) -> None:
        """An UPDATE or, with nothing assigned, a DELETE."""
        raise NotImplementedError

    def stored(self, assigned: Assigned, fields: Sequence[FieldHolder]) -> list[Values]:
        """The values as they would be read back from those columns."""
        raise NotImplementedError

    def compared_instants(self, column: str, values: Values) -> pa.Array | None:
        """The microseconds that a comparison with the column takes each date for; None if it holds no dates."""
        raise NotImplementedError

    def column(self, name: str) -> TableColumn:
        return self.columns[self.folded(name)]

    def has(self, columns: Collection[str]) -> bool:
        return all(self.folded(name) in self.columns for name in columns)

    @property
    def counts_rows(self) -> bool:
        """Whether an insert can use up numbers, which no rollback gives back."""
        return any(column.counts for column in self.columns.values())

    def keeps_keys_apart(self, matches: Sequence[Match], inserted: Assigned | None, updated: Assigned) -> bool:
        """Whether what a row writes can be found only by rows with an equal key. `inserted` is None if none is."""
        names = [*(match.column for match in matches), *(name for name, _ in (*(inserted or ()), *updated))]
        if not self.has(names) or any(match.operands and not match.is_equality for match in matches):
            return False
        keys = [match for match in matches if match.is_equality]
        for key in keys:
            name, (values,) = self.folded(key.column), key.operands
            new = [each for column, each in inserted or () if self.folded(column) == name]
            changed = [each for column, each in updated if self.folded(column) == name]
            if self.columns[name].computed or (inserted is not None and not new):
                return False
            if not all(each is values or each.bound == values.bound for each in (*new, *changed)):
                return False
        return bool(keys)

    def order_sensitive(self, matches: Sequence[Match]) -> set[str]:
        """Columns in which a change can make or end a conflict between rows of different keys."""
        keys = {self.folded(match.column) for match in matches if match.is_equality}
        found = {name for plain, every in self.unique if not keys <= plain for name in every}
        return set(self.columns) if any(self.columns[name].computed for name in found) else found

    def groups(self, matches: Sequence[Match]) -> np.ndarray | None:
        """For each row, the first row with an equal key. None if a column would change a key, as by rounding it."""
        keys = [(match.column, match.operands[0]) for match in matches if match.is_equality]
        if all(self.compares_by_value(*key) for key in keys):
            firsts: np.ndarray | None = _first_identical_rows([values.bound.values for _, values in keys])
        else:
            firsts = self.first_equal_rows(keys)
        if firsts is None:
            return None
        for match in matches:
            if match.condition == "=":  # null equals nothing
                firsts = np.where(match.operands[0].is_null(), np.arange(len(firsts)), firsts)
        return firsts

    def find(
        self,
        columns: Sequence[str],
        matches: Sequence[Match],
        rows: np.ndarray,
        fields: Sequence[FieldHolder] | None = None,
    ) -> tuple[np.ndarray, list[Values]]:
        """Every table row that one of the rows matches: the index of that row, and the columns."""
        parents, results = [], []
        for part, plain in _without_null_tests(matches, rows):
            numbers, *found = self.select(columns, plain, len(part), fields)
            parents.append(part[numbers.array.to_numpy()])
            results.append(found)
        return np.concatenate(parents), [
            Values(self.database, parts[0].holder, pa.concat_arrays([part.array for part in parts]))
            for parts in zip(*results, strict=True)
        ]

    def run(self, statement: Statement, rows: np.ndarray, returns_keys: bool = False) -> list[int | None]:
        """The statement for each of the rows. Unless it is an INSERT, no two of them may have equal keys."""
        if len(rows) >= FEW_ROWS and self.has([column for column, _ in statement.assigned]):
            if statement.verb != "INSERT":
                for part, matches in _without_null_tests(statement.matches, rows):
                    self.change([(name, values.take(part)) for name, values in statement.assigned], matches, len(part))
                return []
            keys = self.insert([(name, values.take(rows)) for name, values in statement.assigned], returns_keys)
            if keys is not None:
                return keys
        if returns_keys:
            return list(map(statement.run_for_key, rows.tolist()))
        statement.run_each(rows)
        return []

    def join_condition(self, matches: Sequence[Match]) -> str:
        """Between the table `t` and the rows `s`, whose columns `c0`, `c1` and so on begin with the operands."""
        quote, numbers = self.database.connection.quote, iter(range(len(matches)))
        return " AND ".join(
            f"t.{quote(match.column)} {match.condition}" + (f" s.c{next(numbers)}" if match.operands else "")
            for match in matches
        )


def operands_of(matches: Sequence[Match]) -> list[tuple[str, Values]]:
    return [(match.column, values) for match in matches for values in match.operands]


def occurrences(groups: np.ndarray) -> np.ndarray:
    """For each row, how many earlier rows are in its group."""
    if np.bincount(groups).max() == 1:
        return np.zeros_like(groups)
    order = np.argsort(groups, kind="stable")
    counts = np.empty_like(groups)
    counts[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return counts


def partition(labels: np.ndarray) -> list[np.ndarray]:
    """The indexes of each label's rows, in order, from the lowest label to the highest."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _first_identical_rows(columns: Sequence[pa.Array]) -> np.ndarray:
    length = len(columns[0])
    codes = np.zeros(length, np.int64)
    for column in columns:
        own = pc.dictionary_encode(column, null_encoding="encode").indices.to_numpy()
        codes = pc.dictionary_encode(pa.array(codes * length + own)).indices.to_numpy().astype(np.int64)
    # Codes are given in order of appearance.
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]


def _without_null_tests(matches: Sequence[Match], rows: np.ndarray) -> Iterator[tuple[np.ndarray, list[Match]]]:
    """Splits the rows by which of their null-safe keys are null, since no database joins quickly on an OR."""
    nulls = {at: match.operands[0].is_null()[rows] for at, match in enumerate(matches) if match.condition == NULL_SAFE}
    patterns = _first_identical_rows([pa.array(each) for each in (np.zeros(len(rows), bool), *nulls.values())])
    for part in partition(patterns):
        plain = [match.take(rows[part]) for match in matches]
        for at, is_null in nulls.items():
            column, operands = plain[at].column, plain[at].operands
            plain[at] = Match(column, "IS NULL", ()) if is_null[part[0]] else Match(column, "=", operands)
        yield rows[part], plain
