"""Steps that the host's rows can replace, and the fields that they declare."""

from functools import partial
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import StepType, register
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import STRING


def _field(step: Step, element: Element, name: str | None, no_length: int = -1, **formats: Any) -> FieldHolder:
    kind = step.type_named(element.text("type")) or STRING
    length, precision = element.integer("length", no_length), element.integer("precision", no_length)
    return step.new_field(name, kind, length=length, precision=precision, **formats)


def _plain_fields(step: Step, no_length: int) -> RowMeta:
    named = [element for element in step.options.all("fields/field") if element.text("name")]
    return RowMeta(_field(step, element, element.text("name"), no_length) for element in named)


_TRAITS = {
    "Injector": Trait.FED_BY_CALLER | Trait.INJECTOR,
    "MappingInput": Trait.FED_BY_CALLER | Trait.MAPPING_INPUT,
}

for _id, _title, _declared in (
    ("Injector", "Injector", partial(_plain_fields, no_length=-2)),
    ("MappingInput", "Mapping Input", partial(_plain_fields, no_length=-1)),
):
    register(
        StepType(
            _id,
            _title,
            None,
            _declared,
            traits=_TRAITS.get(_id, Trait.NONE) | Trait.FETCHES_ROWS,
        )
    )
