"""Property Output."""

from kettle_bridge.connectors.files.output import FileOutput
from kettle_bridge.connectors.files.properties_writer import PropertiesWriter
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.file_sinks import check_name, file_output, written_file
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


def _output(step: Step) -> FileOutput:
    extension = step.options.text("file/extention")
    comment = "File [{0}] was added to result filenames" if step.options.flag("file/AddToResult") else None
    return file_output(step, extension=f".{extension}" if extension else "", result_comment=comment)


def _name_field(step: Step) -> str | None:
    return step.resolve(step.options.text("fileNameField") or "") if step.options.flag("fileNameInField") else None


def _resources(step: Step) -> list[Resource]:
    field = _name_field(step)
    return [written_file(step, _output(step)) if field is None else Resource(Access.WRITE, "file", field, None, True)]


@step_type(
    "PropertyOutput",
    "Property Output",
    error_code="PROPSOUTPUTO001",
    limits="The lines are in the order of Java 11 and 17.",
    traits=Trait.HAS_EFFECTS | Trait.KEEPS_VALUES,
    resources=_resources,
)
def property_output(step: Step) -> Stream:
    options, rows, output = step.options, step.input, _output(step)
    if step.is_output:
        return rows
    names = [options.text("keyfield"), options.text("valuefield")]
    if _name_field(step) is None:
        check_name(step, output)
    else:
        names.append(_name_field(step))
    date_format = DateFormat("EEE MMM dd HH:mm:ss zzz yyyy", "en_US", step.environment.timezone, False)
    writer = PropertiesWriter(output, step.resolve(options.text("comment")), options.flag("file/append"), date_format)
    arguments = [as_string(rows[name]) for name in names]
    return rows.external(Write, writer, arguments, (), keeps_rows=False, resources=tuple(_resources(step)))[0]
