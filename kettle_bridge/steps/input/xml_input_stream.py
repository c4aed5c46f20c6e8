"""XML Input Stream (StAX)."""

from kettle_bridge.connectors.files.xml_events import XmlEvents
from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.expressions import Expression, Unavailable
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import FileInput
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import INTEGER, STRING

# Each field's tag, type and length, in Kettle's order. A length of None is the step's own setting.
_FIELDS = {
    "filename": (STRING, 256),
    "rowNumber": (INTEGER, 10),
    "dataTypeNumeric": (INTEGER, 10),
    "dataTypeDescription": (STRING, 25),
    "xmlLocationLine": (INTEGER, 10),
    "xmlLocationColumn": (INTEGER, 10),
    "xmlElementID": (INTEGER, 10),
    "xmlParentElementID": (INTEGER, 10),
    "xmlElementLevel": (INTEGER, 10),
    "xmlPath": (STRING, 1024),
    "xmlParentPath": (STRING, 1024),
    "xmlDataName": (STRING, None),
    "xmlDataValue": (STRING, None),
}
# Kettle gives the last fields these names, and fills them only if the step has not renamed them.
_FIXED_NAMES = dict(
    zip(
        list(_FIELDS)[6:],
        "xml_element_id xml_parent_element_id xml_element_level xml_path xml_parent_path xml_data_name "
        "xml_data_value".split(),
        strict=True,
    )
)
_NOT_EVENTS = ("filename", "xmlLocationLine", "xmlLocationColumn")


def _holders(step: Step) -> dict[str, FieldHolder]:
    size = to_int(step.resolve(step.options.text("defaultStringLen")), 1024)
    return {
        tag: step.new_field(
            _FIXED_NAMES.get(tag) or step.resolve(step.options.text(f"{tag}Field")), kind, length=length or size
        )
        for tag, (kind, length) in _FIELDS.items()
        if step.options.flag(f"include{tag}Field")
    }


def _resources(step: Step) -> list[Resource]:
    if step.options.flag("sourceFromInput"):
        return []
    name = step.resolve(step.options.text("filename") or "")
    return [Resource(Access.READ, "file", name, from_field=bool(step.document.previous(step.name)))]


@step_type(
    "XMLInputStream",
    "XML Input Stream (StAX)",
    declared_fields=lambda step: RowMeta(_holders(step).values()),
    limits="A DOCTYPE. Using the line and column fields. Renamed fields. A fixed file name after another step.",
    traits=Trait.FETCHES_ROWS,
    resources=_resources,
)
def xml_input_stream(step: Step) -> Stream:
    options, holders, from_text = step.options, _holders(step), step.options.flag("sourceFromInput")
    if any((options.text(f"{tag}Field") or "").lower() != holder.name.lower() for tag, holder in holders.items()):
        raise step.unsupported("renamed fields, which Kettle leaves empty, are not supported", "renamed XML fields")
    if from_text and "filename" in holders:
        raise step.error("it adds the file's name, but reads its XML from a field. Switch that off.")
    name = options.text("sourceFieldName") if from_text else step.resolve(options.text("filename"))
    if step.incoming and not from_text and not step.input.has(name) and not step.may_have_more_fields:
        raise step.unsupported("a fixed file name is not supported after another step", "XML stream after a step")
    skipped, limit = (to_int(step.resolve(options.text(tag)), 0, bits=64) for tag in ("nrRowsToSkip", "rowLimit"))
    codec = "utf-8" if from_text else file_input.codec_of(step, step.resolve(options.text("encoding")) or "UTF-8")
    format = XmlEvents(
        codec, options.flag("enableNamespaces"), "xmlDataValue" in holders, options.flag("enableTrim"), skipped, limit
    )
    is_named = bool(step.incoming) or from_text
    adds_to_result = options.flag("addResultFile") and not from_text
    read = FileInput.read(
        step,
        file_input.named_files(step, holds_content=from_text, repeats=from_text)
        if is_named
        else file_input.one_file(step),
        format,
        [file_input.extra(step, "file", "given")],
        _resources(step),
        (step.input, [name]) if is_named else None,
        result_comment="File was read by an XML Input Stream step" if adds_to_result else None,
    )
    values: dict[str, Expression] = dict(
        zip((tag for tag in _FIELDS if tag not in _NOT_EVENTS), read.columns, strict=True)
    )
    values["filename"], rows = read.facts["given"], read.rows
    for tag, holder in holders.items():
        rows = rows.append(holder, values.get(tag) or Unavailable("only PDI's XML parser knows this position", INTEGER))
    return rows
