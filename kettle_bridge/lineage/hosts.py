"""The lineage of a transformation inside a host: from the host's input columns to its output columns."""

from collections.abc import Mapping
from functools import partial
from os import PathLike, fspath
from pathlib import Path

import pyarrow as pa

from kettle_bridge.documents.settings import Settings
from kettle_bridge.engines.host_columns import row_meta
from kettle_bridge.errors import UnsupportedError
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.instance import Document
from kettle_bridge.lineage.analysis.locations import file_properties
from kettle_bridge.lineage.analysis.output_fields import Link, OutputField, OutputFields
from kettle_bridge.lineage.analysis.project import Project
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analysis.variables import Variables
from kettle_bridge.lineage.analyzers.dispatch import analyze_step
from kettle_bridge.lineage.analyzers.planned import from_plan
from kettle_bridge.lineage.builder.projects import new_project
from kettle_bridge.lineage.builder.transformations import analyze_transformation
from kettle_bridge.lineage.definitions import DATA_FRAME, SOURCE, Definition, Definitions
from kettle_bridge.lineage.lineage import Lineage
from kettle_bridge.planner.binding import Binding
from kettle_bridge.planner.inputs import bind_input
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import select_steps
from kettle_bridge.steps.registry import find_step_type
from kettle_bridge.values.types import Foreign

Locations = Mapping[str, str | PathLike[str] | None]

_FRAME = Definition(
    processorType="host",
    connectionType=SOURCE,
    datasourceType=DATA_FRAME,
    datasourcePropertyKeys=("name", "file"),
    identityString="${file}/${name}",
    title="${name}",
)


def host_lineage(request: Request, schemas: Mapping[str, pa.Schema], by_position: bool = False) -> Lineage:
    """The host's tables are the datasources `input` and `output`, or `input STEP` and so on if there are several."""
    project = project_of(request.document, request.settings)
    analyze_run(project, request, schemas, by_position, {}, {})
    graph, problems, _ = project.finish()
    return Lineage(graph, problems)


def project_of(document: Document, settings: Settings) -> Project:
    project = new_project([document.path], Definitions(), outside_variables(settings))
    project.files.put(document)
    project.connections = settings.connections
    project.secrets.update(settings.secrets)
    return project


def outside_variables(settings: Settings) -> dict[str, str]:
    """Without those that Kettle sets for each file."""
    return {name: value for name, value in settings.variables.items() if not name.startswith("Internal.")}


def analyze_run(
    project: Project,
    request: Request,
    schemas: Mapping[str, pa.Schema],
    by_position: bool,
    inputs: Locations,
    outputs: Locations,
) -> None:
    """`inputs` and `outputs` name the files, if any, that the host has for those steps."""
    document = request.document
    variables = project.variables_of(document, Variables().updated(project.given), request.settings.parameters)
    instance = project.start(document, variables, {})

    def table(side: str, step: str, steps: tuple[str, ...], files: Locations) -> Datasource:
        location = files.get(step)
        if location and fspath(location) != "-":
            definition = project.definitions.of("CsvInput", SOURCE)[0]
            properties = file_properties(str(Path(location).absolute()))
        else:
            definition = _FRAME
            properties = {"name": f"{side} {step}" if len(steps) > 1 else side, "file": document.file}
        return project.catalog.datasource(definition, properties.__getitem__, instance.label)

    replaced = dict.fromkeys(request.output_steps, _give_rows)
    for name in request.input_steps:
        source = table("input", name, request.input_steps, inputs)
        replaced[name] = partial(_take_rows, request, schemas[name], by_position, source)
    running = select_steps(document, request.input_steps, request.output_steps).running
    done = analyze_transformation(project, instance, running, replaced)
    for name in request.output_steps:
        step, rows = done[name]
        destination = table("output", name, request.output_steps, outputs)
        project.graph.link(step.node, "writesto", destination.node)
        for field in rows.fields:
            for node in field.nodes:
                project.graph.link(
                    node, "populates", destination.column(field.name), kind="identity", step=step.node.id
                )


def _take_rows(request: Request, schema: pa.Schema, by_position: bool, source: Datasource, step: StepAnalysis) -> None:
    host = row_meta(schema, request.settings.environment)
    try:
        bindings = bind_input(request.document, step.name, request.settings, host, by_position)
    except UnsupportedError:  # only PDI can read what this step declares
        bindings = [Binding(at, holder) for at, holder in enumerate(host)]
    step.graph.link(source.node, "isreadby", step.node)
    columns = [source.column(holder.name) for holder in host]
    step.output = OutputFields()
    for binding in bindings:
        holder = binding.holder
        conversion = f"to {holder.type}" if holder.type != host[binding.column].type else None
        link = Link(columns[binding.column], conversion, "transformation" if conversion else "identity")
        step.output.append(OutputField(holder, not isinstance(holder.type, Foreign), [link]))


def _give_rows(step: StepAnalysis) -> None:
    """A sink that is named as the output writes nothing, and gives the rows that it would have written."""
    kind = find_step_type(step.type)
    if not (kind and kind.written_fields) or from_plan(step, is_output=True):
        analyze_step(step)
