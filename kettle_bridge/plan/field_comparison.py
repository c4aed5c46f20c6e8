"""Kettle's comparison of fields. The left field's type, trimming, case and sort direction decide."""

from collections.abc import Sequence

from kettle_bridge.plan.conversion import as_string, convert, is_missing
from kettle_bridge.plan.expressions import Call, Expression, Function, Literal, when
from kettle_bridge.plan.functions.conversion import empty_to_null
from kettle_bridge.plan.functions.logic import negate
from kettle_bridge.plan.functions.ordering import (
    bignumber_key,
    binary_key,
    caseless_key,
    combined_hash,
    compare_bignumbers,
    hash_code,
    is_before,
    is_same,
    scaled_key,
    text_key,
)
from kettle_bridge.plan.lazy import in_storage_of
from kettle_bridge.plan.stream import Field
from kettle_bridge.values.types import BIGNUMBER, BINARY, INTEGER, NUMBER, STRING


def equal(left: Field, right: Field) -> Expression:
    one, other = (_unwrapped(operand, text_key) for operand in _operands(left, right, keep_calls=True))
    # Against a text that is not empty, the bare column does, and Spark can push that into a scan.
    if _is_text(one) or _is_text(other):
        one, other = _unwrapped(one, empty_to_null), _unwrapped(other, empty_to_null)
    return is_same(_folded(one), _folded(other))


def less(left: Field, right: Field) -> Expression:
    return is_before(*_operands(left, right))


def greater(left: Field, right: Field) -> Expression:
    return is_before(*reversed(_operands(left, right)))


def less_or_equal(left: Field, right: Field) -> Expression:
    return negate(greater(left, right))


def greater_or_equal(left: Field, right: Field) -> Expression:
    return negate(less(left, right))


def alike(left: Field, right: Field) -> tuple[Field, Field]:
    """Both values in the type, and under the metadata, by which Kettle compares them."""
    if left.type is INTEGER and right.type is NUMBER:
        return Field(right.holder, convert(left, right.holder)), right
    if left.holder.storage and right.type is left.type is not STRING:
        return left, Field(left.holder, in_storage_of(left.holder, right))
    return left, Field(left.holder, right.value if right.type is left.type else convert(right, left.holder))


def sort_key(field: Field) -> Expression:
    """A plain key in Kettle's ascending order."""
    if field.type is STRING:
        return (caseless_key if field.holder.case_insensitive else text_key)(_compared_text(field))
    if field.type is BIGNUMBER:
        return bignumber_key(field.value)
    return binary_key(field.value) if field.type is BINARY else field.value


def hash_key(field: Field) -> Expression:
    """A plain key that is equal where Java's `equals` says so, whatever the metadata."""
    if field.type is BIGNUMBER:
        return scaled_key(field.value)
    return binary_key(field.value) if field.type is BINARY else field.value


def java_hash(fields: Sequence[Field]) -> Expression:
    """The hash code of an array of these values."""
    return combined_hash(*(hash_code(field.value, kind=field.type) for field in fields))


def map_keys(fields: Sequence[Field]) -> list[Expression]:
    """Plain keys for Kettle's hash maps, where rows meet if they compare equal and their hash codes agree."""
    if sum(field.type is STRING and field.holder.case_insensitive for field in fields) > 1:
        # A change of case in one text can make up for a change in the next.
        return [*map(sort_key, fields), java_hash(fields)]
    return [present(field) if field.type is STRING else hash_key(field) for field in fields]


def present(field: Field) -> Expression:
    """The value, or null where Kettle counts it as null."""
    if field.type is not STRING or not field.holder.environment.empty_is_null:
        return field.value
    return empty_to_null(field.value)


def _compared_text(field: Field) -> Expression:
    text = as_string(field)
    # Text that trimming empties is still not null.
    return present(field) if text is field.value else when(is_missing(field), Literal(None, STRING), text)


def _operands(left: Field, right: Field, keep_calls: bool = False) -> list[Expression]:
    fields = alike(left, right)
    keys: list[Expression]
    if fields[0].type is BIGNUMBER:  # their keys are slow to make
        keys = [compare_bignumbers(*(field.value for field in fields)), Literal(0, INTEGER)]
    else:
        keys = [sort_key(field) for field in fields]
    operands = keys if keep_calls else [_folded(key) for key in keys]
    return operands[::-1] if fields[0].holder.sorted_descending else operands


def _unwrapped(key: Expression, function: Function) -> Expression:
    return key.arguments[0] if isinstance(key, Call) and key.function is function else key


def _is_text(key: Expression) -> bool:
    constant = _folded(key)
    return isinstance(constant, Literal) and constant.type is STRING and bool(constant.value)


def _folded(key: Expression) -> Expression:
    """The key of a constant, as a constant."""
    if isinstance(key, Call) and key.function in (text_key, caseless_key, empty_to_null):
        inner = _folded(key.arguments[0])
        if isinstance(inner, Literal):
            return Literal(None if inner.value is None else key.function.exact(inner.value), STRING)
    return key
