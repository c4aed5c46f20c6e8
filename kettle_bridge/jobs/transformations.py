"""Runs one transformation of a whole run, in a transaction of its own, on the engine that suits it."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, RowError, UnknownFieldError, UnsupportedError, raise_together
from kettle_bridge.jobs.logging_tables import logging_tables, warn_of_logging_tables
from kettle_bridge.jobs.on_pdi import run_file_on_pdi
from kettle_bridge.jobs.records import FileRun
from kettle_bridge.jobs.runner import run_job
from kettle_bridge.jobs.state import Job, LogSink, WholeRun, finish, log
from kettle_bridge.jobs.survey import clashes_with_children
from kettle_bridge.plan.caller import Caller, ChildCall, ChildResult, Scope
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.request import Request
from kettle_bridge.runtime.start_up import start_and_plan
from kettle_bridge.runtime.whole_run import run_whole
from kettle_bridge.steps.common.line_counts import lines_of_step, times_written
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.results import Result


@dataclass
class TransformationRun(Caller):
    whole: WholeRun
    document: TransformationDocument
    variables: dict[str, str] = field(default_factory=dict, repr=False)  # its parameters included
    previous: Result | None = None
    arguments: Sequence[str | None] = ()
    job: Job | None = None  # the job whose entry started it, or started the transformation above it
    started_by: FileRun | None = None
    caller: str | None = None
    log_sinks: Sequence[LogSink] = ()
    above: "TransformationRun | None" = None  # the transformation whose step started it
    passed: tuple[str, ...] = ()  # the variables that its caller gives as parameters
    record: FileRun = field(init=False)
    sets_rows: bool = False  # whether its result rows replace those before, even if there are none

    def execute(self) -> Result:
        """A failure is a result with errors, and its cause is `record.error`. Only a refusal is raised."""
        whole = self.whole
        settings = whole.settings_of(self.document, self.variables, self.previous, self.arguments)
        jobs = self.job.ancestry if self.job else ()
        logs_its_job = any(any(logging_tables(each.document, each.variables)) for each in jobs)
        settings = replace(settings, logs_its_job=logs_its_job, passed=self.passed)
        self.record = record = FileRun(self.document, settings, self.started_by, self.caller)
        with whole.recording(record):
            try:
                request = Request(self.document, settings, (), (), "arrow")
                with ExitStack() as ending:
                    planned = self._planned(request, ending)
                    result = self._run_here(*planned, request, ending) if planned else self._run_on_pdi()
            except UnsupportedError:
                raise
            except KettleBridgeError as error:
                record.error, result = error, Result(errors=1)
            except RowError as error:  # at the commit, for which no step is to blame
                record.error, result = KettleBridgeError(f"{self.document.file}: {error}"), Result(errors=1)
            record.success = result.success = not result.errors
            return result

    def set_variable(self, name: str, value: str, scope: Scope) -> None:
        self.variables[name] = value
        if self.above:
            self.above.set_variable(name, value, scope)
            return
        jobs = self.job.ancestry if self.job else []
        needed = {Scope.PARENT_JOB: 1, Scope.GRAND_PARENT_JOB: 2}.get(scope)
        for job in jobs[:needed]:
            job.variables[name] = value
        if scope is Scope.JVM:
            self.whole.system[name] = value
        if len(jobs) < (needed or 0):
            super().set_variable(name, value, scope)

    def run(self, call: ChildCall) -> ChildResult:
        lines: list[str] = []
        sinks = (*self.log_sinks, lambda level, line: lines.append(line))
        document, arguments = call.document, self.arguments
        if isinstance(document, JobDocument):
            given = {name: call.variables[name] for name in document.parameters}
            job = Job(self.whole, document, call.variables, given, arguments, None, self.record, call.step, sinks)
            result, record = finish(run_job(job, call.previous)), job.record
        else:
            variables = {**self.whole.system, **call.variables}
            child = TransformationRun(
                self.whole, document, variables, call.previous, arguments, self.job, self.record, call.step, sinks, self
            )
            child.passed = call.passed
            result, record = child.execute(), child.record
            # Kettle reports false only for one that could not start. Its errors tell the rest.
            result.success = record.steps_started or isinstance(record.error, UnknownFieldError)
        if record.error:
            log(sinks, logging.ERROR, call.step, str(record.error))
        return ChildResult(result, str(record.error or ""), record.run_id, lines)

    def _planned(self, request: Request, ending: ExitStack) -> tuple[Plan, Session] | None:
        """None where PDI runs it. Closing `ending` commits the session."""
        whole, record = self.whole, self.record
        if whole.engine != "pdi":
            try:
                raise_together(clashes_with_children(whole, self.document, record.settings))
                counts = any(has_trait(step.type, Trait.READS_COUNTS) for step in self.document.steps.values())
                record.engine = "arrow" if whole.spark is None or counts else "spark"
                with ExitStack() as planning:
                    session = planning.enter_context(Session(self, self.document.name))
                    plan = start_and_plan(request, session)
                    ending.push(planning.pop_all())
                return plan, session
            except UnsupportedError as refusal:
                record.engine_reason = whole.fall_back(refusal)
        record.engine = "pdi"
        return None

    def _run_here(self, plan: Plan, session: Session, request: Request, ending: ExitStack) -> Result:
        record = self.record
        warn_of_logging_tables(self.whole, self.document, self.variables)
        record.steps_started = True
        with ending:
            record.session = session
            run_whole(plan, request, session, record.steps, self.whole.spark if record.engine == "spark" else None)
            session.step_counts = lambda: record.steps
        self.sets_rows = session.sets_result_rows
        return replace(session.result, lines=session.result.lines | self._logged_lines(session))

    def _run_on_pdi(self) -> Result:
        ending = run_file_on_pdi(
            self.whole,
            self.record,
            self.job,
            variables=self.variables,
            parameters={name: self.variables.get(name, "") for name in (*self.document.parameters, *self.passed)},
            previous=self.previous,
            arguments=self.arguments,
        )
        self.record.error, self.sets_rows = ending.error, ending.sets_rows
        return ending.result

    def _logged_lines(self, session: Session) -> dict[str, int]:
        """Kettle takes a transformation's counts of lines from the steps that its logging settings name."""
        log, lines = self.document.root.child("info/log"), {}
        subjects = {each.text("id"): each.text("subject") for each in log.all("trans-log-table/field")}
        for name, former_tag in _COUNTED.items():
            step = self.document.find(subjects.get(f"LINES_{name.upper()}") or log.text(former_tag))
            if step and step.name in self.record.steps:
                lines[name] = lines_of_step(session, step.name, times_written(self.document, step.name))[name]
        return lines


_COUNTED = {
    "read": "read",
    "written": "write",
    "input": "input",
    "output": "output",
    "updated": "update",
    "rejected": "rejected",
}
