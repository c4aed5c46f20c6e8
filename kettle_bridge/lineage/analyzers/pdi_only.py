"""Readers and writers that only PDI runs, so that no plan or resource says what they touch."""

from kettle_bridge.lineage.analysis.locations import file_properties
from kettle_bridge.lineage.analysis.output_fields import Link, links_from
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.planning import context_of
from kettle_bridge.lineage.analyzers.registry import analyzes_unplanned_steps
from kettle_bridge.lineage.analyzers.resources import file_of
from kettle_bridge.lineage.analyzers.step_types import write_listed
from kettle_bridge.steps.common.file_input import additional_fields, file_entries, file_resources, name_and_number
from kettle_bridge.steps.common.file_sinks import name_template
from kettle_bridge.steps.registry import find_step_type


def writer(step: StepAnalysis) -> None:
    """For a type that lists the fields it writes. Kettle's writers all name their table or file with the same tags."""
    kind, datasource = find_step_type(step.type), None
    if step.option("table"):
        datasource = step.destination(**step.database().table_properties(step.option("schema"), step.option("table")))
    elif step.option("file/name") and not step.options.flag("file/servlet_output"):
        extension = step.option("file/extention")
        name = name_template(step.options.child("file"), step.option("file/name")) + (extension and f".{extension}")
        datasource = step.destination(**file_properties(name))
    assert kind
    write_listed(step, kind, datasource)


@analyzes_unplanned_steps("YamlInput", "JsonInput", "getXMLData")
def documents(step: StepAnalysis) -> None:
    """YAML, and the JSON or XML in a field where the Arrow engine refuses a path."""
    options, context, in_field = step.options, context_of(step), step.options.flag("IsInFields")
    tag = next((tag for tag in ("YamlField", "valueField", "XmlField") if options.text(tag)), "")
    holding = step.fields([options.text(tag)]) if in_field else []
    if not in_field:
        step.clear()
        masks = [entry.mask for entry in file_entries(context)]
        listed = [file_of(each.name, masks) for each in file_resources(context, None, from_field=False)]
    else:
        listed = [file_properties(step.named_by(tag))] if options.flag("IsAFile") else []
        step.remove(options.text(tag) if options.flag("removeSourceField") else None)
        step.use(options.text(tag))
    files = [file for properties in listed if (file := step.source(**properties))]
    for field in options.all("fields/field"):
        name, path = step.resolve(field.text("name")), step.resolve(field.text("path") or field.text("xpath"))
        links = [Link(file.column(name)) for file in files if name]
        links += [
            link for each in holding if not listed for link in links_from(each, f"extract[{path}]", "transformation")
        ]
        step.add(name, links, field.text("type") or "String")
    for extra in (*name_and_number(context), *additional_fields(context)):
        step.derive(extra.holder.name, [each.name for each in holding], "file property", type=str(extra.holder.type))


@analyzes_unplanned_steps("XMLInputStream")
def xml_stream(step: StepAnalysis) -> None:
    step.clear()
    from_field = step.input.find(step.options.text("filename") or "") if step.hops else None
    file = step.source(**file_properties(step.named_by("filename") if from_field else step.option("filename")))
    step.record_use(from_field.nodes if from_field else (), "filter")
    for switch in step.options.children:
        if switch.tag.startswith("include") and switch.value == "Y":
            step.read(step.options.text(switch.tag.removeprefix("include")), file)


@analyzes_unplanned_steps("CubeInput")
def serialized_input(step: StepAnalysis) -> None:
    step.clear()
    file = step.source(**file_properties(step.option("file/name")))
    step.output.supply = lambda name: [Link(file.column(name))] if file else []
    step.output.supplied_by = [file] if file else []


@analyzes_unplanned_steps("KafkaProducerOutput")
def kafka_producer(step: StepAnalysis) -> None:
    topic = step.destination()
    step.write(step.options.text("keyField"), topic, "key")
    step.write(step.options.text("messageField"), topic, "message")
