"""Traces each column of a plan back to the step's incoming columns, and names the operations between."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from kettle_bridge.connectors.files.reading import FileRows
from kettle_bridge.connectors.files.xml_format import XmlFormat
from kettle_bridge.lineage.graph import KINDS
from kettle_bridge.lineage.traversal import depth_first
from kettle_bridge.plan.expressions import Call, Case, Column, Expression, Literal, Unavailable, parts
from kettle_bridge.plan.operators import (
    Aggregate,
    Compute,
    Explode,
    External,
    Grouped,
    Join,
    Lookup,
    Operator,
    Scan,
    Sort,
    Window,
    Write,
)
from kettle_bridge.plan.plan import upstream_of

_MOST_OPERATIONS = 6
_LONGEST_DETAIL = 40
# Functions that only get a value ready for another, and would crowd out what a reader looks for.
_PLUMBING = frozenset(
    "empty_to_null blank_to_null text_key caseless_key bignumber_key scaled_key binary_key make_list element".split()
)
# These say something only as the last thing that happens to a value.
_GUARDS = ("choose", "coalesce", "is_null", "is_not_null")
_CONVERSIONS = ("parse_", "format_", "cast", "convert_value", "java_string")
_CONTROLS = ((Join, "join"), (Sort, "sort"), (Window, "window"), (Aggregate, "group_by"))


@dataclass(frozen=True)
class ValuePath:
    """How one arriving column gets into a value."""

    operations: tuple[str, ...] = ()
    kind: str = "identity"

    @property
    def operation(self) -> str | None:
        return " -> ".join(self.operations) or (None if self.kind == "identity" else "convert")

    @property
    def conversions(self) -> int:
        """How many changes of type serve another operation. One that stands alone is what the user asked for."""
        return sum(each.startswith(_CONVERSIONS) for each in self.operations) if len(self.operations) > 1 else 0

    def without_first_conversion(self) -> "ValuePath":
        is_converted = self.conversions and self.operations[0].startswith(_CONVERSIONS)
        return ValuePath(self.operations[1:], self.kind) if is_converted else self

    def then(self, operation: str | None, kind: str) -> "ValuePath":
        operations = self.operations
        if operation and operation not in operations[-1:] and self.kind != "conditional":
            operations = (*(each for each in operations if each not in _GUARDS), operation)
            if len(operations) > _MOST_OPERATIONS:
                operations = (*operations[: _MOST_OPERATIONS - 2], "...", operation)
        return ValuePath(operations, max(self.kind, kind, key=KINDS.index))


@dataclass(frozen=True)
class Derivation:
    sources: Mapping[Column, ValuePath] = field(default_factory=dict)
    operation: str | None = "constant"  # for a value with no sources
    gap: str | None = None  # why the plan does not say how some part of the value is made


@dataclass(frozen=True)
class Fetched:
    operator: Operator
    position: int  # among its results
    arguments: tuple[Column, ...]


class Derivations:
    """A column's sources are those that arrive, and those that are `fetched` from a table, file or service."""

    def __init__(self, ends: Iterable[Operator], arriving: Collection[Column], title: str) -> None:
        self._operators = upstream_of(ends)
        self.program = "script" if "script" in title.lower() else title.lower()  # the operation of an `External`
        self.accesses = [each for each in self._operators if isinstance(each, (Scan, Lookup, Write)) and each.resources]
        self.fetched = {
            column: Fetched(operator, at, getattr(operator, "arguments", ()))
            for operator in self.accesses
            for at, column in enumerate(operator.sources())
        }
        self.expressions = {each.column: each.expression for each in self._operators if isinstance(each, Compute)}
        starts = (*arriving, *self.fetched)
        self._known: dict[Expression, Derivation] = {column: Derivation({column: ValuePath()}) for column in starts}
        for operator in self._operators:
            for column, sources in operator.sources().items():
                if column not in self._known:
                    self._known[column] = self._added(operator, column, [self.of(source) for source in sources])

    def of(self, expression: Expression) -> Derivation:
        if expression not in self._known:
            for part in depth_first([expression], lambda each: () if each in self._known else parts(each)):
                if part not in self._known:
                    self._known[part] = self._computed(part)
        return self._known[expression]

    def used(self) -> Iterator[tuple[str, Column]]:
        """The columns that are read, each with what for."""
        for operator in self._operators:
            kind = next((kind for of_type, kind in _CONTROLS if isinstance(operator, of_type)), "filter")
            if operator not in self.accesses:
                yield from ((kind, column) for column in operator.controls())
            if isinstance(operator, Compute):
                yield "value", operator.column
            elif isinstance(operator, External):
                yield from (("value", column) for column in operator.arguments)

    def joined(self) -> Iterator[tuple[Column, Column]]:
        for operator in self._operators:
            if isinstance(operator, Join):
                yield from zip(operator.left_keys, operator.right_keys, strict=True)

    def _added(self, operator: Operator, column: Column, sources: list[Derivation]) -> Derivation:
        if isinstance(operator, Compute):
            made = self.of(operator.expression)
            return made if column is operator.column else _through([made], "error", "conditional")
        if isinstance(operator, Grouped):
            call = operator.measures[column]
            return _through(sources, _wording(call), "aggregation")
        if isinstance(operator, External):
            return _through(sources, _extraction(operator, column) or self.program, "transformation")
        if isinstance(operator, Explode) and column is operator.index:
            return Derivation({}, "row_number")
        return _either(sources)

    def _computed(self, expression: Expression) -> Derivation:
        if isinstance(expression, Call):
            arguments = [self._known[argument] for argument in expression.arguments]
            if expression.function.name == "make_list":  # its elements become rows, and stay what they are
                return _either(arguments)
            return _through(arguments, _wording(expression), "transformation")
        if isinstance(expression, Case):
            results = [self._known[part] for part in (*(then for _, then in expression.branches), expression.otherwise)]
            conditions = [self._known[condition] for condition, _ in expression.branches]
            value, chooser = _either(results), ValuePath(("choose",), "conditional")
            paths = {source: chooser for condition in conditions for source in condition.sources}
            paths.update((source, path if path.operations else _CHOSEN) for source, path in value.sources.items())
            return Derivation(paths, value.operation, value.gap)
        if isinstance(expression, Unavailable):
            return Derivation({}, "made by PDI", expression.reason)
        return Derivation()


_CHOSEN = ValuePath(("choose",), "transformation")


def _either(derivations: list[Derivation]) -> Derivation:
    """Where a column gets in by several ways, the one that says most about its value stands for them."""
    paths: dict[Column, ValuePath] = {}
    for derivation in derivations:
        for source, path in derivation.sources.items():
            paths[source] = max(paths.get(source, path), path, key=_telling)
    made = [each.operation for each in derivations if each.operation != "constant"]
    return Derivation(
        paths, made[0] if made else "constant", next((each.gap for each in derivations if each.gap), None)
    )


def _telling(path: ValuePath) -> tuple[bool, int]:
    return path.kind != "conditional", len(path.operations)


def _through(derivations: list[Derivation], operation: str | None, kind: str) -> Derivation:
    merged = _either(derivations)
    paths = {source: path.then(operation, kind) for source, path in merged.sources.items()}
    return Derivation(paths, merged.operation if derivations else operation, merged.gap)


def _wording(call: Call) -> str | None:
    """Such as `substring[0, 1]`."""
    if call.function.name in _PLUMBING:
        return None
    constants = dict.fromkeys(argument.value for argument in call.arguments if isinstance(argument, Literal))
    options = [name if value is True else value for name, value in call.options.items() if "zone" not in name]
    details = [text for value in (*constants, *options) if (text := _detail(value))]
    return call.function.name + (f"[{', '.join(details[:4])}]" if details else "")


def _extraction(operator: External, column: Column) -> str | None:
    """For a value that is taken from the XML in a field."""
    format = operator.program.format if isinstance(operator.program, FileRows) else None
    paths = dict(zip(operator.results, format.fields, strict=False)) if isinstance(format, XmlFormat) else {}
    return f"extract[{paths[column].path}]" if column in paths else None


def _detail(value: Any) -> str | None:
    value = getattr(value, "mask", None) or getattr(value, "pattern", value)
    if isinstance(value, Enum):
        return str(value.value)
    if isinstance(value, bool) or not isinstance(value, (str, int, float)) or value == "none":
        return None
    text = str(value)
    # Half of a password could not be recognised and blanked later, so a long text is left out whole.
    if len(text) > _LONGEST_DETAIL:
        return "..."
    return text if text.strip(" ,") == text and text.isprintable() else f"'{text}'"
