"""Property Input."""

from collections.abc import Iterator
from dataclasses import replace

from kettle_bridge.connectors.files.property_format import PropertyFormat
from kettle_bridge.connectors.files.reading import ROW_IN_FILE
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.functions.arithmetic import subtract
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import file_input
from kettle_bridge.steps.common.file_input import ROW_NUMBER, Extra, FileInput
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta
from kettle_bridge.values.types import INTEGER, STRING


def _fields(step: Step) -> RowMeta:
    return file_input.listed_fields(step, trims=False, resolves_names=True)


def _extras(step: Step) -> list[Extra]:
    options = step.options
    extras = file_input.name_and_number(step, 500, ROW_IN_FILE if options.flag("resetrownumber") else ROW_NUMBER)
    if options.flag("ini_section") and (name := step.resolve(options.text("ini_section_field"))):
        extras.append(Extra(step.new_field(name, STRING, length=500), "section"))
    return extras + file_input.additional_fields(step)


def _resources(step: Step) -> Iterator[Resource]:
    return file_input.file_resources(step, step.options.text("filename_Field"), step.options.flag("filefield"))


@step_type(
    "PropertyInput",
    "Property Input",
    declared_fields=_fields,
    optional_fields=lambda step: file_input.holders_of(_extras(step)),
    limits="An error hop. A limit while the row number is reset. In INI files, `${...}` and a backslash at a line's "
    "end. Keys come in the order that they have on Java 11 and later.",
    traits=Trait.FETCHES_ROWS,
    resources=_resources,
    given_file=lambda step: file_input.given_file(step, suffixes=(".properties", ".ini")),
)
def property_input(step: Step) -> Stream:
    options, in_field, extras = step.options, step.options.flag("filefield"), _extras(step)
    is_ini = (options.text("file_type") or "").lower() in ("ini", "ini file")
    if step.document.error_target(step.name) or (options.flag("resetrownumber") and file_input.row_limit(step)):
        raise step.unsupported("an error hop, and a limit while the row number is reset, are not supported")
    if not is_ini and any(each.fact == "section" for each in extras):
        raise step.error("it adds the section's name, but a properties file has no sections. Switch that off.")
    format = PropertyFormat(
        file_input.codec_of(step, step.resolve(options.text("encoding")) or "UTF-8") if is_ini else None,
        step.resolve(options.text("section")),
        dict(step.settings.variables),
        options.flag("resolvevaluevariable"),
    )
    read = FileInput.read(
        step,
        file_input.named_files(step) if in_field else file_input.listed_files(step, needs_files=True),
        format,
        [each for each in extras if each.fact != "section"],
        _resources(step),
        (step.input, [options.text("filename_Field")]) if in_field else None,
        limit=file_input.row_limit(step),
        result_comment="File was read by a Property Input step" if options.flag("isaddresult", default=True) else None,
    )
    key, value, section = read.columns
    lines = options.all("fields/field")
    texts = file_input.trimmed_texts(
        step, [value if (line.text("column") or "").lower() == "value" else key for line in lines]
    )
    rows = file_input.with_converted(read.rows, _fields(step), texts)
    facts = {**read.facts, "section": section}
    if ROW_IN_FILE in facts:  # Kettle resets it to 0
        facts[ROW_IN_FILE] = subtract(facts[ROW_IN_FILE], Literal(1, INTEGER))
    rows = file_input.repeating_if_empty(step, rows, texts, by_default=False)
    return replace(read, extras=extras, facts=facts).with_extras(rows)
