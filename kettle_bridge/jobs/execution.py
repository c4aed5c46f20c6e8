"""Runs a job or transformation from its start: refuses first, runs it, and reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.references import own_variables
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, raise_together
from kettle_bridge.errors.masking import without_secrets
from kettle_bridge.jobs.records import EntryOutcome, FileRun
from kettle_bridge.jobs.runner import run_job
from kettle_bridge.jobs.state import Job, WholeRun, finish
from kettle_bridge.jobs.survey import survey_whole
from kettle_bridge.jobs.transformations import TransformationRun
from kettle_bridge.values.results import Result


@dataclass
class ExecutionResult:
    success: bool = False
    entries: list[EntryOutcome] = field(default_factory=list)  # in the order that they started, with those of sub-jobs
    steps: dict[str, StepCounts] = field(default_factory=dict)  # of a transformation; a job's are in its entries
    runs: list[FileRun] = field(default_factory=list, repr=False)  # every file that ran
    variables: dict[str, str] = field(default_factory=dict, repr=False)  # at the end
    result: Result = field(default_factory=Result, repr=False)  # Kettle's, with the result rows and files


def run_from_start(run: WholeRun, arguments: Sequence[str] = ()) -> ExecutionResult:
    """Raises on failure, with the `ExecutionResult` as the error's `result`."""
    report = ExecutionResult(variables=dict(run.settings.variables))
    try:
        with without_secrets(run.settings.secrets):
            _refuse_first(run)
            record = _run(run, arguments, report)
            report.success = record.success
            if record.error:
                raise record.error
    except (KettleBridgeError, KeyboardInterrupt) as error:
        error.result = report  # type: ignore[union-attr]
        raise
    finally:
        report.entries, report.runs = list(run.entries), list(run.files)
        report.steps = next((each.steps for each in run.files if each.parent is None), {})
    return report


def _refuse_first(run: WholeRun) -> None:
    if run.engine == "pdi" or run.may_use_pdi:
        return
    try:
        raise_together(survey_whole(run.document, run.settings, only_calls=True).refusals)
    except UnsupportedError as refusal:
        run.fall_back(refusal)


def _run(run: WholeRun, arguments: Sequence[str], report: ExecutionResult) -> FileRun:
    document, variables = run.document, report.variables
    if document.directory is not None:
        variables |= own_variables(document)
    if isinstance(document, JobDocument):
        variables["Internal.Job.Repository.Directory"] = variables["Internal.Job.Filename.Directory"]
        defaults = document.parameters.items()
        given = {name: "" if variables[name] == default else variables[name] for name, default in defaults}
        job = Job(run, document, variables, given, arguments)
        report.result = finish(run_job(job))
        return job.record
    transformation = TransformationRun(run, document, variables, arguments=arguments)
    report.result = transformation.execute()
    return transformation.record
