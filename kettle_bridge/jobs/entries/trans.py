from functools import partial

from kettle_bridge.documents.parameters import child_variables, passed_variables
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common import calls
from kettle_bridge.jobs.common.log_files import own_log_file
from kettle_bridge.jobs.entry import Entry, JobCrash, field_text
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.jobs.transformations import TransformationRun
from kettle_bridge.values.results import ResultRows


@entry_type(
    "TRANS",
    "Transformation",
    resources=partial(calls.call_resources, kind="transformation"),
    check=calls.check_local,
    limits=calls.LIMITS,
)
def transformation(entry: Entry) -> None:
    entry.result.entry_number = entry.number
    with own_log_file(entry):
        document = calls.called_file(entry, "transformation")
        assert isinstance(document, TransformationDocument)
        variables = child_variables(document, entry.job.run.system, entry.variables, calls.passes_all(entry))
        for row in calls.turns(entry):
            try:
                variables |= _parameters(entry, document, row)
            except RowError as error:
                raise JobCrash(str(error)) from None
            _run(entry, document, variables, row)
    entry.result.success = not entry.result.errors


def _parameters(entry: Entry, document: TransformationDocument, row: ResultRows | None) -> dict[str, str]:
    listed = list(calls.parameter_rows(entry))
    for name, field, fixed in listed:
        value = field_text(row, field) if field and row else ""
        if field and (not (fixed or "").strip() if value else name in entry.variables):
            entry.variables[name] = value
    fixed_values = [(name, fixed) for name, _, fixed in listed]
    return passed_variables(document, fixed_values, entry.variables, calls.passes_all(entry))


def _run(entry: Entry, document: TransformationDocument, variables: dict[str, str], row: ResultRows | None) -> None:
    job, result, options = entry.job, entry.result, entry.options
    if row or options.flag("clear_rows"):
        result.rows = [row] if row and not options.flag("arg_from_previous") else []
    if options.flag("clear_files"):
        result.files = {}
    arguments = calls.arguments_for(entry, row)
    run = TransformationRun(
        job.run, document, job.run.system | variables, result, arguments, job, job.record, entry.name, entry.log_sinks
    )
    run.passed = tuple(name for name, _, _ in calls.parameter_rows(entry))
    try:
        ended = run.execute()
    finally:
        for step, counts in run.record.steps.items():
            total = entry.outcome.steps.setdefault(step, StepCounts())
            total.read, total.written = total.read + counts.read, total.written + counts.written
            total.rejected += counts.rejected
    result.clear_counts()
    result.add(ended)
    if run.sets_rows:
        result.rows = ended.rows
    if run.record.error:
        entry.complain(str(run.record.error))
