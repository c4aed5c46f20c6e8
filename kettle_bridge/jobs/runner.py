"""Follows a job's hops as Kitchen does.

Parallel branches take turns on one thread: each goes on until it waits, as for a command, a delay or a file. So the
order of their effects is always the same, and Ctrl-C reaches whatever is running.
"""

import logging
import re
import time
from contextlib import ExitStack

from kettle_bridge.documents.job import EntryCopy
from kettle_bridge.errors import KettleBridgeError, RowError, UnsupportedError, raise_together
from kettle_bridge.jobs.entry import Entry, JobCrash
from kettle_bridge.jobs.logging_tables import warn_of_logging_tables
from kettle_bridge.jobs.on_pdi import run_job_on_pdi
from kettle_bridge.jobs.records import EntryOutcome, FileRun
from kettle_bridge.jobs.registry import EntryType, find_entry_type
from kettle_bridge.jobs.state import PROGRESS, Job, Waiting, log
from kettle_bridge.jobs.support import refusals_of
from kettle_bridge.values.results import Result

_FILE_NAMED = re.compile(r"[^\n]*\.k(tr|jb): |\d+ problems:")


def run_job(job: Job, previous: Result | None = None, number: int = 0) -> Waiting[Result]:
    """A job that another file calls gets a `previous` result. A job with an unsupported entry runs on PDI."""
    run, document = job.run, job.document
    job.record = record = FileRun(document, run.settings_of(document, job.variables), job.started_by, job.caller)
    if run.engine == "pdi":
        record.engine = "pdi"
    else:
        try:
            raise_together(refusals_of(job))
        except UnsupportedError as refusal:
            record.engine, record.engine_reason = "pdi", run.fall_back(refusal)
    with run.recording(record):
        if record.engine == "pdi":
            result = run_job_on_pdi(job, previous, number)
        else:
            warn_of_logging_tables(run, document, job.variables)
            result = yield from _from_start(job, previous or Result(), number)
        record.success = result.success and not result.errors
        if not record.success and not record.error:
            record.error = _failure(job)
        return result


def _from_start(job: Job, previous: Result, number: int) -> Waiting[Result]:
    start = job.document.start
    try:
        if start is None:
            raise JobCrash(f"{job.document.file}: has no entry called START. Add one.")
        job.record.steps_started = True
        while True:
            result = yield from _follow(job, start, previous, number)
            if job.stopped or not start.entry.options.flag("repeat"):
                return result
            yield 0
    except JobCrash as crash:
        job.record.error = KettleBridgeError(str(crash))
        return Result(errors=1)


def _follow(job: Job, first: EntryCopy, previous: Result, number: int) -> Waiting[Result]:
    """Depth first. The result is that of the entry that ran last."""
    pending, last = [(first, previous, number)], Result(entry_number=number, stopped=True)
    while pending and not job.stopped:
        copy, before, number = pending.pop()
        if copy is not first or before is not previous:
            _reset_errors(copy, before)
        last = yield from _run_entry(job, copy, before.copy(), number)
        targets = [] if job.stopped else _next_entries(job, copy, last)
        if copy.parallel:
            branches = [_branch(job, target, last, number + 1) for target in targets]
            for ended in (yield from _together(branches)):
                last.add(ended)
        else:
            pending += [(target, last, number + 1) for target in reversed(targets)]
    last.success = last.success and not last.errors
    return last


def _next_entries(job: Job, copy: EntryCopy, result: Result) -> list[EntryCopy]:
    taken = ["unconditional"]
    if _type_of(copy).evaluates:
        taken.append("success" if result.success else "failure")
    return [target for condition, target in job.document.next(copy) if condition in taken]


def _reset_errors(target: EntryCopy, result: Result) -> None:
    """Kitchen does it in the result that the entry's later siblings get too."""
    if _type_of(target).resets_errors:
        result.errors = 0


def _branch(job: Job, target: EntryCopy, result: Result, number: int) -> Waiting[Result]:
    _reset_errors(target, result)
    return (yield from _follow(job, target, result, number))


def _together(branches: list[Waiting[Result]]) -> Waiting[list[Result]]:
    """Their results, in the order that they end."""
    due, results = dict.fromkeys(branches, 0.0), []
    with ExitStack() as closing:
        for branch in branches:
            closing.callback(branch.close)
        while due:
            for branch in [branch for branch, moment in due.items() if moment <= time.monotonic()]:
                try:
                    due[branch] = next(branch) + time.monotonic()
                except StopIteration as end:
                    results.append(end.value)
                    del due[branch]
            if due:
                yield max(0.0, min(due.values()) - time.monotonic())
    return results


def _run_entry(job: Job, copy: EntryCopy, result: Result, number: int) -> Waiting[Result]:
    definition, run, clock = copy.entry, job.run, time.monotonic()
    outcome = EntryOutcome(definition.name, definition.type, job.document.file, job.record.depth)
    # In a loop, an entry still has the variables that only it was given the last time.
    variables = job.memory.setdefault(definition.name, {}).setdefault("variables", {})
    variables.update(job.variables)
    entry = Entry(job, definition, variables, result, outcome, number, job.log_sinks)
    run.entries.append(outcome)
    job.path_taken.append(outcome)
    for observer in run.observers:
        observer.entry_started(outcome)
    log(job.log_sinks, logging.INFO, job.document.name, f"starting entry [{entry.name}]", PROGRESS)
    try:
        yield from _type_of(copy).run(entry) or ()
    except UnsupportedError as refusal:
        outcome.message, result.success = str(refusal), False
        raise (refusal if _FILE_NAMED.match(str(refusal)) else entry.origin.claim(refusal)) from None
    except JobCrash as crash:
        entry.fail(str(crash))
        raise JobCrash(f"{entry.origin}: {outcome.message}") from None
    except (KettleBridgeError, RowError, OSError) as error:
        entry.fail(str(error))
    except BaseException:
        outcome.message, result.success = "stopped", False
        raise
    finally:
        outcome.success, outcome.errors, outcome.seconds = result.success, result.errors, time.monotonic() - clock
        for observer in run.observers:
            observer.entry_finished(outcome)
    verdict = "success" if result.success else "failure"
    log(job.log_sinks, logging.INFO, job.document.name, f"finished entry [{entry.name}]: {verdict}", PROGRESS)
    return result


def _type_of(copy: EntryCopy) -> EntryType:
    kind = find_entry_type(copy.entry.type)
    assert kind
    return kind


def _failure(job: Job) -> KettleBridgeError:
    taken = list(job.path_taken)
    message = f"{job.document.file}: the job failed" + (f": its last entry was '{taken[-1].name}'" if taken else "")
    causes = [f"\nentry '{outcome.name}': {outcome.message}" for outcome in taken if outcome.message]
    return KettleBridgeError(message + "".join(causes[-3:]))
