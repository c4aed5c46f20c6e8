from functools import partial

from kettle_bridge.documents.element import Element
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import StepType, register
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import STRING


def declared_fields(step: Step, no_length: int) -> RowMeta:
    def field(element: Element) -> FieldHolder:
        kind = step.type_named(element.text("type")) or STRING
        length, precision = element.integer("length", no_length), element.integer("precision", no_length)
        return step.new_field(element.text("name"), kind, length=length, precision=precision)

    return RowMeta(field(element) for element in step.options.all("fields/field") if element.text("name"))


_TRAITS = Trait.FED_BY_CALLER | Trait.FETCHES_ROWS | Trait.INJECTOR
register(StepType("Injector", "Injector", None, partial(declared_fields, no_length=-2), traits=_TRAITS))
