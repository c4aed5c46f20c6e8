"""Kettle's conditions, as Filter Rows and Join Rows have them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.strings import trim
from kettle_bridge.plan import expressions, field_comparison
from kettle_bridge.plan.conversion import as_compatible_string, as_string, is_missing
from kettle_bridge.plan.expressions import Call, Expression, Function, Literal, can_fail, when
from kettle_bridge.plan.functions import predicates
from kettle_bridge.plan.functions.conversion import empty_to_null
from kettle_bridge.plan.functions.logic import all_of, any_of, fail, is_not_null, is_null, negate
from kettle_bridge.plan.functions.messages import refuse
from kettle_bridge.plan.functions.ordering import is_same
from kettle_bridge.plan.functions.regex import matches
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.values.conversion import COMPATIBLE_DATE_MASK, NUMERIC, convert_value
from kettle_bridge.values.types import BINARY, BOOLEAN, DATE, STRING, TIMESTAMP

_MOST_LEVELS = 100
_TRUE, _FALSE = Literal(True, BOOLEAN), Literal(False, BOOLEAN)
_COMPARISONS: dict[str, Callable[[Field, Field], Expression]] = {
    "=": field_comparison.equal,
    "<>": lambda left, right: negate(field_comparison.equal(left, right)),
    "<": field_comparison.less,
    "<=": field_comparison.less_or_equal,
    ">": field_comparison.greater,
    ">=": field_comparison.greater_or_equal,
}
_TEXT_TESTS = {"CONTAINS": predicates.contains, "STARTS WITH": predicates.starts_with}


def condition_of(step: Step, rows: Stream, element: Element) -> Expression:
    """A `<condition>` as a Boolean expression, in which null stands for false.

    Its parts are joined from left to right, without precedence, and evaluated only while the answer is open.
    """
    condition = _condition(step, rows, element)
    level = {condition}
    for _ in range(_MOST_LEVELS):
        level = {inner for expression in level for inner in expressions.parts(expression)}
    if level:
        raise step.unsupported(
            f"a condition that nests or changes operator about {_MOST_LEVELS} times is not supported"
        )
    return condition


def _condition(step: Step, rows: Stream, element: Element) -> Expression:
    parts = element.all("conditions/condition")
    if not parts:
        if _word(element, "function") == "TRUE":
            return _FALSE if element.flag("negated") else _TRUE
        if not element.text("leftvalue"):
            return _FALSE
    result = _condition(step, rows, parts[0]) if parts else _test(step, rows, element)
    for part in parts[1:]:
        operator = _word(part, "operator")
        if operator != "NOT":
            result = _joined(result, operator, _condition(step, rows, part))
    return negate(result) if element.flag("negated") else result


def fields_named_in(element: Element) -> Iterator[str]:
    parts = element.all("conditions/condition")
    for part in parts:
        yield from fields_named_in(part)
    if not parts:
        yield from filter(None, (element.text("leftvalue"), element.text("rightvalue")))


def required_target(step: Step, name: str | None) -> str:
    """The step that a condition sends rows to."""
    target = step.target(name)
    if target is None:
        raise step.error(f"it sends rows to step '{name or ''}', but no enabled hop leads there. Add the hop.")
    return target


def both(first: Expression, second: Expression) -> Expression:
    """The second is evaluated only where the first is true."""
    return when(first, second, _FALSE) if can_fail(second) else all_of(*_operands(first, all_of), second)


def _joined(first: Expression, operator: str, second: Expression) -> Expression:
    if operator == "XOR":
        return negate(is_same(negate(first), negate(second)))
    if operator in ("OR NOT", "AND NOT"):
        second = negate(second)
    if operator in ("OR", "OR NOT"):
        return when(first, _TRUE, second) if can_fail(second) else any_of(*_operands(first, any_of), second)
    return both(first, second)


def _operands(expression: Expression, function: Function) -> tuple[Expression, ...]:
    return expression.arguments if isinstance(expression, Call) and expression.function is function else (expression,)


def _word(element: Element, tag: str) -> str:
    return trim(element.text(tag) or "").upper()


def _test(step: Step, rows: Stream, element: Element) -> Expression:
    function, left = _word(element, "function"), rows[element.text("leftvalue")]
    if function in ("IS NULL", "IS NOT NULL"):
        return is_missing(left) if function == "IS NULL" else negate(is_missing(left))
    right = _right_side(step, rows, element, left)
    if right is None:
        if function in ("REGEXP", "LIKE", "ENDS WITH"):
            return _FALSE
        return fail(message=f"the condition compares '{left.name}' with nothing. Give it a value.", returns=BOOLEAN)
    if function in ("REGEXP", "LIKE"):
        if BINARY in (left.type, right.type):
            raise step.unsupported(f"{function} on Binary values is not supported")
        return _matching(left, right, function == "LIKE")
    if function == "IN LIST":
        listing = as_string(right)
        if isinstance(listing, Literal):
            return predicates.is_in(as_compatible_string(left), values=predicates.items_of(listing.value or ""))
        return predicates.is_listed(as_compatible_string(left), listing)
    if function == "ENDS WITH":
        return _ending(left, right)
    if function in _TEXT_TESTS:
        text, part = as_compatible_string(left), as_compatible_string(right)
        found = _TEXT_TESTS[function](text, part)
        if isinstance(part, Literal) and part.value is not None:
            return found
        stop = fail(message=f"the condition looks for null in '{left.name}'. Exclude null first.", returns=BOOLEAN)
        return when(all_of(is_not_null(text), is_null(part)), stop, found)
    return _COMPARISONS.get(function, field_comparison.equal)(left, right)


def _matching(left: Field, right: Field, like: bool) -> Expression:
    text, pattern, present = as_compatible_string(left), as_compatible_string(right), negate(is_missing(left))
    if isinstance(pattern, Literal) and pattern.value is not None:
        from kettle_bridge.jdk.regex.pattern import compile_java

        regex = predicates.like_as_regex(pattern.value) if like else pattern.value
        with suppress(RowError):  # A bad pattern fails only if a row gets to it.
            compile_java(regex)
            return both(present, matches(text, pattern=regex))
    return both(all_of(present, is_not_null(right.value)), predicates.matches_given(text, pattern, like=like))


def _ending(left: Field, right: Field) -> Expression:
    """Kettle fails on a null ending only once it has seen another, which depends on the order of the rows."""
    text, ending = empty_to_null(as_compatible_string(left)), as_compatible_string(right)
    found = predicates.ends_with(text, ending)
    if isinstance(ending, Literal):
        return found
    reason = f"ENDS WITH is not supported where the field '{right.name}' is null"
    return when(all_of(is_not_null(text), is_null(right.value)), refuse(reason=reason, returns=BOOLEAN), found)


def _right_side(step: Step, rows: Stream, element: Element, left: Field) -> Field | None:
    """The constant, unless it is null and a field is named."""
    constant, kind = element.child("value"), step.type_named(element.text("value/type"))
    value = _constant_value(step, constant)
    if value is None and element.text("rightvalue"):
        return rows[element.text("rightvalue")]
    if not element.has("value"):
        return None
    if kind is None or (kind is TIMESTAMP and left.type is STRING):
        raise step.unsupported(f"a condition's constant of type {constant.text('type') or 'None'} is not supported")
    sizes = {tag: constant.integer(tag, -1) for tag in ("length", "precision")}
    holder = step.new_field("constant", kind, **sizes)
    return Field(holder.changed(mask=constant.text("mask") or holder.mask), Literal(value, kind))


def _constant_value(step: Step, constant: Element) -> Any:
    """Its mask is not used to read it. One that cannot be read is null, as every Timestamp is."""
    kind, text = step.type_named(constant.text("type")) or STRING, constant.text("text")
    if text is None or constant.flag("isnull") or kind is TIMESTAMP:
        return None
    formats = {
        "mask": COMPATIBLE_DATE_MASK if kind is DATE else None,
        "decimal_symbol": "." if kind in NUMERIC else None,
    }
    source = step.new_field("constant", STRING, **formats)
    try:
        return convert_value(text if kind is STRING else trim(text), source, step.new_field("constant", kind))
    except RowError:
        return None
