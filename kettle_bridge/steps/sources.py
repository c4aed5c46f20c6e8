"""Steps that the host's rows can replace, and the fields that they declare."""

from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import StepType, register
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import STRING


def _plain_fields(step: Step) -> RowMeta:
    return RowMeta(
        step.new_field(
            field.text("name"),
            step.type_named(field.text("type")) or STRING,
            length=field.integer("length", -2),
            precision=field.integer("precision", -2),
        )
        for field in step.options.all("fields/field")
    )


register(StepType("Injector", "Injector", None, _plain_fields))
