"""A script's values as typed expressions, and JavaScript's conversions between types."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import conversion, java, javascript, regex
from kettle_bridge.plan.functions.logic import all_of, any_of, coalesce, is_not_null, is_null, negate
from kettle_bridge.plan.stream import Stream
from kettle_bridge.values.types import BOOLEAN, INTEGER, NUMBER, STRING

TRUE, FALSE = Literal(True, BOOLEAN), Literal(False, BOOLEAN)


class NotCompilableError(Exception):
    """The whole script is left to QuickJS."""


def require(condition: object) -> None:
    if not condition:
        raise NotCompilableError


class Kind(Enum):
    STRING = "string"
    NUMBER = "number"  # a Number, or an Integer where it is known to be small
    BOOLEAN = "boolean"
    DATE = "Java's Date"
    NULL = "null"
    STATUS = "trans_Status"  # true to skip the row


@dataclass(frozen=True)
class Value:
    kind: Kind
    expression: Expression  # its null is JavaScript's null
    nullable: bool = False
    is_object: bool | None = False  # as a field is; None where that differs from row to row
    # Cutting text may leave half a surrogate pair, which a column holds as `?`. These are the texts that were cut.
    cut_from: tuple[Expression, ...] = ()
    open_start: bool = False  # it may begin with such a half, or be empty between two
    open_end: bool = False

    @property
    def constant(self) -> Any:
        """The value of a literal other than null."""
        require(isinstance(self.expression, Literal) and self.expression.value is not None)
        return self.expression.value  # type: ignore[union-attr]

    def holding(self, expression: Expression) -> "Value":
        """The same facts about a plain value that is made from this one."""
        return replace(self, expression=expression, is_object=False)


NULL = Value(Kind.NULL, Literal(None, STRING), nullable=True)


def string(text: str) -> Value:
    return Value(Kind.STRING, Literal(text, STRING))


def number(expression: Expression | float) -> Value:
    if isinstance(expression, (int, float)):
        is_small = abs(expression) < 2**31 and repr(float(expression)) == f"{int(expression)}.0"
        expression = Literal(int(expression), INTEGER) if is_small else Literal(float(expression), NUMBER)
    return Value(Kind.NUMBER, expression)


def double(expression: Expression) -> Expression:
    if expression.type is NUMBER:
        return expression
    if isinstance(expression, Literal):
        return Literal(None if expression.value is None else float(expression.value), NUMBER)
    return conversion.cast(expression, source=expression.type, target=NUMBER)


def compared(operator: str, left: Expression, right: Expression | float) -> Expression:
    right = number(right).expression if isinstance(right, (int, float)) else right
    sides = (left, right) if left.type is right.type else (double(left), double(right))
    return java.compare_numbers(*sides, operator=operator)


def both(left: Expression, right: Expression) -> Expression:
    return (
        FALSE if FALSE in (left, right) else right if left is TRUE else left if right is TRUE else all_of(left, right)
    )


def either(left: Expression, right: Expression) -> Expression:
    return (
        TRUE if TRUE in (left, right) else right if left is FALSE else left if right is FALSE else any_of(left, right)
    )


class Row:
    """What is known of a row at the place that the compiler has come to."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.reached: Expression = TRUE  # whether the row gets there
        self.not_null: frozenset[Expression] = frozenset()
        self.inexact: Expression = FALSE
        self.failures: list[tuple[Expression, str]] = []

    def stored(self, expression: Expression) -> Expression:
        """As a column, so that it is computed once."""
        if isinstance(expression, Literal):
            return expression
        self.stream, column = self.stream.compute(expression)
        return column

    def leave_to_engine(self, condition: Expression) -> None:
        self.inexact = self.stored(either(self.inexact, both(self.reached, condition)))

    def if_reached(self, expression: Expression) -> Expression:
        """For the argument of a function that is slow on, or refuses, values that were not meant for it."""
        return expression if self.reached is TRUE else when(self.reached, expression, Literal(None, expression.type))

    def may_be_null(self, value: Value) -> bool:
        return value.nullable and value.expression not in self.not_null

    def is_null(self, value: Value) -> Expression:
        return TRUE if value.kind is Kind.NULL else is_null(value.expression) if self.may_be_null(value) else FALSE

    def dereferenced(self, value: Value, member: str) -> Value:
        require(value.kind is Kind.STRING)
        if self.may_be_null(value):
            name = getattr(value.expression, "label", "") or "a value"
            message = f"the script failed: {name} is null, and so has no {member}. Test for null first."
            self.failures.append((both(self.reached, self.is_null(value)), message))
            self.not_null |= {value.expression}
        return replace(value, nullable=False)

    def whole_characters(self, value: Value) -> Value:
        """For a use in which `?` could give another result than half a character."""
        for text in value.cut_from:
            self.leave_to_engine(regex.contains_match(text, pattern=r"[\x{10000}-\x{10ffff}]"))
        return replace(value, cut_from=(), open_start=False, open_end=False)

    def text_or_null(self, value: Value) -> Value:
        source = value.expression
        if value.kind is Kind.NUMBER:
            source = conversion.java_string(source) if source.type is INTEGER else javascript.number_text(source)
        elif value.kind is Kind.BOOLEAN:
            source = conversion.format_boolean(source, true="true", false="false")
        else:
            require(value.kind in (Kind.STRING, Kind.NULL))
        return replace(value.holding(source), kind=Kind.STRING, nullable=self.may_be_null(value))

    def text(self, value: Value) -> Value:
        text = self.text_or_null(value)
        spelt = coalesce(text.expression, Literal("null", STRING)) if text.nullable else text.expression
        return replace(text, expression=spelt, nullable=False)

    def number(self, value: Value, if_null: float = 0) -> Expression:
        if value.kind is Kind.NULL:
            return number(if_null).expression
        require(value.kind is Kind.NUMBER)
        if not self.may_be_null(value):
            return value.expression
        return coalesce(double(value.expression), Literal(float(if_null), NUMBER))

    def truth(self, value: Value) -> Expression:
        """An object is true even if it holds zero, false or empty text."""
        source = value.expression
        require(value.is_object is not None and value.kind is not Kind.STATUS)
        if value.is_object or value.kind in (Kind.DATE, Kind.NULL):
            return is_not_null(source)
        if value.kind is Kind.STRING:
            return negate(conversion.is_empty(source))
        if value.kind is Kind.NUMBER:
            return any_of(compared("<", source, 0), compared(">", source, 0))
        return all_of(source) if self.may_be_null(value) else source


def chosen(condition: Expression, then: Value, otherwise: Value) -> Value:
    if Kind.NULL in (then.kind, otherwise.kind):
        other = otherwise if then.kind is Kind.NULL else then
        require(other.kind is not Kind.STATUS)
        nothing = replace(other, expression=Literal(None, other.expression.type), nullable=True)
        then, otherwise = (nothing, other) if then.kind is Kind.NULL else (other, nothing)
    require(then.kind is otherwise.kind)
    sides = [side.expression for side in (then, otherwise)]
    return Value(
        then.kind,
        when(condition, *(sides if sides[0].type is sides[1].type else map(double, sides))),
        then.nullable or otherwise.nullable,
        then.is_object if then.is_object == otherwise.is_object else None,
        tuple(dict.fromkeys((*then.cut_from, *otherwise.cut_from))),
        then.open_start or otherwise.open_start,
        then.open_end or otherwise.open_end,
    )
