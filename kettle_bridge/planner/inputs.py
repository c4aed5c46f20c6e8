"""The rows that stand in for an input step."""

from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import Origin, UnsupportedError
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.planner.binding import Binding, bind
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import find_step_type
from kettle_bridge.values.fields import RowMeta


def declared_fields(document: TransformationDocument, name: str, settings: Settings) -> RowMeta:
    """The fields that a step says it gives. Where there are none, the host's schema is used."""
    definition, origin = document.steps[name], Origin(document.file, name)
    kind = find_step_type(definition.type)
    if kind and kind.declared_fields:
        return kind.declared_fields(Step(origin, document, definition, settings, {}))
    if not document.previous(name) and definition.options.has("fields/field"):
        raise origin.unsupported(
            f"the Arrow engine cannot read the fields that a {definition.type} step declares", definition.type
        )
    return RowMeta()


def bind_input(
    document: TransformationDocument, name: str, settings: Settings, host: RowMeta, by_position: bool
) -> list[Binding]:
    """The fields that leave an input step, given the host's columns."""
    declared = declared_fields(document, name, settings)
    optional = optional_fields(document, name, settings)
    if by_position:
        present = optional[: max(0, len(host) - len(declared))] if declared else ()
    else:
        present = tuple(holder for holder in optional if host.position(holder.name) is not None)
    return bind(Origin(document.file, name), RowMeta((*declared, *present)), host, by_position)


def optional_fields(document: TransformationDocument, name: str, settings: Settings) -> RowMeta:
    """Fields about the source itself, such as its line number, which the host may leave out."""
    definition = document.steps[name]
    kind = find_step_type(definition.type)
    if kind is None or kind.optional_fields is None:
        return RowMeta()
    return kind.optional_fields(Step(Origin(document.file, name), document, definition, settings, {}))


def input_stream(
    document: TransformationDocument, name: str, settings: Settings, host: RowMeta, by_position: bool
) -> Stream:
    origin = Origin(document.file, name)
    rows = Stream.from_host(origin, name, host)
    fields = []
    for binding in bind_input(document, name, settings, host, by_position):
        arrived, holder = rows.fields[binding.column], binding.holder
        column = arrived.column
        if arrived.type != holder.type:
            from kettle_bridge.plan.conversion import to_declared

            try:
                rows, column = rows.compute(to_declared(arrived, holder), holder.name)
            except UnsupportedError as error:
                raise origin.claim(error) from None
        fields.append(Field(holder, column))
    return rows.select(fields)
