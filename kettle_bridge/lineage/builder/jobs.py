"""Walks a job's entries in the order in which they run."""

from collections import defaultdict
from functools import reduce

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.lineage.analysis.entry import EntryAnalysis
from kettle_bridge.lineage.analysis.instance import Instance, merged_rows
from kettle_bridge.lineage.analysis.project import Project
from kettle_bridge.lineage.analysis.variables import Variables
from kettle_bridge.lineage.analyzers.dispatch import entry_analyzer
from kettle_bridge.lineage.definitions import DESTINATION, SOURCE
from kettle_bridge.lineage.graph import ENTRY
from kettle_bridge.lineage.traversal import depth_first


def analyze_job(project: Project, instance: Instance) -> None:
    job, graph = instance.document, project.graph
    assert isinstance(job, JobDocument)
    nodes = instance.add_parts(graph, ENTRY, {name: entry.type for name, entry in job.entries.items()})
    before, after = defaultdict(list), defaultdict(list)
    for hop in job.hops:
        if hop.source in nodes and hop.target in nodes:
            graph.link(nodes[hop.source], "hops_to", nodes[hop.target], kind=hop.condition, disabled=not hop.enabled)
            if hop.enabled:
                before[hop.target].append(hop.source)
                after[hop.source].append(hop.target)
    starts = [name for name, entry in job.entries.items() if entry.type == "SPECIAL" and entry.options.flag("start")]
    done: dict[str, EntryAnalysis] = {}
    for name in reversed(depth_first(starts or reversed(nodes), lambda name: reversed(after[name]))):
        earlier = [done[source] for source in before[name] if source in done]
        variables = reduce(Variables.agreed_with, [each.variables for each in earlier] or [instance.variables])
        result = merged_rows([each.result for each in earlier]) if earlier else instance.rows_in.get(None)
        done[name] = EntryAnalysis(project, instance, nodes[name], job.entries[name], variables, result)
        _analyze_entry(done[name])
    if result := merged_rows([entry.result for name, entry in done.items() if not after[name]]):
        instance.rows_out[None] = result


def _analyze_entry(entry: EntryAnalysis) -> None:
    with entry.reporting_failures(lambda: None):
        entry_analyzer(entry.type)(entry)
        entry.defined_datasource(SOURCE)
        entry.defined_datasource(DESTINATION)
