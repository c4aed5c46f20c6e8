"""What the steps that make fields from typed-in text have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import RowError
from kettle_bridge.plan.conversion import convert
from kettle_bridge.plan.expressions import Expression, Literal
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import formats_in
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import FieldHolder, RowMeta, retyped, unused_name
from kettle_bridge.values.types import STRING, KettleType


def formatted_field(step: Step, entry: Element, **changes: Any) -> FieldHolder:
    """A `<field>` with a format. A format that it lacks is none, not the type's default."""
    formats = formats_in(entry)
    return step.new_field(entry.text("name"), step.type_named(entry.text("type")) or STRING, **formats | changes)


def named_fields(step: Step) -> list[Element]:
    return [entry for entry in step.options.all("fields/field") if entry.text("name")]


def declared_fields(step: Step) -> RowMeta:
    return row_of([formatted_field(step, entry) for entry in named_fields(step)])


def row_of(holders: list[FieldHolder]) -> RowMeta:
    """With `_1` after a name that is taken."""
    row: list[FieldHolder] = []
    for holder in holders:
        row.append(holder.changed(name=unused_name(holder.name, (earlier.name for earlier in row))))
    return RowMeta(row)


def empty_text(step: Step, holder: FieldHolder) -> str:
    """The value for "Set empty string", which Kettle puts into a field of any type."""
    if holder.type is not STRING:
        raise step.unsupported(f"empty text in the {holder.type} field '{holder.name}' is not supported", "empty text")
    return ""


def replacement(text: str | None, holder: FieldHolder, mask: str | None = None) -> Expression:
    """Text as a value of a field, read with that field's formats. If it cannot be, a row that needs it fails."""
    source = retyped(holder, STRING).changed(mask=mask or holder.mask)
    return convert(Field(source, Literal(text, STRING)), holder)


def generated_rows(step: Step, holders: RowMeta, rows: list[tuple[Any, ...]], repeat: int = 1) -> Stream:
    """Steps that lead here still run, though nothing reads their rows."""
    step.effects += [stream.operator for stream in step.incoming.values()]
    return step.constant_rows(list(holders), rows, repeat)


def required_type(step: Step, entry: Element) -> KettleType:
    kind = step.type_named(entry.text("type"))
    if kind is None:
        raise step.error(f"field '{entry.text('name')}' has no type. Choose one.")
    return kind


@contextmanager
def reading(step: Step, holder: FieldHolder) -> Iterator[None]:
    """Name the field if its constant cannot be read."""
    try:
        yield
    except RowError as error:
        raise step.error(f"field '{holder.name}': {error}") from None
