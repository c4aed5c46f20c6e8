"""The operators of a plan.

Each gives a sequence of rows, and their order is part of its meaning. An operator only adds columns: those of its
input stay visible, and back ends drop what nothing reads (`liveness`).

Keys are plain: they are columns of any type but BigNumber and Binary, compared by value (text by code point, Numbers
with -0.0 below 0.0 and NaN above all), and null equals null and sorts first. A step gets Kettle's own comparison by
computing a key with that order.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kettle_bridge.errors import Origin
from kettle_bridge.plan.expressions import Call, Column, Expression, can_fail, columns_in, is_deterministic
from kettle_bridge.plan.programs import Program, Reader
from kettle_bridge.plan.resources import Resource
from kettle_bridge.values.types import INTEGER


@dataclass(frozen=True, eq=False, repr=False)
class Operator:
    origin: Origin
    # A number that rises from each row to the next. It exists only where a Union reads it.
    position: Column = field(init=False, default_factory=lambda: Column(INTEGER, "position"))

    @property
    def inputs(self) -> tuple["Operator", ...]:
        return ()

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        """The columns that this operator adds, each with those that its value is made from."""
        return {}

    def controls(self) -> Sequence[Column]:
        """The columns that decide which rows come out, and in what order."""
        return ()

    def evaluated(self, live: frozenset[Column]) -> set[Column]:
        """The added columns that must be made, given the `live` ones that are read afterwards."""
        return self.sources().keys() & live

    def reads(self, live: frozenset[Column]) -> list[set[Column]]:
        """The columns needed from each input."""
        added = self.sources()
        needed = {source for column in self.evaluated(live) for source in added[column]}
        return [needed.union(self.controls(), live - added.keys() - {self.position}) for _ in self.inputs]


@dataclass(frozen=True, eq=False, repr=False)
class Unary(Operator):
    input: Operator

    @property
    def inputs(self) -> tuple[Operator, ...]:
        return (self.input,)


@dataclass(frozen=True, eq=False, repr=False)
class Source(Operator):
    """The host's rows for the input step `name`."""

    name: str
    columns: tuple[Column, ...]

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return dict.fromkeys(self.columns, ())


@dataclass(frozen=True, eq=False, repr=False)
class Values(Operator):
    """Constant rows, `repeat` times over."""

    columns: tuple[Column, ...]
    rows: tuple[tuple[Any, ...], ...]
    repeat: int = 1

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return dict.fromkeys(self.columns, ())


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Operator):
    """The rows that a reader gets from files or a database."""

    reader: Reader
    columns: tuple[Column, ...]
    resources: tuple[Resource, ...] = ()

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return dict.fromkeys(self.columns, ())


@dataclass(frozen=True, eq=False, repr=False)
class Compute(Unary):
    """Adds a column. A row that fails stops the run, or, given `problem`, gets null and its message there."""

    column: Column
    expression: Expression
    problem: Column | None = None
    stored: Column | None = None  # the text of a lazy field, whose value is made, and can fail, only if it is read

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return dict.fromkeys(filter(None, (self.column, self.problem)), columns_in(self.expression))

    def evaluated(self, live: frozenset[Column]) -> set[Column]:
        stops = self.problem is None and self.stored is None and can_fail(self.expression)
        return {self.column} if stops or not is_deterministic(self.expression) else super().evaluated(live)


@dataclass(frozen=True, eq=False, repr=False)
class Filter(Unary):
    """The rows where `condition` is true or, if `keep` is false, all the others."""

    condition: Column
    keep: bool = True

    def controls(self) -> Sequence[Column]:
        return (self.condition,)


@dataclass(frozen=True, eq=False, repr=False)
class Explode(Unary):
    """A row for each element of a list, or, if `over` is an Integer, that many rows. Null gives none."""

    over: Column
    index: Column  # from 0
    element: Column | None = None

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return dict.fromkeys(filter(None, (self.index, self.element)), (self.over,))

    def controls(self) -> Sequence[Column]:
        return (self.over,)


@dataclass(frozen=True, eq=False, repr=False)
class Union(Operator):
    """The rows of each branch in turn. `columns` gives, for each column that goes on, its source in each branch.

    Where all branches come row by row from one operator, `fork`, rows keep the order that they had there instead,
    and the branch only breaks ties. A column that all branches share is its own source.
    """

    branches: tuple[Operator, ...]
    columns: Mapping[Column, tuple[Column, ...]]
    fork: Operator | None = None

    @property
    def inputs(self) -> tuple[Operator, ...]:
        return self.branches

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return {column: origins for column, origins in self.columns.items() if column not in origins}

    def controls(self) -> Sequence[Column]:
        return (self.fork.position,) if self.fork else ()

    def source_of(self, column: Column, branch: int) -> Column:
        return self.columns[column][branch] if column in self.columns else column

    def reads(self, live: frozenset[Column]) -> list[set[Column]]:
        carried = (live - {self.position}).union(self.controls())
        return [{self.source_of(column, branch) for column in carried} for branch in range(len(self.branches))]


@dataclass(frozen=True, eq=False, repr=False)
class Wait(Unary):
    """The same rows, held back until the input and all of `after` have ended, and so have done their writing."""

    after: tuple[Operator, ...] = ()

    @property
    def inputs(self) -> tuple[Operator, ...]:
        return (self.input, *self.after)

    def reads(self, live: frozenset[Column]) -> list[set[Column]]:
        return [set(live - {self.position}), *(set() for _ in self.after)]


@dataclass(frozen=True)
class SortKey:
    column: Column
    descending: bool = False  # the exact reverse, so nulls come last


@dataclass(frozen=True, eq=False, repr=False)
class Sort(Unary):
    """A stable sort."""

    keys: tuple[SortKey, ...]

    def controls(self) -> Sequence[Column]:
        return [key.column for key in self.keys]


@dataclass(frozen=True, eq=False, repr=False)
class SortedMerge(Union):
    """Takes the next row from the branch where it has the smallest keys. `values.merging` says how ties go."""

    keys: tuple[SortKey, ...] = ()

    def controls(self) -> Sequence[Column]:
        return [key.column for key in self.keys]


@dataclass(frozen=True, eq=False, repr=False)
class Grouped(Unary):
    """Rows with equal keys form a group; if `adjacent`, only while they follow each other.

    Each measure calls a function of `functions.aggregates` or `functions.windows` on columns. Its exact form takes
    one list per argument, with the group's values in order, and `rows`, the size of the group.
    """

    keys: tuple[Column, ...]
    adjacent: bool
    measures: Mapping[Column, Call]

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return {column: columns_in(call) for column, call in self.measures.items()}

    def controls(self) -> Sequence[Column]:
        return self.keys

    def evaluated(self, live: frozenset[Column]) -> set[Column]:
        return {column for column, call in self.measures.items() if column in live or call.function.can_fail}


@dataclass(frozen=True, eq=False, repr=False)
class Aggregate(Grouped):
    """The first row of each group, in the order of those rows, with the group's measures."""

    row_if_empty: bool = False  # no rows at all give one group without rows, whose other columns are null
    last_row: bool = False  # the values of the group's last row instead, in the same order of groups


@dataclass(frozen=True, eq=False, repr=False)
class Window(Grouped):
    """Every row, in order, with its measures. An aggregate function gives its one value to each row of the group."""


@dataclass(frozen=True, eq=False, repr=False)
class Join(Operator):
    """Each left row, in order, with the right rows of equal keys, in order. No keys match every row.

    The left columns stay; `right_columns` gives new ones their source, since both sides may have the same ancestor.
    """

    left: Operator
    right: Operator
    left_keys: tuple[Column, ...]
    right_keys: tuple[Column, ...]
    right_columns: Mapping[Column, Column]
    keep_left: bool = False  # also rows without a match, with nulls for the other side

    @property
    def inputs(self) -> tuple[Operator, ...]:
        return (self.left, self.right)

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return {column: (source,) for column, source in self.right_columns.items()}

    def controls(self) -> Sequence[Column]:
        return (*self.left_keys, *self.right_keys)

    def reads(self, live: frozenset[Column]) -> list[set[Column]]:
        left = live - self.right_columns.keys() - {self.position}
        right = [source for column, source in self.right_columns.items() if column in live]
        return [{*left, *self.left_keys}, {*right, *self.right_keys}]


@dataclass(frozen=True, eq=False, repr=False)
class MergeJoin(Join):
    """Walks both sides at once: the next row with the smaller keys goes unmatched, and equal keys match.

    A match takes from each side the run of rows that agree on that side's `runs` columns, and gives each left row
    with each right one. Without `runs`, it takes one row from each side. Where both sides are sorted by their keys and
    the runs are those keys, this is an ordinary join in the order of the keys, then left rows, then right rows.
    """

    keep_right: bool = False  # also right rows without a match, with nulls for the left columns
    descending: tuple[bool, ...] = ()  # for each key
    runs: tuple[tuple[Column, ...], tuple[Column, ...]] | None = None

    def controls(self) -> Sequence[Column]:
        return (*super().controls(), *(column for side in self.runs or () for column in side))

    def reads(self, live: frozenset[Column]) -> list[set[Column]]:
        return [needed.union(runs) for needed, runs in zip(super().reads(live), self.runs or ((), ()), strict=True)]


@dataclass(frozen=True, eq=False, repr=False)
class External(Unary):
    """The rows, in order, with the results of a program. `results` names the arguments that each depends on.

    Several inputs or outputs share the one stream, with a column that tells them apart.
    """

    program: Program
    arguments: tuple[Column, ...]
    results: Mapping[Column, tuple[Column, ...]]
    keeps_rows: bool = True  # if not, a row may come out any number of times
    deciding: tuple[Column, ...] | None = None  # the arguments that decide that number; None if any may
    rows_at_end: bool = False  # more rows may follow the last; all their columns but the results are null
    resources: tuple[Resource, ...] = ()

    def sources(self) -> Mapping[Column, Sequence[Column]]:
        return self.results

    def controls(self) -> Sequence[Column]:
        return self.arguments if self.deciding is None else self.deciding

    def reads(self, live: frozenset[Column]) -> list[set[Column]]:
        return [needed.union(self.arguments) for needed in super().reads(live)]


@dataclass(frozen=True, eq=False, repr=False)
class Lookup(External):
    """Reads a resource for its rows, and changes nothing, so it may run again or on several workers."""


@dataclass(frozen=True, eq=False, repr=False)
class Write(External):
    """Changes something outside the run. It must get all its rows in one process, in order, exactly once."""
