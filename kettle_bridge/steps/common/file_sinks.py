"""What the steps that write files have in common."""

from collections.abc import Sequence
from typing import Any

from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.output import FileOutput
from kettle_bridge.documents.element import Element
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.plan.expressions import Expression
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.programs import Program
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.passwords import password_in
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import unused_name


def file_output(step: Step, **settings: Any) -> FileOutput:
    """From the options below `<file>` that all such steps share. `settings` add to them, or replace them."""
    file, environment = step.options.child("file"), step.environment
    if file.flag("servlet_output"):
        raise step.unsupported("output to a Carte servlet is not supported", "servlet output")
    mask = "'_'yyyyMMdd" * file.flag("add_date") + "'_'HHmmss" * file.flag("add_time")
    if file.flag("SpecifyFormat"):
        mask = file.text("date_time_format") or mask
    extension = step.resolve(file.text("extention"))
    shared = {
        "base": step.resolve(file.text("name") or ""),
        "stamp": DateFormat(mask, environment.locale, environment.timezone, True) if mask else None,
        "suffix": "_0" * file.flag("split"),  # the number of the step's copy
        "extension": f".{extension}" if extension else "",
        "makes_folder": file.flag("create_parent_folder"),
    }
    return FileOutput(step.origin, **{**shared, **settings})


def written_file(step: Step, output: FileOutput) -> Resource:
    """Its name without the date, and with the first number."""
    ending = {"zip": ".zip", "gzip": output.extension + ".gz"}.get(output.compression or "", output.extension)
    varying = "*" if output.stamp else ""
    numbers = "_*" if output.numbering else ""
    template = name_template(step.options.child("file"), output.base) + output.suffix + numbers.replace("*", "{number}")
    name = output.base + varying + output.suffix + numbers
    return Resource(Access.WRITE, "file", name + ending, template=template + ending)


def name_template(file: Element, base: str) -> str:
    """The name, with a mark for any date and time that the options below `<file>` add."""
    if file.flag("SpecifyFormat") and file.text("date_time_format"):
        return base + "{date}"
    return base + "_{date}" * file.flag("add_date") + "_{time}" * file.flag("add_time")


def check_name(step: Step, output: FileOutput) -> None:
    if not output.base:
        raise step.error("it names no file. Give it a file name.")
    if locate(output.base).archive:
        raise step.unsupported("writing into an archive is not supported; use the step's compression", "zip: output")


def sheet_password(step: Step) -> str | None:
    """None for a sheet that is not protected."""
    return password_in(step, "file/password") if step.options.flag("file/protect_sheet") else None


def write(rows: Stream, program: Program, arguments: Sequence[Expression], resources: Sequence[Resource]) -> Stream:
    """The same rows, once they are written."""
    return rows.external(Write, program, arguments, (), resources=tuple(resources))[0]


def listed_fields(step: Step, names: Sequence[str], name_tag: str | None = None) -> list[tuple[str, str]]:
    """Each field with the name under which it is written; all fields if the step lists none."""
    lines = step.options.all("fields/field")
    pairs = [(line.text("name") or "", (name_tag and line.text(name_tag)) or line.text("name") or "") for line in lines]
    return pairs or [(name, name) for name in names]


def rows_as_written(step: Step, name_tag: str | None = None) -> Stream:
    """For a step that is named as the output: it writes nothing, and gives the rows that it would have written."""
    rows, fields = step.input, []  # type: ignore[var-annotated]
    for source, name in listed_fields(step, rows.names, name_tag):
        free = unused_name(name, (field.name for field in fields))
        fields.append(rows.fields[rows.position(source)].changed(name=free))
    return rows.select(fields)
