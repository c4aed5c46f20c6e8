"""What Formula and User Defined Java Expression have in common: a list of expressions."""

from collections.abc import Iterator
from dataclasses import dataclass

from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import FieldHolder, position_of, unused_name
from kettle_bridge.values.types import KettleType


@dataclass(frozen=True)
class ComputedField:
    text: str
    declared: KettleType  # a replaced field keeps its own type, whatever this is
    holder: FieldHolder
    position: int


def computed_fields(step: Step) -> list[ComputedField]:
    holders, computed = list(step.input.meta), []
    for options in step.options.all("formula"):
        name, text = options.text("field_name"), options.text("formula_string")
        kind = step.type_named(options.text("value_type"))
        if not name or not text:
            raise step.error("one of its lines has no field name or no expression. Complete it, or remove it.")
        if kind is None:
            raise step.unsupported(f"field '{name}' has no type; give it one", "field without a type")
        size = {"length": options.integer("value_length", -1), "precision": options.integer("value_precision", -1)}
        if replaced := options.text("replace_field"):
            position = step.input.position(replaced)
            holders[position] = holders[position].changed(**size)
        else:
            position = len(holders)
            holders.append(step.new_field(unused_name(name, (old.name for old in holders)), kind, **size))
        computed.append(ComputedField(text, kind, holders[position], position))
    return computed


def visible_fields(rows: Stream, computed: list[ComputedField]) -> Iterator[Field]:
    """An expression also sees the fields that are yet to be computed, as null."""
    yield from rows.fields
    yield from (
        Field(each.holder, Literal(None, each.holder.type))
        for each in computed
        if position_of(each.holder.name, rows.names) is None
    )
