"""Walks a script's statements, and gives the expression that each variable ends with."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from inspect import signature
from typing import NamedTuple

from tree_sitter import Node

from kettle_bridge.languages.javascript import names
from kettle_bridge.languages.javascript.compiler import strings
from kettle_bridge.languages.javascript.compiler.library import Library
from kettle_bridge.languages.javascript.compiler.operators import EQUALITIES, binary
from kettle_bridge.languages.javascript.compiler.values import (
    FALSE,
    NULL,
    TRUE,
    Kind,
    NotCompilableError,
    Row,
    Value,
    both,
    chosen,
    compared,
    double,
    either,
    number,
    require,
    string,
)
from kettle_bridge.languages.javascript.context import Surroundings
from kettle_bridge.languages.javascript.syntax import ParsedScript, part, parts, unwrapped
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import arithmetic, text
from kettle_bridge.plan.functions.logic import negate
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, KettleType

# Past this many nodes, planning would take longer than QuickJS needs for most inputs.
_MOST_NODES = 3_000
_CONSTANTS = {
    "null": NULL,
    "true": Value(Kind.BOOLEAN, TRUE),
    "false": Value(Kind.BOOLEAN, FALSE),
    "CONTINUE_TRANSFORMATION": Value(Kind.STATUS, FALSE),
    "SKIP_TRANSFORMATION": Value(Kind.STATUS, TRUE),
}
_FIELD_KINDS = {STRING: Kind.STRING, BOOLEAN: Kind.BOOLEAN, DATE: Kind.DATE} | dict.fromkeys(
    (INTEGER, NUMBER, BIGNUMBER), Kind.NUMBER
)


@dataclass(frozen=True)
class CompiledScript:
    rows: Stream  # with the columns that the expressions read
    results: list[Expression]
    skips: Expression | None  # where the script drops the row
    inexact: Expression | None  # where all of this may be wrong
    failures: list[tuple[Expression, str]]


def compile_script(
    script: ParsedScript,
    rows: Stream,
    fields: Iterable[Field],
    outputs: Iterable[tuple[str, KettleType]],
    surroundings: Surroundings,
) -> CompiledScript | None:
    """None if the script does anything that the compiler does not know. `outputs` are variables, with their types."""
    with suppress(NotCompilableError, RecursionError):
        require(len(script.top_level) <= _MOST_NODES)
        compiler = _Compiler(script, Row(rows), fields, surroundings)
        compiler.run(script.root)
        row, results = compiler.row, [compiler.result(*output) for output in outputs]
        skips = compiler.variable("trans_Status") if "trans_Status" in compiler.variables else None
        require(skips is None or skips.kind is Kind.STATUS)
        inexact = None if row.inexact is FALSE else row.inexact
        return CompiledScript(row.stream, results, skips.expression if skips else None, inexact, row.failures)
    return None


class _Test(NamedTuple):
    """A condition, with the values that are known not to be null on each side of it."""

    holds: Expression
    if_true: frozenset[Expression] = frozenset()
    if_false: frozenset[Expression] = frozenset()

    def negated(self) -> "_Test":
        return _Test(negate(self.holds), self.if_false, self.if_true)


class _Compiler:
    def __init__(self, script: ParsedScript, row: Row, fields: Iterable[Field], surroundings: Surroundings) -> None:
        self.script, self.row = script, row
        self.functions = Library(row, surroundings).functions
        # None: it may be undefined, hold the last row's value, or differ in type from row to row.
        self.variables: dict[str, Value | None] = dict.fromkeys(script.declared)
        for field in fields:
            require(field.name not in self.variables or field.name in script.declared)
            self.variables[field.name] = self.field(field)

    def field(self, field: Field) -> Value | None:
        kind = _FIELD_KINDS.get(field.type)  # type: ignore[arg-type]
        source = self.row.stored(double(field.value)) if kind is Kind.NUMBER else field.value
        return kind and Value(kind, source, nullable=True, is_object=True)

    def variable(self, name: str) -> Value:
        value = self.variables.get(name, _CONSTANTS.get(name))
        if value is None:
            raise NotCompilableError
        return replace(value, nullable=self.row.may_be_null(value))

    def result(self, name: str, kind: KettleType) -> Expression:
        require(name in self.variables)
        value = self.variable(name)
        if value.kind is Kind.NULL:
            return Literal(None, kind)
        if kind is STRING:
            return self.row.text_or_null(value).expression
        require(value.kind is _FIELD_KINDS.get(kind) and (kind is not BOOLEAN or value.is_object is False))
        if kind is value.expression.type:
            return value.expression
        source = double(value.expression)
        if kind is BIGNUMBER:
            is_finite = compared("<", arithmetic.absolute(source), math.inf)
            self.row.leave_to_engine(negate(either(is_finite, self.row.is_null(value))))
            return arithmetic.printed_bignumber(when(is_finite, source, Literal(None, NUMBER)))
        return source if kind is NUMBER else arithmetic.truncate(source)

    def run(self, node: Node) -> None:
        match node.type:
            case "program" | "statement_block" | "else_clause" | "variable_declaration" | "expression_statement":
                for child in parts(node):
                    self.run(child)
            case "variable_declarator" if node.child_by_field_name("value"):
                self.assign(part(node, "name"), self.value(part(node, "value")))
            case "assignment_expression":
                self.assign(part(node, "left"), self.value(part(node, "right")))
            case "augmented_assignment_expression":
                sides = map(self.value, parts(node))
                self.assign(part(node, "left"), binary(self.row, part(node, "operator").type[:-1], *sides))
            case "if_statement":
                self.branch(node)
            case other:
                require(other in ("empty_statement", "variable_declarator"))

    def assign(self, target: Node, value: Value) -> None:
        name = self.script.text(target)
        require(target.type == "identifier" and (name == "trans_Status" or name not in names.STANDARD | names.KETTLE))
        self.variables[name] = self.stored(value)

    def stored(self, value: Value) -> Value:
        return replace(value, expression=self.row.stored(value.expression), nullable=self.row.may_be_null(value))

    @contextmanager
    def assuming(self, test: _Test) -> Iterator[None]:
        row = self.row
        before = row.reached, row.not_null
        row.reached, row.not_null = row.stored(both(row.reached, test.holds)), row.not_null | test.if_true
        yield
        row.reached, row.not_null = before

    def branch(self, node: Node) -> None:
        test, before, ends = self.test(part(node, "condition")), self.variables, []
        for side, name in ((test, "consequence"), (test.negated(), "alternative")):
            self.variables = dict(before)
            with self.assuming(side):
                if body := node.child_by_field_name(name):
                    self.run(body)
                ends.append(
                    {key: (value, self.variable(key)) if value else None for key, value in self.variables.items()}
                )
        self.variables = self.merged(test, *ends)

    def merged(self, test: _Test, *ends: Mapping[str, tuple[Value, Value] | None]) -> dict[str, Value | None]:
        """Each end has a variable's value, and the same with what its branch knows about nulls."""
        merged: dict[str, Value | None] = dict.fromkeys(name for end in ends for name in end)
        for name in merged:
            then, otherwise = (end.get(name) for end in ends)
            with suppress(NotCompilableError):
                if then and otherwise:
                    is_same = then[0] is otherwise[0]
                    merged[name] = then[0] if is_same else self.stored(chosen(test.holds, then[1], otherwise[1]))
        return merged

    def test(self, node: Node) -> _Test:
        node = unwrapped(node)
        operator = part(node, "operator").type if node.type in ("binary_expression", "unary_expression") else ""
        if operator == "!":
            return self.test(part(node, "argument")).negated()
        if operator in ("&&", "||"):
            flip: Callable[[_Test], _Test] = _Test.negated if operator == "||" else lambda test: test
            first = flip(self.test(part(node, "left")))
            with self.assuming(first):
                second = flip(self.test(part(node, "right")))
            return flip(_Test(self.row.stored(both(first.holds, second.holds)), first.if_true | second.if_true))
        if operator in EQUALITIES:
            sides = list(map(self.value, parts(node)))
            holds = self.row.stored(binary(self.row, operator, *sides).expression)
            known = frozenset(side.expression for side in sides if NULL in sides and side.kind is not Kind.NULL)
            return _Test(holds, known) if operator[0] == "!" else _Test(holds, if_false=known)
        value = self.value(node)
        return _Test(self.row.stored(self.row.truth(value)), frozenset([value.expression]))

    def value(self, node: Node) -> Value:
        node = unwrapped(node)
        written = self.script.text(node)
        match node.type:
            case "identifier" | "null" | "true" | "false":
                return self.variable(written)
            case "number":
                require(re.fullmatch(r"(0|[1-9]\d*)?(\.\d*)?([eE][-+]?\d+)?", written))
                return number(float(written))
            case "string":
                return string(_string_in(written))
            case "unary_expression":
                return self.unary(node)
            case "binary_expression":
                return self.infix(node)
            case "ternary_expression":
                return self.choice(self.test(part(node, "condition")), *parts(node)[1:])
            case "member_expression" if self.script.text(part(node, "property")) == "length":
                return number(text.length(self.receiver(node).expression))
            case "call_expression":
                return self.call(part(node, "function"), parts(part(node, "arguments")))
            case "subscript_expression" if (called := part(node, "object")).type == "call_expression":
                callee, arguments = part(called, "function"), parts(part(called, "arguments"))
                require(callee.type == "member_expression" and self.script.text(part(callee, "property")) == "split")
                given = [self.receiver(callee), *map(self.value, (*arguments, part(node, "index")))]
                return _called(strings.split_and_pick, self.row, *given)
        raise NotCompilableError

    def unary(self, node: Node) -> Value:
        operator = part(node, "operator").type
        if operator == "!":
            return Value(Kind.BOOLEAN, self.test(node).holds)
        require(operator in ("-", "+"))
        operand = self.row.number(self.value(part(node, "argument")))
        if operator == "+":
            return number(operand)
        if isinstance(operand, Literal):
            return number(-float(operand.value))
        return number(arithmetic.multiply(double(operand), Literal(-1.0, NUMBER)))

    def infix(self, node: Node) -> Value:
        operator, (left, right) = part(node, "operator").type, parts(node)
        if operator not in ("&&", "||"):
            return binary(self.row, operator, self.value(left), self.value(right))
        first = self.stored(self.value(left))
        test = _Test(self.row.stored(self.row.truth(first)), frozenset([first.expression]))
        if operator == "&&":
            return self.choice(test, right, first)
        return self.choice(test, first, right)

    def choice(self, test: _Test, *options: Node | Value) -> Value:
        values = []
        for side, option in zip((test, test.negated()), options, strict=True):
            with self.assuming(side):
                value = option if isinstance(option, Value) else self.value(option)
                values.append(replace(value, nullable=self.row.may_be_null(value)))
        return chosen(test.holds, *values)

    def receiver(self, member: Node) -> Value:
        value = self.stored(self.value(part(member, "object")))
        return self.row.dereferenced(value, self.script.text(part(member, "property")))

    def call(self, callee: Node, arguments: list[Node]) -> Value:
        name = self.script.text(callee)
        if name in self.functions:
            require(name.partition(".")[0] not in self.variables)
            return _called(self.functions[name], *map(self.value, arguments))
        require(callee.type == "member_expression")
        method, source = self.script.text(part(callee, "property")), self.receiver(callee)
        if method == "replace" and len(arguments) == 2 and arguments[0].type == "regex":
            pattern = self.script.text(arguments[0])
            return strings.replace_everywhere(self.row, source, pattern, self.value(arguments[1]))
        require(method in strings.METHODS)
        return _called(strings.METHODS[method], self.row, source, *map(self.value, arguments))


def _called(function: Callable[..., Value], *arguments: object) -> Value:
    try:
        signature(function).bind(*arguments)
    except TypeError:
        raise NotCompilableError from None
    return function(*arguments)


def _string_in(literal: str) -> str:
    """For the escapes that JSON has too, and `\\'`."""
    inner = re.sub(r'\\.|"', lambda found: {"\\'": "'", '"': '\\"'}.get(found[0], found[0]), literal[1:-1])
    try:
        decoded = json.loads(f'"{inner}"', strict=False)
        decoded.encode()
    except ValueError:
        raise NotCompilableError from None
    return decoded
