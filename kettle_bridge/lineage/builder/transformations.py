"""Walks a transformation's steps, each after those that feed it."""

from collections.abc import Callable, Collection, Mapping

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.lineage.analysis.instance import Instance
from kettle_bridge.lineage.analysis.output_fields import Link, OutputField, OutputFields
from kettle_bridge.lineage.analysis.project import Project
from kettle_bridge.lineage.analysis.rows import Rows
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.dispatch import analyze_step
from kettle_bridge.lineage.analyzers.generic import apply_definitions, generic
from kettle_bridge.lineage.graph import STEP
from kettle_bridge.planner.selection import select_all
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import INTEGER, STRING

_ERROR_FIELDS = {
    "nr_valuename": INTEGER,
    "descriptions_valuename": STRING,
    "fields_valuename": STRING,
    "codes_valuename": STRING,
}


def analyze_transformation(
    project: Project,
    instance: Instance,
    running: Collection[str] | None = None,
    replaced: Mapping[str, Callable[[StepAnalysis], None]] | None = None,
) -> dict[str, tuple[StepAnalysis, Rows]]:
    """A host runs only some steps, and has its own analyzers for those that it `replaced`."""
    document, graph = instance.document, project.graph
    assert isinstance(document, TransformationDocument)
    nodes = instance.add_parts(graph, STEP, {name: step.type for name, step in document.steps.items()})
    for hop in document.hops:
        kind = "error" if document.error_target(hop.source) == hop.target else None
        graph.link(nodes[hop.source], "hops_to", nodes[hop.target], kind=kind, disabled=not hop.enabled)
    if running is None:
        selection = select_all(document)
        running = selection.running
        for problem in selection.problems:
            project.report(str(problem).replace(document.file, str(instance.node), 1))
    done: dict[str, tuple[StepAnalysis, Rows]] = {}
    sent: dict[tuple[str, str], Rows] = {}
    for name in running:
        hops = {source: sent[source, name] for source in document.previous(name) if source in done}
        step = StepAnalysis(project, instance, nodes[name], document.steps[name], hops)
        with step.reporting_failures(lambda step=step: generic(step)):  # type: ignore[misc]
            if replaced and name in replaced:
                replaced[name](step)
            else:
                analyze_step(step)
                apply_definitions(step)
                _consult_variables(step)
        _add_error_hop(step)
        done[name] = step, step.output.finish(step)
        if step.on_finish:
            step.on_finish(done[name][1])
        for target in document.next(name):
            sent[name, target] = step.by_target[target].finish(step) if target in step.by_target else done[name][1]
    for step, _ in done.values():
        project.hops += [(rows, step.node) for rows in step.hops.values()]
    return done


def _consult_variables(step: StepAnalysis) -> None:
    """A step depends on the fields that its variables were set from."""
    if step.variables.at_run_time and step.type != "GetVariable":
        for element in step.options.walk():
            step.record_use(step.variables.fields_in(element.value or ""), "filter")


def _add_error_hop(step: StepAnalysis) -> None:
    target, handling = step.document.error_target(step.name), step.definition.error_handling
    if handling and target in step.document.next(step.name) and target not in step.by_target:
        step.by_target[target] = rejected = OutputFields.passing(step.input)
        links = [Link(node, "error", "conditional") for node in step.graph.targets(step.node, "uses")]
        for tag, kind in _ERROR_FIELDS.items():
            if name := handling.text(tag):
                rejected.put(OutputField(FieldHolder(name, kind), True, links, "error"))
