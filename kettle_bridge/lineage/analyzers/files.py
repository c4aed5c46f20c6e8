"""Steps that read or write text, CSV, Excel, JSON and XML files."""

import re
from collections.abc import Iterator

from kettle_bridge.documents.element import Element
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.locations import file_properties
from kettle_bridge.lineage.analysis.output_fields import Link, OutputField, links_from
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.planned import from_plan, settings_of
from kettle_bridge.lineage.analyzers.registry import analyzes_steps
from kettle_bridge.lineage.analyzers.sinks import write_listed
from kettle_bridge.planner.inputs import optional_fields

# The switch that makes a step take its files from a field, and the tags that may name that field.
_SWITCHES = ("accept_filenames", "IsInFields", "filefield")
_NAMING_TAGS = ("accept_field", "XmlField", "valueField", "YamlField", "DynamicFilenameField", "filename_field")
# The tags that name a field about the file, each with the switch for it if there is one.
_FILE_FACTS = {
    "include_field": "include",
    "rownum_field": "rownum",
    "ini_section_field": "ini_section",
    **dict.fromkeys(("error_count_field", "error_fields_field", "error_text_field"), "error_ignored"),
    **dict.fromkeys(("sheetfield", "sheetrownumfield", "rownumfield", "shortFileFieldName", "pathFieldName"), ""),
    **dict.fromkeys(("hiddenFieldName", "lastModificationTimeFieldName", "uriNameFieldName"), ""),
    **dict.fromkeys(("rootUriNameFieldName", "extensionFieldName", "sizeFieldName"), ""),
}
_CSV = ("CsvInput", "ParallelGzipCsvInput")
_PARSERS = ("JsonInput", "getXMLData", "YamlInput")
_KEEP_INCOMING_FIELDS = (*_PARSERS, "LoadFileInput", "PropertyInput", "GetFileNames")


def _listed_files(step: StepAnalysis) -> Iterator[dict[str, str]]:
    if location := step.option("filename"):
        yield file_properties(location)
    listing = step.options.child("file")
    masks = [*listing.all("filemask"), *[Element("filemask")] * len(listing.children)]
    for name, mask in zip(listing.all("name"), masks, strict=False):
        if name.value:
            found, pattern = file_properties(step.resolve(name.value)), step.resolve(mask.value)
            plain = pattern.replace("\\.", ".")
            if re.fullmatch(r"[\w .-]+", plain):  # a mask that is a name
                pattern = plain
            yield {"path": f"{found['path']}/{pattern}", "file_name": pattern} if pattern else found


def _naming_tag(step: StepAnalysis) -> str | None:
    """The option that names the field with the file's name or content, if the step takes one."""
    is_on = bool(step.hops) if step.type in _CSV else any(map(step.options.flag, _SWITCHES))
    return next((tag for tag in _NAMING_TAGS if step.options.text(tag)), None) if is_on else None


def _files_read(step: StepAnalysis, tag: str | None) -> list[Datasource]:
    listed = [file_properties(step.named_by(tag))] if tag else list(_listed_files(step))
    return [file for properties in listed if (file := step.source(**properties))]


@analyzes_steps(
    *_CSV, *_PARSERS, "FixedInput", "TextFileInput", "OldTextFileInput", "HadoopFileInputPlugin", "ExcelInput"
)
@analyzes_steps("PropertyInput", "LoadFileInput")
def file_input(step: StepAnalysis) -> None:
    options, tag = step.options, _naming_tag(step)
    parses_a_field = tag and step.type in _PARSERS and not (options.flag("IsAFile") or options.flag("readurl"))
    if parses_a_field and from_plan(step) is None:
        return
    naming = step.fields([options.text(tag)] if tag else [])
    files = [] if parses_a_field else _files_read(step, tag)
    if not tag or not (step.type in _KEEP_INCOMING_FIELDS or options.flag("passing_through_fields")):
        step.clear()
    elif options.flag("removeSourceField"):
        step.remove(options.text(tag))
    step.record_use((node for field in naming for node in field.nodes), "filter")
    for field in options.all("fields/field"):
        name, path = step.resolve(field.text("name")), step.resolve(field.text("path") or field.text("xpath"))
        links = [Link(file.column(name)) for file in files if name]
        if parses_a_field:
            links = [link for source in naming for link in links_from(source, f"extract[{path}]", "transformation")]
        step.add(name, links, field.text("type") or "String")
    _add_file_facts(step, tag)


def _add_file_facts(step: StepAnalysis, naming_tag: str | None) -> None:
    options = step.options
    names = [options.text(tag) for tag, switch in _FILE_FACTS.items() if options.flag(switch, default=True)]
    if step.type == "ExcelInput":
        names.append(options.text("filefield"))
    elif step.type in _CSV and options.flag("include_filename"):
        names.append(options.text("filename_field"))
    types = {holder.name: str(holder.type) for holder in optional_fields(step.document, step.name, settings_of(step))}
    for name in filter(None, names):
        sources = [options.text(naming_tag)] if naming_tag else []
        step.derive(name, sources, "file property", type=types.get(name, "String"))


@analyzes_steps("GetFileNames")
def file_names(step: StepAnalysis) -> None:
    """It lists files and reads none."""
    tags = ("filename_field", "wildcard_field", "exclude_wildcard_field") if step.options.flag("filefield") else ()
    if not tags:
        step.clear()
    sources = step.fields(map(step.options.text, tags))
    links = [link for field in sources for link in links_from(field, "list files", "transformation")]
    for holder in optional_fields(step.document, step.name, settings_of(step)):
        step.output.put(OutputField(holder, True, links, "list files"))


@analyzes_steps("XMLInputStream")
def xml_stream(step: StepAnalysis) -> None:
    step.clear()
    from_field = step.input.find(step.options.text("filename") or "") if step.hops else None
    file = step.source(**file_properties(step.named_by("filename") if from_field else step.option("filename")))
    step.record_use(from_field.nodes if from_field else (), "filter")
    for switch in step.options.children:
        if switch.tag.startswith("include") and switch.value == "Y":
            step.read(step.options.text(switch.tag.removeprefix("include")), file)


@analyzes_steps("CubeInput")
def serialized_input(step: StepAnalysis) -> None:
    step.clear()
    file = step.source(**file_properties(step.option("file/name")))
    step.output.supply = lambda name: [Link(file.column(name))] if file else []
    step.output.supplied_by = [file] if file else []


@analyzes_steps("TextFileOutput", "TextFileOutputLegacy", "HadoopFileOutputPlugin", "SQLFileOutput", "CubeOutput")
@analyzes_steps("ExcelOutput", "TypeExitExcelWriterStep", "XMLOutput")
def file_output(step: StepAnalysis) -> None:
    options = step.options
    if options.flag("fileNameInField"):
        step.use(options.text("fileNameField"))
        location = step.named_by("fileNameField")
    else:
        location = step.option("file/name")
    if options.flag("file/SpecifyFormat") and options.text("file/date_time_format"):
        location += "{date}"
    else:
        stamps = {"add_date": "_{date}", "add_time": "_{time}"}
        location += "".join(stamp for tag, stamp in stamps.items() if options.flag(f"file/{tag}"))
    if extension := step.option("file/extention") or step.option("file/extension"):
        location += f".{extension}"
    is_a_file = not options.flag("file/servlet_output")
    write_listed(step, step.destination(**file_properties(location)) if is_a_file else None)


@analyzes_steps("JsonOutput")
def json_output(step: StepAnalysis) -> None:
    operation = step.options.text("operation_type")
    if operation != "outputvalue":
        file_output(step)
    if operation != "writetofile":
        names = [field.text("name") for field in step.options.all("fields/field")]
        step.derive(step.options.text("outputValue"), names, "to_json", type="String")
