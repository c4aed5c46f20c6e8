"""Turns blocks of a plan into Spark expressions.

Every value is computed for every row, and computing it never throws. A failure is a second value, its message, and a
guard raises the first of those that a row really reaches. So neither Spark's optimiser nor ANSI mode can change what
fails. Branches are masks over the same rows, which therefore stay in their order.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kettle_bridge.documents.secrets import redact
from kettle_bridge.engines.spark import sql
from kettle_bridge.engines.spark.schemas import Layout
from kettle_bridge.engines.spark.segments import Block, Live
from kettle_bridge.engines.spark.sql import ALWAYS, NEVER, Sql
from kettle_bridge.engines.spark.translations import translation_for
from kettle_bridge.engines.spark.translations.registry import NoTranslationError, Scope
from kettle_bridge.plan.expressions import Call, Case, Column, Expression, Literal, columns_in, walk
from kettle_bridge.plan.operators import Compute, Explode, Filter, Operator, Union, Values
from kettle_bridge.values.types import BINARY, DATE, STRING, Foreign, ListOf

# Spark walks its plans by recursion, and its compiler gives up on very long methods.
_MOST_LAYERS = 180
_MOST_BRANCHES = 500
# To push a filter down, Spark writes out every column that it reads. This many calls in that are too many.
_LARGEST_WRITTEN_OUT = 3000
# Spark makes one Java method of neighbouring operators. Past 8,000 bytes, at about 50 a call, it is never optimised.
_CALLS_PER_METHOD = 110
_TEMPORARY = re.compile(r"\bt\d+_\b")
_NAME = re.compile(r"\b[ct]\d+_\w*")

# The conditions that a row meets on its way to an operator, with the outcome of each.
Path = frozenset[tuple[Column, bool]]


class _Outcome(NamedTuple):
    value: Sql
    error: str | None = None


class Translated(NamedTuple):
    obstacle: str  # why a block has no exact translation; empty if it has one
    calls: int  # the size of its SQL


class _Clause(NamedTuple):
    sql: str
    names: tuple[str, ...] = ()  # the columns that it adds; none for a filter


@dataclass(frozen=True)
class Query:
    """Projections and filters, one on top of another."""

    layers: tuple[tuple[_Clause, ...], ...]
    leaving: frozenset[Column]
    values: Mapping[Column, str]  # the SQL for the columns that it makes
    indexes: tuple[Column, ...]  # of the rows that it makes from one
    can_fail: bool

    def clauses(self, arriving: Sequence[str], results: Mapping[str, str]) -> list[tuple[str, list[str]]]:
        """Each `select` or `where` in turn. A select passes on only what is still read, so planning stays linear."""
        read = {name for each in results.values() for name in _NAME.findall(each)}
        plan: list[tuple[list[_Clause], set[str]]] = []
        for layer in reversed(self.layers):
            kept = [each for each in layer if len(each.names) != 1 or each.names[0] in read]
            read = read.difference(*(each.names for each in kept))
            plan.append((kept, read))
            read = read.union(*(_NAME.findall(each.sql) for each in kept))
        clauses, present = [], list(arriving)
        for kept, passed in reversed(plan):
            if kept and not kept[0].names:
                clauses.append(("where", [kept[0].sql]))
            elif kept:
                passing = [name for name in present if name in passed]
                added = [
                    f"{each.sql} AS ({', '.join(each.names)})" if each.names[1:] else f"{each.sql} AS {each.names[0]}"
                    for each in kept
                ]
                clauses.append(("select", (["*"] if passing == present else passing) + added))
                present = passing + [name for each in kept for name in each.names]
        return [*clauses, ("select", [f"{value} AS {name}" for name, value in results.items()])]


class Compiler:
    def __init__(self, layout: Layout, live: Live, guarded: bool = False) -> None:
        self.layout, self.live = layout, live
        self.guarded = guarded  # something before can fail, so no filter may be pushed down
        self.values: dict[Column, Sql] = {}
        self.known: dict[Expression, _Outcome] = {}
        self.applied: list[tuple[_Clause, ...]] = []
        self.layers: dict[int, list[_Clause]] = defaultdict(list)  # not yet applied; each reads only earlier ones
        self.depth: dict[str, int] = {}
        self.size: dict[str, int] = {}
        self.names = 0
        self.calls = 0
        self.calls_in_method = 0
        self.failures: list[str] = []
        self.indexes: list[Column] = []

    def survey(self, blocks: Sequence[Block]) -> list[Translated]:
        found = []
        for block in blocks:
            obstacle, before = "", self.calls
            try:
                self._block(block)
                if len(self.applied) + len(self.layers) > _MOST_LAYERS:
                    raise NoTranslationError("the stretch is too long for Spark's compiler")
            except NoTranslationError as error:
                obstacle = str(error)
            found.append(Translated(obstacle, self.calls - before))
        return found

    def compile(self, blocks: Sequence[Block], leaving: Iterable[Column]) -> Query:
        for block in blocks:
            self._block(block)
        self._flush()
        values = {column: str(value) for column, value in self.values.items()}
        return Query(tuple(self.applied), frozenset(leaving), values, tuple(self.indexes), self.guarded)

    def _block(self, block: Block) -> None:
        masks: dict[Operator, str] = {block.entry: "TRUE"}
        paths: dict[Operator, list[Path]] = {block.entry: [frozenset()]}
        for operator in block.operators:
            feeder = operator.inputs[0]
            masks[operator], paths[operator] = masks[feeder], paths[feeder]
            if isinstance(operator, Compute):
                self._compute(operator, masks[feeder])
            elif isinstance(operator, Filter):
                condition = self._column(operator.condition)
                passes = f"{condition} <=> TRUE" if operator.keep else f"NOT ({condition} <=> TRUE)"
                masks[operator] = self._bind(f"{masks[feeder]} AND {passes}")
                paths[operator] = [path | {(operator.condition, operator.keep)} for path in paths[feeder]]
            elif isinstance(operator, Union):
                paths[operator] = _exclusive([paths[branch] for branch in operator.branches])
                masks[operator] = self._rejoin(operator, [masks[branch] for branch in operator.branches])
            elif not isinstance(operator, Explode):
                raise NoTranslationError("a script, reader or lookup runs only there")
            elif operator is not block.exit or any(operator in other.inputs for other in block.operators):
                raise NoTranslationError("a branch makes several rows of one")
        if masks[block.exit] != "TRUE":
            self._flush()
            self._keep(f"{masks[block.exit]} OR {NEVER}" if self.guarded else masks[block.exit])
        if isinstance(block.exit, Explode) and block.exit is not block.entry:
            self._explode(block.exit)

    def _compute(self, operator: Compute, mask: str) -> None:
        if not operator.evaluated(self.live[operator]):
            return
        if self.calls_in_method > _CALLS_PER_METHOD:
            self._flush(ends_method=True)
            self.calls_in_method = 0
        value, error = self._expression(operator.expression)
        if operator.problem:
            self.values[operator.problem] = Sql(error or sql.null(STRING), STRING)
            value = Sql(self._bind(f"IF({error} IS NULL, {value}, NULL)"), value.type) if error else value
        elif error:
            self.failures.append(
                f"WHEN {mask} AND {error} IS NOT NULL THEN raise_error({self._blame(operator, error)})"
            )
            self.calls += self.failures[-1].count("(")
            self.calls_in_method += sql.generated_calls(self.failures[-1])
        self.values[operator.column] = value

    def _blame(self, operator: Compute, error: str) -> str:
        """The message in the words of the Arrow engine."""
        label = operator.column.label
        pieces = [sql.text(f"{operator.origin}: " + (f"field '{label}': " if label else "")), error]
        read = [column for column in columns_in(operator.expression) if column.label]
        for at, column in enumerate(read):
            pieces += [sql.text(f"{', ' if at else ' ('}{column.label} = "), _shown(self._column(column))]
        return f"concat({', '.join(pieces + [sql.text(')')] * bool(read))})"

    def _rejoin(self, union: Union, masks: Sequence[str]) -> str:
        for column in self.layout.in_order(self.live[union] & union.sources().keys()):
            choices = zip(masks, map(self._column, union.columns[column]), strict=True)
            merged = f"CASE {' '.join(f'WHEN {mask} THEN {value}' for mask, value in choices)} END"
            self.values[column] = Sql(self._bind(merged), column.type)
        return self._bind(" OR ".join(masks))

    def _explode(self, operator: Explode) -> None:
        over = self._column(operator.over)
        items = self._bind(str(over) if operator.element else f"IF({over} > 0, sequence(1L, {over}), NULL)")
        self._flush()
        index, element = self._fresh(), self._fresh()
        self.applied.append((_Clause(f"posexplode({items})", (index, element)),))
        self.values[operator.index] = Sql(f"CAST({index} AS BIGINT)", operator.index.type)
        if operator.element:
            self.values[operator.element] = Sql(element, operator.element.type)
        self.indexes.append(operator.index)

    def _column(self, column: Column) -> Sql:
        return self.values.get(column) or Sql(self.layout.name(column), column.type)

    def _expression(self, expression: Expression) -> _Outcome:
        if isinstance(expression, Column):
            return _Outcome(self._column(expression))
        if isinstance(expression, Literal):
            return _Outcome(Sql(sql.constant(expression.value, expression.type), expression.type, expression))
        if expression not in self.known:
            if isinstance(expression, Call):
                self.known[expression] = self._call(expression)
            elif isinstance(expression, Case):
                self.known[expression] = self._case(expression)
            else:
                raise NoTranslationError(expression.reason)
        return self.known[expression]

    def _call(self, call: Call) -> _Outcome:
        arguments = [self._expression(argument) for argument in call.arguments]
        scope = Scope(self._bind)
        value = translation_for(call)(scope, *(argument.value for argument in arguments), **call.options)
        errors = [argument.error for argument in arguments if argument.error]
        if scope.failures:
            errors.append(f"CASE {' '.join(f'WHEN {when} THEN {why}' for when, why in scope.failures)} END")
        error = self._bind(f"coalesce({', '.join(dict.fromkeys(errors))})") if errors else None
        return _Outcome(value if isinstance(value, Sql) else Sql(self._bind(value), call.type), error)

    def _case(self, case: Case) -> _Outcome:
        if len(case.branches) > _MOST_BRANCHES:
            raise NoTranslationError("a choice has too many branches for Spark's compiler")
        branches = [(self._expression(condition), self._expression(value)) for condition, value in case.branches]
        otherwise = self._expression(case.otherwise)
        if not branches:
            return otherwise
        values = " ".join(f"WHEN {condition.value} THEN {value.value}" for condition, value in branches)
        chosen = Sql(self._bind(f"CASE {values} ELSE {otherwise.value} END"), case.type)
        if not otherwise.error and not any(part.error for branch in branches for part in branch):
            return _Outcome(chosen)
        errors = []
        for condition, value in branches:
            errors += [f"WHEN {condition.error} IS NOT NULL THEN {condition.error}"] * bool(condition.error)
            errors.append(f"WHEN {condition.value} THEN {value.error or 'NULL'}")
        return _Outcome(chosen, self._bind(f"CASE {' '.join(errors)} ELSE {otherwise.error or 'NULL'} END"))

    def _fresh(self) -> str:
        self.names += 1
        return f"t{self.names}_"

    def _bind(self, expression: str) -> str:
        """A column for the expression. Spark inlines those that are read once."""
        name, read = self._fresh(), _TEMPORARY.findall(expression)
        self.depth[name] = 1 + max((self.depth.get(other, 0) for other in read), default=0)
        self.size[name] = expression.count("(") + 1 + sum(self.size.get(other, 0) for other in read)
        self.layers[self.depth[name]].append(_Clause(expression, (name,)))
        self.calls += expression.count("(") + 1
        self.calls_in_method += sql.generated_calls(expression)
        return name

    def _flush(self, ends_method: bool = False) -> None:
        """Apply the waiting columns, and behind them the guard."""
        guard = None
        if ends_method or self.failures or max(self.size.values(), default=0) > _LARGEST_WRITTEN_OUT:
            guard = self._fresh()
            check = f"CASE {' '.join(self.failures)} ELSE {ALWAYS} END" if self.failures else ALWAYS
            self.layers[max(self.layers, default=0) + 1].append(_Clause(check, (guard,)))
        self.applied += [tuple(self.layers[depth]) for depth in sorted(self.layers)]
        self.layers.clear()
        self.depth.clear()
        if guard:
            self._keep(sql.interpreted(guard) if ends_method else guard)
            self.guarded |= bool(self.failures)
            self.failures.clear()
            self.size.clear()

    def _keep(self, condition: str) -> None:
        self.applied.append((_Clause(condition),))


def _exclusive(branches: Sequence[list[Path]]) -> list[Path]:
    """The paths of all branches, provided that no row can take two."""
    paths: list[Path] = []
    for branch in branches:
        opposites = [{(condition, not outcome) for condition, outcome in path} for path in branch]
        if any(earlier.isdisjoint(opposite) for earlier in paths for opposite in opposites):
            raise NoTranslationError("a row can take several branches that rejoin")
        paths += branch
    # What all share is enough to tell them from later branches, and keeps this list short.
    return [frozenset.intersection(*paths)]


def _shown(value: Sql) -> str:
    if isinstance(value.type, (ListOf, Foreign)) or value.type is BINARY:
        return "'...'"
    quote = sql.text("'")
    if value.type is STRING:
        shown = f"concat({quote}, substring({value}, 1, 80), {quote})"
    else:
        shown = f"CAST({f'timestamp_millis({value})' if value.type is DATE else value} AS STRING)"
    return f"coalesce({shown}, 'null')"


def mentions_secret(operators: Iterable[Operator], secrets: Sequence[str]) -> bool:
    constants: list[object] = []
    for operator in operators if secrets else ():
        if isinstance(operator, Values):
            constants += [cell for row in operator.rows for cell in row]
        elif isinstance(operator, Compute):
            for part in walk(operator.expression):
                constants += [part.value] if isinstance(part, Literal) else []
                constants += part.options.values() if isinstance(part, Call) else []
    return any(redact(str(each), secrets) != str(each) for each in constants)
