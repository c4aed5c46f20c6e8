"""JavaScript's binary operators."""

from kettle_bridge.languages.javascript.compiler.values import Kind, Row, Value, both, compared, double, number, require
from kettle_bridge.plan.expressions import Call, Expression, Literal, when
from kettle_bridge.plan.functions import arithmetic, text
from kettle_bridge.plan.functions.logic import any_of, negate
from kettle_bridge.plan.functions.ordering import is_before, is_same, text_key
from kettle_bridge.values.types import INTEGER

EQUALITIES = ("==", "!=", "===", "!==")
_ARITHMETIC = {
    "+": arithmetic.add,
    "-": arithmetic.subtract,
    "*": arithmetic.multiply,
    "/": arithmetic.divide_numbers,
    "%": arithmetic.remainder_of_numbers,
}


def binary(row: Row, operator: str, left: Value, right: Value) -> Value:
    if operator in EQUALITIES:
        equal = _equal(row, left, right, is_strict=len(operator) == 3)
        return Value(Kind.BOOLEAN, negate(equal) if operator[0] == "!" else equal)
    if operator in ("<", "<=", ">", ">="):
        return Value(Kind.BOOLEAN, _in_order(row, operator, left, right))
    if operator == "+" and Kind.STRING in (left.kind, right.kind):
        return _joined(row, left, right)
    require(operator in _ARITHMETIC)
    sides = row.number(left), row.number(right)
    # Only a literal is added as an Integer, so that no chain of sums can outgrow a double's whole numbers.
    stays_whole = operator in "+-" and sides[0].type is sides[1].type is INTEGER and isinstance(sides[1], Literal)
    return number(_ARITHMETIC[operator](*(sides if stays_whole else map(double, sides))))


def _joined(row: Row, left: Value, right: Value) -> Value:
    # Where no side is text after all, `+` adds.
    texts = [side for side in (left, right) if side.kind is Kind.STRING]
    if all(map(row.may_be_null, texts)):
        row.leave_to_engine(both(row.is_null(texts[0]), row.is_null(texts[-1])))
    left, right = row.text(left), row.text(right)
    if left.open_end and right.open_start:
        left = row.whole_characters(left)
    first = left.expression
    earlier = first.arguments if isinstance(first, Call) and first.function is text.concat else (first,)
    return Value(
        Kind.STRING,
        text.concat(*earlier, right.expression),
        cut_from=tuple(dict.fromkeys((*left.cut_from, *right.cut_from))),
        open_start=left.open_start or (right.open_start and not _has_text(left)),
        open_end=right.open_end or (left.open_end and not _has_text(right)),
    )


def _has_text(value: Value) -> bool:
    source = value.expression
    pieces = source.arguments if isinstance(source, Call) and source.function is text.concat else (source,)
    return any(isinstance(piece, Literal) and piece.value for piece in pieces)


def _equal(row: Row, left: Value, right: Value, is_strict: bool) -> Expression:
    if Kind.NULL in (left.kind, right.kind):
        require(Kind.STATUS not in (left.kind, right.kind))
        return both(row.is_null(left), row.is_null(right))
    # Two objects are compared by identity, and an object is never identical to a plain value.
    are_plain = [side.is_object is False for side in (left, right)]
    require(left.kind is right.kind and left.kind not in (Kind.DATE, Kind.STATUS))
    require(all(are_plain) if is_strict else any(are_plain))
    if left.kind is Kind.NUMBER:
        equal = compared("==", left.expression, right.expression)
        nulls = row.is_null(left), row.is_null(right)
        return when(any_of(*nulls), both(*nulls), equal) if row.may_be_null(left) or row.may_be_null(right) else equal
    for side, other in ((left, right), (right, left)):
        if not isinstance(other.expression, Literal) or "?" in str(other.expression.value):
            row.whole_characters(side)
    return is_same(left.expression, right.expression)


def _in_order(row: Row, operator: str, left: Value, right: Value) -> Expression:
    if not left.kind is right.kind is Kind.STRING:
        return compared(operator, row.number(left), row.number(right))
    for side in (left, right):  # Beside null, text is compared as a number.
        row.leave_to_engine(row.is_null(row.whole_characters(side)))
    keys = [text_key(side.expression) for side in (left, right)]
    before = is_before(*(keys if operator in ("<", ">=") else keys[::-1]))
    return negate(before) if "=" in operator else before
