"""Hands one file of a whole run to PDI."""

from typing import TYPE_CHECKING

from kettle_bridge.documents.install import find_install
from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.jobs.records import EntryOutcome, FileRun
from kettle_bridge.jobs.state import LOGGER, Job, WholeRun
from kettle_bridge.plan.session import Session
from kettle_bridge.values.results import Result

if TYPE_CHECKING:
    from kettle_bridge.engines.pdi.whole import Ending


def run_file_on_pdi(run: WholeRun, record: FileRun, parent: Job | None, **call: object) -> "Ending":
    """`call` has the file's own parts of an `Invocation`."""
    from kettle_bridge.engines.pdi.configuration import Configuration  # py4j is slow to import
    from kettle_bridge.engines.pdi.whole import Invocation, run_on_pdi

    if run.settings.connections or run.settings.tables:
        raise KettleBridgeError(
            f"{record.document.file}: PDI would not use the connections or tables that you pass. Leave them out."
        )
    if record.engine_reason:
        LOGGER.info("running on PDI: %s", record.engine_reason)
    configuration = Configuration(run.settings, find_install(run.kettle_home), run.java, run.java_options)
    parents = [(job.document.name, job.variables) for job in (parent.ancestry if parent else ())]
    record.session = session = Session()
    try:
        invocation = Invocation(system=run.system, parents=parents, **call)  # type: ignore[arg-type]
        ending = run_on_pdi(record.document, configuration, invocation, session)
    finally:
        record.steps.update(session.step_counts())
    record.steps_started = ending.started
    return ending


def run_job_on_pdi(job: Job, previous: Result | None, number: int) -> Result:
    call = {"variables": job.variables, "parameters": job.parameters, "arguments": job.arguments}
    ending = run_file_on_pdi(job.run, job.record, job.parent, previous=previous, number=number, **call)
    started = job.record.started
    for name, success, errors, ended, message in ending.entries:
        kind, seconds = job.document.entries[name].type, max(0.0, ended / 1000 - started)
        outcome = EntryOutcome(name, kind, job.document.file, job.record.depth, success, errors, message)
        outcome.started, outcome.seconds, started = started, seconds, ended / 1000
        job.run.entries.append(outcome)
        job.path_taken.append(outcome)
        for observer in job.run.observers:
            observer.entry_started(outcome)
            observer.entry_finished(outcome)
    if not ending.entries:
        job.record.error = ending.error
    return ending.result
