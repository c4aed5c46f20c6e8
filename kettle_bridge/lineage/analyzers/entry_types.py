"""The lineage of a job entry from the resources that its type declares."""

from dataclasses import dataclass
from typing import Any

from kettle_bridge.documents.job import JobEntry
from kettle_bridge.documents.variables import substitute
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import find_entry_type
from kettle_bridge.lineage.analysis.entry import EntryAnalysis
from kettle_bridge.lineage.analysis.locations import service_properties
from kettle_bridge.lineage.analyzers.resources import declare, name_of
from kettle_bridge.lineage.analyzers.statements import Sql
from kettle_bridge.plan.resources import Access


@dataclass
class _IdleEntry(Entry):
    """An entry outside any run. A variable that only PDI knows stays as it is written."""

    def resolve(self, text: Any) -> Any:
        return text and substitute(text, self.variables)


def from_entry_type(entry: EntryAnalysis) -> None:
    kind = find_entry_type(entry.type)
    if kind is None:
        entry.assume(f"no analyzer knows entries of type {entry.type}")
        return
    no_run: Any = None
    definition = JobEntry(entry.name, entry.type, entry.options)
    context = _IdleEntry(no_run, definition, dict(entry.variables.known), no_run, no_run)
    resources = list(kind.resources(context)) if kind.resources else []
    declare(entry, resources)
    for resource in resources:
        if resource.kind == "sql" and resource.name:
            Sql(entry, name_of(entry, resource))
        elif resource.kind == "url":
            entry.source(**service_properties(name_of(entry, resource)))
        elif resource.access is Access.START:
            entry.assume("what its command reads and writes is in no file")
    if kind.sets_variables:
        entry.assume("the variables that it sets are known only in a run")
