"""Kettle's view of an operator's rows, with the few verbs that steps are written in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from kettle_bridge.errors import Origin, UnknownFieldError, quoted
from kettle_bridge.plan.expressions import Call, Column, Expression, Literal, can_fail
from kettle_bridge.plan.operators import (
    Compute,
    Explode,
    External,
    Filter,
    Operator,
    Scan,
    Source,
    Unary,
    Union,
    Values,
    Window,
)
from kettle_bridge.plan.programs import Program, Reader
from kettle_bridge.plan.resources import Resource
from kettle_bridge.values.fields import FieldHolder, RowMeta, unused_name
from kettle_bridge.values.types import INTEGER, STRING, DataType, Foreign, KettleType, ListOf


@dataclass(frozen=True)
class Field:
    """A value together with the metadata that says how Kettle converts and compares it."""

    holder: FieldHolder
    value: Expression

    @property
    def name(self) -> str:
        return self.holder.name

    @property
    def type(self) -> KettleType | Foreign:
        return self.holder.type

    @property
    def column(self) -> Column:
        """The value of a stream's field, which is always a column."""
        assert isinstance(self.value, Column)
        return self.value

    def changed(self, **changes: Any) -> "Field":
        """The same value with other metadata."""
        return Field(self.holder.changed(**changes), self.value)


@dataclass(frozen=True)
class Problem:
    """Where a caught failure's message is, and the field to blame for it."""

    message: Column
    field: str | None


@dataclass(frozen=True)
class Stream:
    """Immutable: each verb returns a new stream. Earlier columns stay valid in it."""

    operator: Operator
    fields: tuple[Field, ...]
    origin: Origin  # the step that is adding operators
    problems: tuple[Problem, ...] | None = None  # None: a failing row stops the run

    @classmethod
    def from_host(cls, origin: Origin, name: str, meta: RowMeta) -> "Stream":
        fields = tuple(Field(holder, Column(holder.type, holder.name)) for holder in meta)
        return cls(Source(origin, name, tuple(field.column for field in fields)), fields, origin)

    @classmethod
    def scan(
        cls, origin: Origin, reader: Reader, holders: Iterable[FieldHolder], resources: Iterable[Resource] = ()
    ) -> "Stream":
        fields = tuple(Field(holder, Column(holder.type, holder.name)) for holder in holders)
        return cls(Scan(origin, reader, tuple(field.column for field in fields), tuple(resources)), fields, origin)

    @property
    def meta(self) -> RowMeta:
        return RowMeta(field.holder for field in self.fields)

    @property
    def names(self) -> list[str]:
        return [field.holder.name for field in self.fields]

    @property
    def never_has_rows(self) -> bool:
        """Whether it hangs from a step that nothing feeds, as behind a disabled hop."""
        operator = self.operator
        while isinstance(operator, Unary) and not _makes_rows_from_none(operator):
            operator = operator.input
        return isinstance(operator, Values) and not operator.columns and not operator.rows

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Of the first field with each name, in lower case."""
        return {field.name.lower(): at for at, field in reversed(list(enumerate(self.fields)))}

    def has(self, name: str | None) -> bool:
        return (name or "").lower() in self._positions

    def position(self, name: str | None) -> int:
        found = self._positions.get((name or "").lower())
        if found is None:
            message = f"there is no field '{name or ''}'; the rows have {quoted(self.names)}. Correct the name."
            raise UnknownFieldError(f"{self.origin}: {message}", self.origin.step, name or "")
        return found

    def __getitem__(self, name: str | None) -> Field:
        """A field whose value the step reads."""
        field = self.fields[self.position(name)]
        if isinstance(field.type, Foreign):
            raise self.origin.error(
                f"field '{field.name}' is a {field.type}, for which Kettle has no type. "
                "Turn it into text or plain columns in the host first."
            )
        return field

    def on(self, operator: Operator) -> "Stream":
        """The same fields, after a further operator."""
        return replace(self, operator=operator)

    def select(self, fields: Iterable[Field]) -> "Stream":
        """Exactly these fields, under exactly these names. Their values must be columns."""
        return replace(self, fields=tuple(fields))

    def compute(self, value: Expression, label: str = "", blame: str | None = None) -> tuple["Stream", Column]:
        """Evaluate once per row, without making a field. It can fail even if nothing reads the column.

        Messages name the field `label`. An error hop gets `blame` as the field in error.
        """
        if isinstance(value, Column):
            return self, value
        column = Column(value.type, label)
        if self.problems is None or not can_fail(value):
            return self.on(Compute(self.origin, self.operator, column, value)), column
        problem = Problem(Column(STRING, "problem"), blame)
        operator = Compute(self.origin, self.operator, column, value, problem.message)
        return replace(self, operator=operator, problems=(*self.problems, problem)), column

    def append(self, holder: FieldHolder, value: Expression, blame: str | None = None) -> "Stream":
        """Add a field at the end. As in Kettle, a name that is taken gets `_1`."""
        return self.put(len(self.fields), holder, value, blame)

    def put(self, position: int, holder: FieldHolder, value: Expression, blame: str | None = None) -> "Stream":
        """Replace the field at `position`."""
        assert holder.type == value.type, f"field {holder.name} is a {holder.type}, its value a {value.type}"
        before, after = self.fields[:position], self.fields[position + 1 :]
        name = unused_name(holder.name, (field.name for field in before + after))
        stream, column = self.compute(value, name, blame)
        named = holder if name == holder.name else holder.changed(name=name)
        return stream.select((*before, Field(named, column), *after))

    def remove(self, position: int) -> "Stream":
        return self.select(self.fields[:position] + self.fields[position + 1 :])

    def split(self, condition: Expression) -> tuple["Stream", "Stream"]:
        """The rows where the condition is true, and all the others."""
        stream, column = self.compute(condition)
        return (
            stream.on(Filter(self.origin, stream.operator, column, True)),
            stream.on(Filter(self.origin, stream.operator, column, False)),
        )

    def where(self, condition: Expression) -> "Stream":
        return self.split(condition)[0]

    def explode(self, values: Expression) -> tuple["Stream", Column, Column]:
        """A row for each element of a list. Also gives the element, and its index from 0."""
        assert isinstance(values.type, ListOf)
        stream, over = self.compute(values)
        element, index = Column(values.type.element, "element"), Column(INTEGER, "index")
        return stream.on(Explode(self.origin, stream.operator, over, index, element)), element, index

    def repeat(self, times: Expression | int) -> tuple["Stream", Column]:
        """Each row several times. Also gives the number of the copy, from 0."""
        stream, over = self.compute(Literal(times, INTEGER) if isinstance(times, int) else times)
        index = Column(INTEGER, "index")
        return stream.on(Explode(self.origin, stream.operator, over, index)), index

    def window(self, measure: Call, keys: Sequence[Column] = (), adjacent: bool = True) -> tuple["Stream", Column]:
        column = Column(measure.type, measure.function.name)
        return self.on(Window(self.origin, self.operator, tuple(keys), adjacent, {column: measure})), column

    def external(
        self,
        kind: type[External],
        program: Program,
        arguments: Sequence[Expression],
        results: Sequence[DataType],
        **options: Any,
    ) -> tuple["Stream", list[Column]]:
        """Pass the rows through a program, and give its result columns. `options` are those of `External`."""
        stream, given = self, []
        for argument in arguments:
            stream, column = stream.compute(argument)
            given.append(column)
        made = {Column(result): tuple(given) for result in results}
        return stream.on(kind(self.origin, stream.operator, program, tuple(given), made, **options)), list(made)


def _makes_rows_from_none(operator: Operator) -> bool:
    return getattr(operator, "row_if_empty", False) or getattr(operator, "rows_at_end", False)


def union(streams: Sequence[Stream], origin: Origin, in_turn: bool = False) -> Stream:
    """Merge streams of the same types, under the first one's metadata. `in_turn`: all of one before the next."""
    if len(streams) == 1:
        return Stream(streams[0].operator, streams[0].fields, origin)
    columns: dict[Column, tuple[Column, ...]] = {}
    fields = []
    for twins in zip(*(stream.fields for stream in streams), strict=True):
        sources = tuple(field.column for field in twins)
        column = sources[0] if len(set(sources)) == 1 else Column(twins[0].type, twins[0].name)
        columns[column] = sources
        was_timestamp = any(field.holder.was_timestamp for field in twins)
        fields.append(Field(twins[0].holder.changed(was_timestamp=True) if was_timestamp else twins[0].holder, column))
    branches = tuple(stream.operator for stream in streams)
    return Stream(Union(origin, branches, columns, None if in_turn else _fork_of(branches)), tuple(fields), origin)


def row_parent(operator: Operator) -> Operator | None:
    """The operator whose rows this one handles one at a time, if there is one."""
    if isinstance(operator, Union):
        return operator.fork
    if isinstance(operator, (Compute, Filter, Explode, External)) and not _makes_rows_from_none(operator):
        return operator.input
    return None


def _fork_of(branches: Sequence[Operator]) -> Operator | None:
    def ancestry(operator: Operator | None) -> list[Operator]:
        line = []
        while operator is not None:
            line.append(operator)
            operator = row_parent(operator)
        return line

    shared = set.intersection(*(set(ancestry(branch)) for branch in branches[1:]))
    return next((operator for operator in ancestry(branches[0]) if operator in shared), None)
