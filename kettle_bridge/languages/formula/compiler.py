"""From the text of a formula to a value."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from kettle_bridge.languages.expression_parser import ExpressionStep, parse_expression
from kettle_bridge.languages.formula import operators
from kettle_bridge.languages.formula.extras import AllFunctions
from kettle_bridge.languages.formula.functions import REFUSED, logical
from kettle_bridge.languages.formula.values import (
    ZERO,
    Conversions,
    Kind,
    Plain,
    Value,
    branch,
    failure,
    given,
    not_supported,
    refusal,
)
from kettle_bridge.languages.long_expressions import DEEPEST, cut_if_deep
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, Literal, can_fail
from kettle_bridge.plan.functions import arithmetic, formula, java
from kettle_bridge.plan.functions.logic import is_not_null, is_null
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType

_FIELD_KINDS: dict[object, Kind] = {BOOLEAN: Kind.BOOLEAN_FIELD, DATE: Kind.DATE_FIELD}
# These may leave their later arguments unevaluated.
_CHOOSING = ("IF", "IFNA", "AND", "OR", "IN", "CHOOSE")
_CATCHING = ("COUNT", "COUNTA", "SUMA", "AVERAGEA")


class Compiler:
    """`rows` grows by the columns that hold the failures which a formula catches."""

    def __init__(self, step: ExpressionStep, rows: Stream, fields: Iterable[Field], text: str) -> None:
        self.step, self.rows, self.text = step, rows, text
        self.fields = {field.name.lower(): field for field in fields}
        self.convert = Conversions(step.environment)
        cuts = len(re.findall(r"\b(left|right|mid)\s*\(", text, re.I))
        self.functions = AllFunctions(self.convert, self.attempt, self.shallow, keep_whole=cuts > 1)
        self.functions.add_extras()
        # Whether every row gets to the part being read, and whether a function around it catches failures.
        self.is_certain, self.is_caught = True, False

    def compile(self) -> Value:
        if "\\u" in self.text:
            raise not_supported("a backslash before a u")
        tree = parse_expression("kettle_bridge.languages.formula", self.text)
        if isinstance(tree, int):
            raise self.step.error(f"the formula has a mistake at '{self.text[tree : tree + 30]}'. Correct it.")
        return self.of(tree.children[0])

    def of(self, node: Any) -> Value:
        if node is None:
            raise not_supported("an empty argument")
        return self.kept_shallow(getattr(self, f"on_{node.data}", self.on_operators)(*node.children))

    def kept_shallow(self, value: Value, deepest: int = DEEPEST) -> Value:
        return Plain(value.kind, self.shallow(value.value, deepest)) if isinstance(value, Plain) else value

    def shallow(self, value: Expression, deepest: int = DEEPEST) -> Expression:
        self.rows, value = cut_if_deep(self.rows, value, deepest)
        return value

    def attempt(self, value: Value) -> tuple[Expression, Expression]:
        presence = value.value if isinstance(value, Plain) else self.functions.presence(value)
        if not can_fail(presence):
            return Literal(False, BOOLEAN), is_null(presence)
        rows, column = replace(self.rows, problems=()).compute(presence)
        assert rows.problems
        self.rows = replace(rows, problems=None)
        return is_not_null(rows.problems[0].message), is_null(column)

    def on_operators(self, first: Any, *rest: Any) -> Value:
        result = self.operand(first)
        # A term that can fail has all before it worked out again, so a long run is cut more often.
        deepest = DEEPEST // 4 if len(rest) > DEEPEST else DEEPEST
        for operator, operand in zip(rest[::2], rest[1::2], strict=True):
            result = self.kept_shallow(
                operators.infix(self.convert, str(operator), result, self.operand(operand)), deepest
            )
        return result

    def operand(self, node: Any) -> Value:
        """An operator fails on NaN and infinity in a way that only some functions catch."""
        value = self.of(node)
        if not self.is_caught or not isinstance(value, Plain) or value.value.type is not NUMBER:
            return value
        is_finite = java.compare_numbers(arithmetic.absolute(value.value), Literal(math.inf, NUMBER), operator="<")
        return Plain(
            value.kind, branch(is_finite, value.value, refusal("catching a failure on NaN or infinity", NUMBER))
        )

    def on_group(self, inside: Any) -> Value:
        return self.of(inside)

    def on_prefix(self, sign: str, operand: Any) -> Value:
        return self.on_constant(
            operand, sign, lambda number: arithmetic.subtract(ZERO, number) if sign == "-" else number
        )

    def on_percent(self, operand: Any) -> Value:
        return self.on_constant(operand, "%", lambda number: formula.divide(number, Literal(Decimal(100), BIGNUMBER)))

    def on_constant(self, operand: Any, operator: str, change: Callable[[Expression], Expression]) -> Value:
        """LibFormula fails on a sign or a percentage of anything else."""
        if operand.data == "number":
            return Plain(Kind.NUMBER, change(self.convert.number(self.of(operand))))
        if self.is_caught or operand.data == "text":
            raise not_supported(f"{operator} on anything but a plain number")
        return failure(f"Formula takes {operator} only on a plain number. Multiply instead, as in -1 * [field].")

    def on_text(self, token: str) -> Value:
        return Plain(Kind.TEXT, Literal(_unquoted(token), STRING))

    def on_number(self, token: str) -> Value:
        if re.search(r"[eE][-+]?\d{5}", token):
            raise not_supported("a number this large")
        is_small_and_whole = token.isdigit() and len(token) < 19
        return Plain(
            Kind.NUMBER, Literal(int(token), INTEGER) if is_small_and_whole else Literal(Decimal(token), BIGNUMBER)
        )

    def on_array(self, *_elements: Any) -> Value:
        raise not_supported("an array")

    def on_field(self, token: str) -> Value:
        name = token[1:-1]
        return self.field_named(_unquoted(name) if len(name) > 2 and name[0] == name[-1] == '"' else name)

    def field_named(self, name: str) -> Value:
        field = self.fields.get(name.lower())
        if field is None and not self.is_certain and not self.step.may_have_more_fields:
            return failure(f"there is no field '{name}'. Correct the name.")
        if field is None or not isinstance(field.type, KettleType):
            field = self.rows[name]
        if field.type is BINARY:
            raise not_supported("a Binary field")
        # Kettle hands over a Timestamp as its text.
        if field.type in (STRING, TIMESTAMP):
            return Plain(Kind.TEXT, as_string(field))
        return Plain(_FIELD_KINDS.get(field.type, Kind.NUMBER), field.value)

    def on_call(self, token: str, *arguments: Any) -> Value:
        name, nodes = token.upper(), [] if arguments == (None,) else arguments
        function = self.functions.known.get(name)
        if name in REFUSED:
            raise not_supported(f"the function {name}")
        if name == "LOOKUP":
            if len(nodes) != 1 or getattr(nodes[0], "data", "") != "text":
                raise not_supported("LOOKUP of a name that is not constant")
            return self.field_named(_unquoted(nodes[0].children[0]))
        if name == "ISREF" and len(nodes) == 1:
            is_field = Literal(getattr(nodes[0], "data", "") == "field", BOOLEAN)
            if getattr(nodes[0], "data", "") == "group":
                raise not_supported("ISREF of something in brackets")
            return logical(given(self.functions.presence(self.of(nodes[0])), is_field))
        if function is None:
            return failure(f"Formula has no function {name}")
        if not function.fewest <= len(nodes) <= function.most:
            raise not_supported(f"{name} with {len(nodes)} arguments")
        was_certain, was_caught, values = self.is_certain, self.is_caught, []
        self.is_caught = was_caught or name.startswith("IS") or name in _CATCHING
        for at, node in enumerate(nodes):
            self.is_certain = was_certain and not self.is_caught and not (at and name in _CHOOSING)
            values.append(self.of(node))
        self.is_certain, self.is_caught = was_certain, was_caught
        return function.build(*values)


def _unquoted(token: str) -> str:
    return token[1:-1].replace('""', '"')
