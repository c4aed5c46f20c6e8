"""Whether a job's own entries can run without PDI, from their options alone."""

from kettle_bridge.connectors.databases.transaction import check_driver
from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.documents.job import EntryCopy, JobDocument, JobEntry
from kettle_bridge.errors import KettleBridgeError, RowError, UnsupportedError
from kettle_bridge.jobs.common.databases import connection_of
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.records import EntryOutcome
from kettle_bridge.jobs.registry import find_entry_type
from kettle_bridge.jobs.state import Job
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.values.results import Result


def reachable_entries(document: JobDocument) -> list[JobEntry]:
    """Those that enabled hops lead to from Start, depth first as Kitchen goes."""
    found: dict[EntryCopy, None] = {}
    pending = [document.start] if document.start else []
    while pending:
        copy = pending.pop()
        if copy not in found:
            found[copy] = None
            pending += [target for _, target in reversed(document.next(copy))]
    return list(dict.fromkeys(copy.entry for copy in found))


def idle_entry(job: Job, definition: JobEntry) -> Entry:
    """An entry that is only asked about its options."""
    outcome = EntryOutcome(definition.name, definition.type, job.document.file)
    return Entry(job, definition, job.variables, Result(), outcome)


def resources_of(entry: Entry) -> list[Resource]:
    kind = find_entry_type(entry.definition.type)
    return list(kind.resources(entry)) if kind and kind.resources else []


def check_entry(entry: Entry) -> None:
    """Raises `UnsupportedError` if only PDI can run it. Other faults are the entry's own when its turn comes."""
    kind = find_entry_type(entry.definition.type)
    if kind is None:
        raise entry.unsupported(f"only PDI can run entries of type {entry.definition.type}", entry.definition.type)
    try:
        for element in entry.options.walk():
            if element.tag != "description":
                entry.resolve(element.value)
        if kind.check:
            kind.check(entry)
        for resource in resources_of(entry):
            if resource.kind in ("file", "folder") and not resource.from_field:
                location = locate(resource.name)
                if resource.access is Access.WRITE and location.archive:
                    location.file_system()
    except UnsupportedError as refusal:
        raise entry.origin.claim(refusal) from None
    except (KettleBridgeError, RowError):
        return


def refusals_of(job: Job) -> list[UnsupportedError]:
    found = []
    for definition in reachable_entries(job.document):
        try:
            entry = idle_entry(job, definition)
            check_entry(entry)
            _check_drivers(entry)
        except UnsupportedError as refusal:
            found.append(refusal)
    return found


def _check_drivers(entry: Entry) -> None:
    """Only before a run: what `check` says of a file holds on every machine."""
    try:
        for name in dict.fromkeys(each.connection for each in resources_of(entry) if each.connection):
            check_driver(connection_of(entry, name))
    except UnsupportedError as refusal:
        raise entry.origin.claim(refusal) from None
    except (KettleBridgeError, RowError):
        return
