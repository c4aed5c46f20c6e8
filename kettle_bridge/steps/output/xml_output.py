"""XML Output, spelt as the Woodstox library does for Kettle."""

import re
from functools import partial

from kettle_bridge.connectors.files.output import FileOutput
from kettle_bridge.connectors.files.text_writer import TextFileWriter, TextLayout
from kettle_bridge.plan.conversion import as_string, is_missing
from kettle_bridge.plan.expressions import Expression, when
from kettle_bridge.plan.functions.conversion import is_empty
from kettle_bridge.plan.functions.logic import coalesce, is_null
from kettle_bridge.plan.functions.serializing import xml_text
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.file_sinks import (
    check_name,
    file_output,
    listed_fields,
    rows_as_written,
    write,
    written_file,
)
from kettle_bridge.steps.common.text_fields import constant, formats_in, joined
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import codec_for
from kettle_bridge.values.types import STRING

_CODECS = re.compile(r"utf-8|utf-16-[bl]e|ascii|iso8859-\d+|cp1252")


def _output(step: Step) -> FileOutput:
    file = step.options.child("file")
    return file_output(
        step,
        numbering="_{:05}" if file.integer("splitevery", 0) > 0 else "",
        first_number=1,
        compression="zip" if file.flag("zipped") else None,
        makes_folder=False,
        result_comment="This file was created with a xml output step" if file.flag("add_to_result_filenames") else None,
    )


def _resources(step: Step) -> list[Resource]:
    return [] if step.options.flag("file/servlet_output") else [written_file(step, _output(step))]


@step_type(
    "XMLOutput",
    "XML Output",
    limits="Output to a servlet. Encodings other than Unicode's, ASCII, ISO 8859 and windows-1252.",
    written_fields=partial(listed_fields, name_tag="element"),
    traits=Trait.HAS_EFFECTS,
    resources=_resources,
)
def xml_output(step: Step) -> Stream:
    if step.is_output:
        return rows_as_written(step, "element")
    options, rows, output = step.options, step.input, _output(step)
    check_name(step, output)
    encoding = options.text("encoding") or "UTF-8"
    mark, codec = ("\ufeff", "utf-16-be") if encoding.upper() == "UTF-16" else ("", codec_for(encoding))
    if not _CODECS.fullmatch(codec):
        raise step.unsupported(f"the encoding {encoding} is not supported", "encoding")
    root, namespace = _name(step, options.text("xml_main_element"), codec), options.text("name_space")
    if namespace and re.search(r'[\s"<>\\^`{|}]|%(?![0-9a-fA-F]{2})', namespace):
        raise step.error(f"its namespace '{namespace}' is not a URI. Correct it.")
    declared = f' xmlns="{xml_text.exact(namespace, codec=codec, in_attribute=True)}"' if namespace else ""
    layout = TextLayout(
        codec,
        opening=f"{mark}<?xml version='1.0' encoding='{encoding}'?>\n<{root}{declared}>\n".encode(codec, "replace"),
        closing=f"</{root}>\n".encode(codec),
    )
    opens, every = not options.flag("file/do_not_open_newfile_init"), options.integer("file/splitevery", 0)
    row = constant("") if rows.never_has_rows else _row(step, rows, codec)
    rows = write(rows, TextFileWriter(output, layout, opens, every), [row], _resources(step))
    for line in options.all("fields/field"):
        if rows.has(name := line.text("name")):
            sized = rows[name].changed(length=line.integer("length", -1), precision=line.integer("precision", -1))
            rows = rows.put(rows.position(name), sized.holder, sized.value)
    return rows


def _row(step: Step, rows: Stream, codec: str) -> Expression:
    lines, name = step.options.all("fields/field"), _name(step, step.options.text("xml_repeat_element"), codec)
    # A field that is listed twice has the formats of its last line both times.
    formatted = {
        rows.position(line.text("name")): rows[line.text("name")].changed(**formats_in(line)) for line in lines
    }
    attributes: list[Expression] = []
    content: list[Expression | str] = []
    for at, line in enumerate(lines):
        field = formatted[rows.position(line.text("name"))]
        tag = _name(step, line.text("element") or line.text("name"), codec)
        if line.text("content_type") == "Attribute":
            attributes.append(_attribute(step, field, tag, codec))
            continue
        element = _element(field, tag, codec)
        omits = step.options.flag("file/omit_null_values")
        content += [" " * bool(at), when(is_missing(field), constant(""), element) if omits else element]
    for at, tag in enumerate([] if lines else rows.names):
        content += [" " * bool(at), _element(rows[tag], _name(step, tag, codec), codec)]
    start, inside = joined(f"<{name}", *attributes), joined(*content)
    whole = joined(start, ">", inside, f"</{name}>\n")
    return whole if " " in content else when(is_empty(inside), joined(start, " />\n"), whole)


def _element(field: Field, tag: str, codec: str) -> Expression:
    value = xml_text(as_string(field), codec=codec, in_attribute=False)
    return coalesce(joined(f"<{tag}>", value, f"</{tag}>"), constant(f"<{tag} />"))


def _attribute(step: Step, field: Field, tag: str, codec: str) -> Expression:
    setting = step.settings.variables.get("KETTLE_COMPATIBILITY_XML_OUTPUT_NULL_VALUES", "").upper()
    for_null = f' {tag}="null"' if field.type is STRING and setting in ("Y", "YES", "TRUE", "1") else ""
    value = coalesce(xml_text(as_string(field), codec=codec, in_attribute=True), constant(""))
    return when(is_null(field.value), constant(for_null), joined(f' {tag}="', value, '"'))


def _name(step: Step, name: str | None, codec: str) -> str:
    """Kettle does not check names, and neither does this."""
    if not name:
        raise step.error("an element has no name. Give it one.")
    if name.encode(codec, "replace").decode(codec) != name:
        raise step.unsupported(f"the name '{name}' cannot be written in the step's encoding", "XML name")
    return name
