"""Text File Output, its older generation, and Hadoop's."""

from dataclasses import replace

from kettle_bridge.connectors.files.output import FileOutput
from kettle_bridge.connectors.files.text_writer import TextFileWriter, TextLayout
from kettle_bridge.documents.element import to_int
from kettle_bridge.jdk.strings import java_trim
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.file_sinks import (
    check_name,
    file_output,
    listed_fields,
    rows_as_written,
    write,
    written_file,
)
from kettle_bridge.steps.common.text_line import LineFormat, listed_cells
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import register, step_type
from kettle_bridge.steps.traits import Trait

_LINE_ENDS = {"dos": "\r\n", "unix": "\n", "cr": "\r", "none": ""}
_COMPRESSIONS = {"None": None, "Zip": "zip", "GZip": "gzip"}


def _split_every(step: Step) -> int:
    return to_int(step.resolve(step.options.text("file/splitevery")), 0)


def _compression(step: Step) -> str:
    return step.options.text("compression") or ("Zip" if step.options.flag("file/zipped") else "None")


def _output(step: Step) -> FileOutput:
    options = step.options
    adds_to_result = options.flag("file/add_to_result_filenames", True)
    return file_output(
        step,
        suffix="_0" * options.flag("file/split") + "_null" * options.flag("file/haspartno"),
        numbering="_{}" if _split_every(step) > 0 else "",
        compression=_COMPRESSIONS.get(_compression(step)),
        appends=options.flag("file/append"),
        makes_folder=options.flag("create_parent_folder", True),
        result_comment="This file was created with a text file output step" if adds_to_result else None,
    )


def _is_command(step: Step) -> bool:
    return step.definition.type == "TextFileOutputLegacy" and step.options.flag("file/is_command")


def _resources(step: Step) -> list[Resource]:
    if _is_command(step):
        return [Resource(Access.START, "command", step.resolve(step.options.text("file/name") or ""))]
    if step.options.flag("fileNameInField"):
        return [Resource(Access.WRITE, "file", step.options.text("fileNameField") or "", from_field=True)]
    return [] if step.options.flag("file/servlet_output") else [written_file(step, _output(step))]


@step_type(
    "TextFileOutput",
    "Text File Output",
    limits="Snappy. Output to a command or a servlet. An enclosure that can overlap itself.",
    written_fields=listed_fields,
    traits=Trait.HAS_EFFECTS | Trait.ONLY_ADDS_FIELDS,
    resources=_resources,
)
def text_file_output(step: Step) -> Stream:
    if step.is_output:
        return rows_as_written(step)
    options, rows = step.options, step.input
    if _is_command(step):
        raise step.unsupported("output to a command is not supported", "Text File Output to a command")
    if cluster := options.text("file/source_configuration_name"):
        message = f"the named cluster '{cluster}' is not supported; clear it, and name the file by its hdfs: URI"
        raise step.unsupported(message, "named cluster")
    if _compression(step) not in _COMPRESSIONS:
        raise step.unsupported(f"the compression {_compression(step)} is not supported")
    output, has_name_field = _output(step), options.flag("fileNameInField")
    if not has_name_field:
        check_name(step, output)
    elif output.compression and to_int(step.settings.variables.get("KETTLE_FILE_OUTPUT_MAX_STREAM_COUNT"), 0) > 0:
        raise step.unsupported("KETTLE_FILE_OUTPUT_MAX_STREAM_COUNT is not supported for compressed files")
    # Kettle opens the file whatever the fields are, and looks for them only once a row arrives.
    dumps = options.flag("file/fast_dump")
    cells = [] if rows.never_has_rows else listed_cells(step, rows, options.text("encoding") or "UTF-8", dumps)
    format = LineFormat.of(step, cells, dumps)
    line_end = _LINE_ENDS.get((options.text("format") or "").lower(), "\n")
    headings, ending = format.headings(cells) + format.encoded(line_end), step.resolve(options.text("endedLine") or "")
    layout = TextLayout(
        format.line_codec,
        header=headings * options.flag("header"),
        footer=headings * options.flag("footer"),
        ending=format.encoded(ending) if java_trim(ending) else b"",
    )
    writer = TextFileWriter(
        output,
        layout,
        opens_at_start=not options.flag("file/do_not_open_new_file_init"),
        split_every=_split_every(step),
        header_when_appending=step.environment.get("KETTLE_COMPATIBILITY_TEXT_FILE_OUTPUT_APPEND_NO_HEADER") != "Y",
        name_variables=dict(step.settings.variables) if has_name_field else None,
    )
    names = [as_string(rows[options.text("fileNameField")])] if has_name_field else []
    return write(rows, writer, [format.line(cells, line_end), *names], _resources(step))


register(replace(text_file_output, id="TextFileOutputLegacy", title="Text File Output (old)"))
register(replace(text_file_output, id="HadoopFileOutputPlugin", title="Hadoop File Output"))
