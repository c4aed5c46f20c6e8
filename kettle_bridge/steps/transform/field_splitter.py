from kettle_bridge.documents.element import Element
from kettle_bridge.plan.conversion import as_string, convert_text
from kettle_bridge.plan.expressions import Expression, when
from kettle_bridge.plan.functions import text
from kettle_bridge.plan.functions.conversion import empty_to_null
from kettle_bridge.plan.functions.logic import element, fail, is_null, make_list
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import formats_in, text_field, trim_side
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import retyped
from kettle_bridge.values.types import STRING


@step_type("FieldSplitter", "Split Fields", limits="No new fields, or one without a type.", traits=Trait.ROW_BY_ROW)
def split_fields(step: Step) -> Stream:
    source = text_field(step, step.input, step.options.text("splitfield"))
    lines = step.options.all("fields/field")
    if not lines:
        raise step.unsupported("splitting a field into no fields is not supported")
    by_id = lines[0].text("id") is not None
    stream, pieces = step.input.compute(_pieces(step, as_string(source), by_id), source.name)
    position = stream.position(source.name)
    for index, line in enumerate(lines):
        kind = step.type_named(line.text("type"))
        if kind is None:
            raise step.unsupported(f"the new field '{line.text('name')}' has no type", "field without a type")
        holder = step.new_field(line.text("name"), kind, **formats_in(line), trim=trim_side(line.text("trimtype")))
        piece = _piece_by_id(step, pieces, line) if by_id else element(pieces, index=index)
        if kind is STRING and step.environment.empty_is_null:
            piece = empty_to_null(piece)
        as_text = Field(retyped(holder, STRING), piece)
        value = convert_text(as_text, holder, line.text("nullif"), line.text("ifnull"), holder.trim)
        stream = stream.put(position, holder, value) if index == 0 else stream.append(holder, value)
    width = len(step.input.fields)
    return stream.select(stream.fields[: position + 1] + stream.fields[width:] + stream.fields[position + 1 : width])


def _pieces(step: Step, value: Expression, by_id: bool) -> Expression:
    delimiter, enclosure = (step.resolve(step.options.text(tag)) for tag in ("delimiter", "enclosure"))
    if delimiter is None and not by_id:
        raise step.error("it has no delimiter. Give it one.")
    if by_id:
        value = when(is_null(value), fail(message="null cannot be split by ID", returns=STRING), value)
    if delimiter is None:
        return make_list(value)
    if delimiter and not enclosure:
        return text.split(value, delimiter=delimiter, keep_trailing=False)
    remove = (step.environment.get("KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE") or "").lower() == "true"
    return text.split_enclosed(value, delimiter=delimiter, enclosure=enclosure or "", remove_enclosure=remove)


def _piece_by_id(step: Step, pieces: Expression, line: Element) -> Expression:
    prefix = line.text("id")
    if prefix is None:
        raise step.error(f"field '{line.text('name')}' has no ID, though the first field has. Give it one.")
    return text.first_with_prefix(pieces, prefix=prefix, remove_prefix=line.flag("idrem"))
