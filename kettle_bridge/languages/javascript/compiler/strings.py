"""The methods of JavaScript's strings."""

import re
from collections.abc import Callable
from dataclasses import replace

from kettle_bridge.languages.javascript.compiler.values import Kind, Row, Value, compared, number, require
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import arithmetic, java, javascript, regex, text
from kettle_bridge.plan.functions.logic import element, is_null
from kettle_bridge.plan.functions.ordering import is_same
from kettle_bridge.values.types import INTEGER

_SPACE = r"[\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]"
_CHARACTER = r"""[\w ,;:'"@#%=<>!~]|\\[-.*+?^$|()\[\]{}\\/tnr]"""
# Literal text and classes, which mean the same to Rhino and Java on printable ASCII. No match is empty.
_SIMPLE_PATTERN = re.compile(
    rf"(?:(?:{_CHARACTER}|[-&]|\\[dDsSwW]|\[\^?(?:a-z|A-Z|0-9|{_CHARACTER}|[.*+?$()/]|\\[dsw])+\])\+?)+", re.ASCII
)
_ZERO, _FAR = Literal(0, INTEGER), Literal(2**31, INTEGER)


def integer(row: Row, value: Value) -> Expression:
    """As a position in text, or as Java's int."""
    source = row.number(value)
    return source if source.type is INTEGER else java.truncate_to_int(source)


def piece(row: Row, source: Value, start: Expression, end: Expression) -> Value:
    whole = row.stored(source.expression)
    if isinstance(start, Literal) and isinstance(end, Literal):
        made = text.substring(whole, start=start.value, end=None if end is _FAR else end.value)
    else:
        made = javascript.units_between(whole, start, end)
    return replace(source.holding(made), cut_from=(*source.cut_from, whole), open_start=True, open_end=True)


def _extreme(left: Expression, right: Expression, greatest: bool) -> Expression:
    if isinstance(left, Literal) and isinstance(right, Literal):
        return (max if greatest else min)(left, right, key=lambda each: each.value)
    return java.extreme(left, right, greatest=greatest)


def _position(row: Row, value: Value) -> Expression:
    return row.stored(_extreme(integer(row, value), _ZERO, greatest=True))


def after(start: Expression, count: Expression) -> Expression:
    if isinstance(start, Literal) and isinstance(count, Literal):
        return Literal(start.value + count.value, INTEGER)
    return arithmetic.add(start, count)


def _substring(row: Row, source: Value, start: Value, end: Value | None = None) -> Value:
    if end is None:
        return piece(row, source, _position(row, start), _FAR)
    ends = _position(row, start), _position(row, end)
    return piece(row, source, _extreme(*ends, greatest=False), _extreme(*ends, greatest=True))


def _from_either_end(row: Row, source: Value, position: Value) -> Expression:
    at = row.stored(integer(row, position))
    if isinstance(at, Literal) and at.value >= 0:
        return at
    from_end = java.extreme(arithmetic.add(text.length(source.expression), at), _ZERO, greatest=True)
    return row.stored(when(compared("<", at, 0), from_end, at))


def _slice(row: Row, source: Value, start: Value, end: Value | None = None) -> Value:
    return piece(row, source, _from_either_end(row, source, start), _from_either_end(row, source, end) if end else _FAR)


def _substr(row: Row, source: Value, start: Value, count: Value | None = None) -> Value:
    first = _from_either_end(row, source, start)
    return piece(row, source, first, after(first, _position(row, count)) if count else _FAR)


def _char_at(row: Row, source: Value, index: Value) -> Value:
    at = row.stored(integer(row, index))
    one = Literal(1, INTEGER)
    return piece(row, source, _extreme(at, _ZERO, True), _extreme(after(at, one), _ZERO, True))


def _searching(find: Callable[[Expression, Expression], Expression]) -> Callable[[Row, Value, Value], Value]:
    def search(row: Row, source: Value, part: Value) -> Value:
        return number(find(*(row.whole_characters(each).expression for each in (source, row.text(part)))))

    return search


def _equals(row: Row, source: Value, other: Value) -> Value:
    return Value(Kind.BOOLEAN, is_same(*(row.whole_characters(each).expression for each in (source, row.text(other)))))


def _changing(change: Callable[[Expression], Expression]) -> Callable[[Row, Value], Value]:
    def changed(row: Row, source: Value) -> Value:
        return reopened(source.holding(change(source.expression)))

    return changed


def reopened(value: Value) -> Value:
    """After text was taken away, a half that lay inside may lie at an end."""
    return replace(value, open_start=bool(value.cut_from), open_end=bool(value.cut_from))


def text_constant(value: Value) -> str:
    require(value.kind is Kind.STRING)
    return value.constant


def _replace(row: Row, source: Value, old: Value, new: Value) -> Value:
    require(text_constant(old) and "$" not in text_constant(new))
    source = row.whole_characters(source)
    return source.holding(javascript.replace_first(source.expression, old=old.constant, new=new.constant))


def replace_everywhere(row: Row, source: Value, literal: str, new: Value) -> Value:
    """`replace` with a regular expression, as it is written."""
    pattern, _, flags = literal[1:].rpartition("/")
    require(flags == "g" and _SIMPLE_PATTERN.fullmatch(pattern) and not re.search(r"[$\\]", text_constant(new)))
    source = row.whole_characters(source)
    if re.search(r"\[\^|\\[dsw]", pattern, re.IGNORECASE):
        row.leave_to_engine(regex.contains_match(source.expression, pattern=r"[^\t\n\r -~]"))
    return source.holding(regex.replace_matches(source.expression, pattern=pattern, replacement=new.constant))


def split_and_pick(row: Row, source: Value, separator: Value, index: Value) -> Value:
    """`source.split(separator)[index]`. Past the last piece it is undefined, which is left to the engine."""
    require(text_constant(separator) and index.expression.type is INTEGER and index.constant >= 0)
    pieces = text.split(row.whole_characters(source).expression, delimiter=separator.constant, keep_trailing=True)
    picked = row.stored(element(pieces, index=index.constant))
    row.leave_to_engine(is_null(picked))
    return Value(Kind.STRING, picked)


METHODS: dict[str, Callable[..., Value]] = {
    "substring": _substring,
    "slice": _slice,
    "substr": _substr,
    "charAt": _char_at,
    "indexOf": _searching(java.index_of),
    "lastIndexOf": _searching(java.last_index_of),
    "equals": _equals,
    "replace": _replace,
    "toUpperCase": _changing(text.upper),
    "toLowerCase": _changing(text.lower),
    "toString": _changing(lambda source: source),
    "trim": _changing(
        lambda source: regex.replace_matches(source, pattern=rf"\A{_SPACE}+|{_SPACE}+\z", replacement="")
    ),
}
