from functools import partial
from typing import Any

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.references import own_variables
from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common import calls
from kettle_bridge.jobs.common.log_files import own_log_file
from kettle_bridge.jobs.entry import Entry, field_text
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.jobs.runner import run_job
from kettle_bridge.jobs.state import Job, Waiting
from kettle_bridge.values.results import ResultRows


@entry_type(
    "JOB", "Job", resources=partial(calls.call_resources, kind="job"), check=calls.check_local, limits=calls.LIMITS
)
def sub_job(entry: Entry) -> Waiting[None]:
    entry.result.entry_number = entry.number
    with own_log_file(entry):
        document = calls.called_file(entry, "job")
        assert isinstance(document, JobDocument)
        if any(document.path == job.document.path for job in entry.job.ancestry):
            raise RowError(f"{document.file} would call itself, which Kitchen forbids. Use a loop of hops.")
        memory: dict[str, dict[str, Any]] = {}
        for row in calls.turns(entry):
            yield from _run(entry, document, row, memory)
    entry.result.success = not entry.result.errors


def _run(entry: Entry, document: JobDocument, row: ResultRows | None, memory: dict[str, Any]) -> Waiting[None]:
    parent, result = entry.job, entry.result
    result.rows = [] if row else result.rows
    arguments, given = calls.arguments_for(entry, row), _parameters(entry, document, row)
    if row and not entry.options.flag("arg_from_previous"):
        result.rows = [row]
    # The job has the entry's own variables, so what it sets is still there for the next row.
    entry.variables |= own_variables(document) | {name: given[name] or document.parameters[name] for name in given}
    job = Job(
        parent.run, document, entry.variables, given, arguments, parent, parent.record, entry.name, entry.log_sinks
    )
    job.memory = memory
    ended = yield from run_job(job, result, entry.number + 1)
    result.clear_counts()
    result.add(ended)
    if ended.rows:
        result.rows = ended.rows
    result.errors += not ended.success
    if job.record.error:
        entry.complain(str(job.record.error))


def _parameters(entry: Entry, document: JobDocument, row: ResultRows | None) -> dict[str, str]:
    """A sub-job's parameter takes the calling job's parameter of its name, but never a mere variable."""
    parent = entry.job
    passed = dict(parent.parameters) if entry.options.flag("params_from_previous") else {}
    for name, field, fixed in calls.parameter_rows(entry):
        passed[name] = (field_text(row, field) if row else "") if field else entry.resolve(fixed) or ""
    defaults = parent.document.parameters.items() if calls.passes_all(entry) else ()
    inherited = {name: parent.parameters.get(name) or default for name, default in defaults}
    return {name: passed.get(name) or inherited.get(name, "") for name in document.parameters}
