"""What a Calculator function is given, and what it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kettle_bridge.plan.conversion import as_type
from kettle_bridge.plan.expressions import Expression, Literal, can_fail, when
from kettle_bridge.plan.functions.logic import any_of, fail, is_null
from kettle_bridge.plan.stream import Field
from kettle_bridge.steps.common.text_fields import required
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import STRING, DataType, KettleType


@dataclass(frozen=True)
class Operands:
    step: Step
    a: Field
    b: Field
    c: Field
    target: FieldHolder


@dataclass(frozen=True)
class Calculation:
    make: Callable[[Operands], Expression]
    default_type: KettleType | None  # of a new field that names none
    # The type that Kettle takes the result to have, where that can differ from the type that it has.
    assumed_type: Callable[[Operands], DataType] | None = None


def type_of_a(operands: Operands) -> DataType:
    return operands.a.type


def operand(field: Field, kind: DataType) -> Expression:
    """The field as `kind`. Kettle fails on text that turns out to hold no value."""
    assert isinstance(kind, KettleType)
    value = as_type(field, kind)
    if field.type is not STRING or kind is STRING:
        return value
    return null_if_any_is([field], required(value, field.name))


def null_if_any_is(fields: Sequence[Field], value: Expression) -> Expression:
    """Kettle looks for nulls before it converts anything, so then nothing can fail."""
    unknown = [field.value for field in fields if not isinstance(field.value, Literal) or field.value.value is None]
    return when(any_of(*map(is_null, unknown)), Literal(None, value.type), value) if unknown else value


def on_operands(make: Callable[..., Expression], fields: Sequence[Field], kinds: Sequence[DataType]) -> Expression:
    """`make` gives null for null, and is given the fields as those kinds."""
    values = [operand(field, kind) for field, kind in zip(fields, kinds, strict=True)]
    may_hide_null = any(field.holder.output_padding for field in fields)
    return null_if_any_is(fields, make(*values)) if may_hide_null or any(map(can_fail, values)) else make(*values)


def wrong_type(fields: Sequence[Field]) -> Expression:
    first = fields[0]
    message = f"this calculation does not work on the {first.type} '{first.name}'"
    return null_if_any_is(fields, fail(message=message, returns=first.type))
