"""Follows a job or transformation into the files that it calls, opening no connection and no data file."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.references import MissingFileError, load_called, own_variables
from kettle_bridge.documents.repository import Document
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.documents.variables import names_in, substitute
from kettle_bridge.errors import KettleBridgeError, Origin, RowError, UnsupportedError
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.logging_tables import logging_tables
from kettle_bridge.jobs.registry import find_entry_type
from kettle_bridge.jobs.state import Job, WholeRun
from kettle_bridge.jobs.support import check_entry, idle_entry, reachable_entries, resources_of
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import reachable, select_all
from kettle_bridge.planner.survey import survey
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import find_step_type, has_trait
from kettle_bridge.steps.traits import Trait

MAX_CALLS = 5_000

_VARIABLE_NAME = re.compile(r"[^\W\d][\w.-]*")
_SET_BY_A_SCRIPT = re.compile(r"""set(?:Variable|EnvironmentVar)\s*\(\s*(?:(["'])(.*?)\1\s*,)?""")


@dataclass
class Findings:
    """Each `where` is like "load.ktr: step 'Orders'"."""

    files: list[Path] = field(default_factory=list)
    missing_files: list[str] = field(default_factory=list)  # messages
    unset_variables: dict[str, str] = field(default_factory=dict)  # with where each is first used
    problems: list[KettleBridgeError] = field(default_factory=list)  # on which PDI fails too
    refusals: list[UnsupportedError] = field(default_factory=list)  # what needs PDI
    resources: list[tuple[str, Resource]] = field(default_factory=list)  # with where
    warnings: list[str] = field(default_factory=list)

    @property
    def whole(self) -> bool:
        """Whether it runs as it is, with no PDI."""
        return not (self.missing_files or self.problems or self.refusals)


def survey_whole(document: Document, settings: Settings, only_calls: bool = False) -> Findings:
    """With `only_calls`, a transformation's own steps are left to its planning."""
    walk = _Walk(WholeRun(document, settings))
    if isinstance(document, JobDocument):
        walk.job(document, dict(settings.variables))
    else:
        walk.transformation(document, dict(settings.variables), only_calls)
    found = walk.found
    found.problems, found.refusals = _distinct(found.problems), _distinct(found.refusals)
    found.files, found.resources = list(dict.fromkeys(found.files)), list(dict.fromkeys(found.resources))
    found.missing_files, found.warnings = list(dict.fromkeys(found.missing_files)), list(dict.fromkeys(found.warnings))
    return found


def clashes_with_children(
    run: WholeRun, document: TransformationDocument, settings: Settings
) -> list[UnsupportedError]:
    """Where a step writes something that a file which the transformation calls meanwhile would have to see."""
    if not any(_runs_apart(step.type) for step in document.steps.values()):
        return []
    walk = _Walk(run)
    walk.transformation(document, dict(settings.variables), only_calls=True)
    return [clash for clash in walk.clashes if str(clash).startswith(f"{document.file}: ")]


def _distinct(errors: list) -> list:
    return list({str(error): error for error in errors}.values())


def _runs_apart(type_id: str) -> bool:
    """Whether it starts a file in a transaction of its own, unlike a Mapping."""
    return has_trait(type_id, Trait.CALLS_FILE) and not type_id.lower().endswith("mapping")


@dataclass
class _Walk:
    run: WholeRun
    found: Findings = field(default_factory=Findings)
    clashes: list[UnsupportedError] = field(default_factory=list)
    # The variables whose values only a run can tell. With `any_may_be_set`, every one that has no value yet.
    late: set[str] = field(default_factory=set)
    any_may_be_set: bool = False
    above: list[Path] = field(default_factory=list)
    calls: int = 0

    def job(self, document: JobDocument, variables: dict[str, str]) -> None:
        self._enter(document, variables)
        if document.start is None:
            self.found.problems.append(KettleBridgeError(f"{document.file}: has no entry called START. Add one."))
        job = Job(self.run, document, variables, {})
        for definition in reachable_entries(document):
            entry = idle_entry(job, definition)
            self._refusals(lambda values, entry=entry: _entry_refusals(replace(entry, variables=values)), variables)  # type: ignore[misc]
            resources = []
            with suppress(KettleBridgeError, RowError):
                resources = resources_of(entry)
            self.found.resources += [(str(entry.origin), each) for each in resources]
            used = {each.connection for each in resources} - set(self.run.settings.connections)
            connections = [each for each in document.root.all("connection") if each.text("name") in used]
            self._note_unset(str(entry.origin), [definition.options, *connections], variables)
            if definition.type in ("TRANS", "JOB"):
                kind = "job" if definition.type == "JOB" else "transformation"
                self._call(entry.origin, definition.options, kind, document, variables)
            self._set_by_entry(entry)
        self.above.pop()

    def transformation(self, document: TransformationDocument, variables: dict[str, str], only_calls: bool) -> None:
        self._enter(document, variables)
        running = select_all(document).running
        if not only_calls:
            self._plan(document, variables)
        for name in running:
            step, origin = document.steps[name], Origin(document.file, name)
            if has_trait(step.type, Trait.CALLS_FILE):
                first = len(self.found.resources)
                kind = "job" if step.options.has("job_name") or step.type == "JobExecutor" else "transformation"
                self._call(
                    origin, step.options, kind, document, variables, has_trait(step.type, Trait.OPENS_FOR_FIELDS)
                )
                if _runs_apart(step.type):
                    self._look_for_clashes(document, name, variables, self.found.resources[first:])
        for name in running:
            self._set_by_step(document.steps[name].type, document.steps[name].options, variables)
        self.above.pop()

    def _enter(self, document: Document, variables: Mapping[str, str]) -> None:
        self.above.append(document.path)
        self.found.files.append(document.path)
        with suppress(KettleBridgeError):
            for connection, name in logging_tables(document, variables):
                warning = f"{document.file}: the logging table {name} on connection '{connection}' is not written."
                self.found.warnings.append(warning)

    def _plan(self, document: TransformationDocument, variables: dict[str, str]) -> None:
        def surveyed(values: dict[str, str]) -> list[KettleBridgeError]:
            settings = replace(self.run.settings_of(document, values), previous=None)
            found = survey(Request(document, settings, (), (), "arrow"))
            if values is variables:
                self.found.resources += [(str(Origin(document.file, name)), each) for name, each in found.resources]
                self.found.warnings += found.warnings
                for name in found.unset_variables:
                    self._unset(name, document.file)
            return [*found.problems, *found.refusals]

        self._refusals(surveyed, variables)

    def _refusals(self, ask: Callable[[dict[str, str]], list[KettleBridgeError]], variables: dict[str, str]) -> None:
        """Keeps those that hold whatever the values of the variables that are set later."""
        errors = ask(variables)
        unknown = self.late | (
            {name for error in errors for name in names_in(str(error))} if self.any_may_be_set else set()
        )
        if errors and unknown:
            certain = {str(error) for error in ask(dict.fromkeys(unknown, "1") | variables)}
            errors = [error for error in errors if str(error) in certain]
        for error in errors:
            (self.found.refusals if isinstance(error, UnsupportedError) else self.found.problems).append(error)  # type: ignore[arg-type]

    def _call(
        self,
        origin: Origin,
        options: Element,
        kind: str,
        caller: Document,
        variables: dict[str, str],
        is_incomplete: bool = False,
    ) -> None:
        """A file that `is_incomplete` gets its rows or its options from its caller, which answers for it."""
        document = self._load(origin, options, kind, caller, variables)
        self.calls += 1
        if document is None or document.path in self.above or self.calls > MAX_CALLS:
            return
        passed = dict(_passed(options, variables))
        is_sub_job = kind == "job" and isinstance(caller, JobDocument)
        inherited = {name: value for name, value in variables.items() if name in caller.parameters or not is_sub_job}
        inner = variables | own_variables(document)
        late_before = set(self.late)
        for name, default in document.parameters.items():
            value = passed.pop(name) if name in passed else None if name in self.late else inherited.get(name, "")
            self._assign(inner, name, None if value is None else value or default)
        for name, value in () if is_sub_job else passed.items():
            self._assign(inner, name, value)
        given, late_given = dict(inner), set(self.late)
        if isinstance(document, JobDocument):
            self.job(document, inner)
        else:
            self.transformation(document, inner, is_incomplete)
        # What the file has set may reach its caller.
        changed = {name for name in given.keys() | inner.keys() if given.get(name) != inner.get(name)}
        self.late = late_before | (self.late - late_given)
        for name in changed:
            self._assign(variables, name, inner.get(name) if name not in variables else None)

    def _load(
        self, origin: Origin, options: Element, kind: str, caller: Document, variables: dict[str, str]
    ) -> Document | None:
        try:
            return load_called(
                options, kind, lambda text: substitute(text, variables), caller, self.run.settings.repository
            )
        except MissingFileError as missing:
            message = f"{origin}: {missing}"
            self.found.problems[:] = [each for each in self.found.problems if str(each) != message]
            if missing.unset and (self.any_may_be_set or self.late >= set(missing.unset)):
                self.found.warnings.append(f"{origin}: only a run can tell which {kind} it calls.")
            else:
                self.found.missing_files.append(message)
        except UnsupportedError as refusal:
            self.found.refusals.append(origin.claim(refusal))
        except KettleBridgeError as problem:
            self.found.problems.append(origin.error(str(problem)))
        return None

    def _assign(self, variables: dict[str, str], name: str | None, value: str | None) -> None:
        if name is None or names_in(name):
            self.any_may_be_set = True
        elif value is None or self.late.intersection(names_in(value)):
            variables.pop(name, None)
            self.late.add(name)
        else:
            variables[name] = value

    def _set_by_entry(self, entry: Entry) -> None:
        kind = find_entry_type(entry.definition.type)
        if kind and kind.sets_variables:
            for name, value in kind.sets_variables(entry):
                self._assign(entry.variables, name, value)
        self._set_by_scripts(entry.options, entry.variables)

    def _set_by_step(self, type_id: str, options: Element, variables: dict[str, str]) -> None:
        for each in options.all("fields/field") if type_id == "SetVariable" else ():
            self._assign(variables, each.text("variable_name") or "", None)
        self._set_by_scripts(options, variables)

    def _set_by_scripts(self, options: Element, variables: dict[str, str]) -> None:
        for element in options.walk():
            for call in _SET_BY_A_SCRIPT.finditer(element.value or ""):
                self._assign(variables, call[2], None)

    def _note_unset(self, where: str, elements: list[Element], variables: Mapping[str, str]) -> None:
        for element in (part for each in elements for part in each.walk()):
            # The shell has variables of its own, and an evaluation may ask whether one is set.
            if element.value and element.tag not in ("description", "script", "variablename"):
                with suppress(KettleBridgeError):
                    for name in filter(_VARIABLE_NAME.fullmatch, names_in(substitute(element.value, variables))):
                        self._unset(name, where)

    def _unset(self, name: str, where: str) -> None:
        if name not in self.late and not self.any_may_be_set:
            self.found.unset_variables.setdefault(name, where)

    def _look_for_clashes(
        self, document: TransformationDocument, caller: str, variables: dict[str, str], used: list[tuple[str, Resource]]
    ) -> None:
        touched = {each.connection or each.name for _, each in used}
        settings, later = self.run.settings_of(document, variables), reachable([caller], document.next)
        for name in select_all(document).running:
            definition = document.steps[name]
            kind, written = find_step_type(definition.type), []
            with suppress(KettleBridgeError):
                step = Step(Origin(document.file, name), document, definition, settings, {}, offline=True)
                written = list(kind.resources(step)) if kind and kind.resources and name not in later else []
            for each in written:
                if each.access is Access.WRITE and (each.connection or each.name) in touched:
                    clash = Origin(document.file, caller).unsupported(
                        f"the file that it calls would not see what step '{name}' writes to {each}, which is "
                        "committed only at the end. Make them two entries of a job.",
                        "executor after a write",
                    )
                    self.clashes.append(clash)
                    self.found.refusals.append(clash)


def _entry_refusals(entry: Entry) -> list[KettleBridgeError]:
    try:
        check_entry(entry)
    except UnsupportedError as refusal:
        return [refusal]
    return []


def _passed(options: Element, variables: Mapping[str, str]) -> Iterator[tuple[str, str | None]]:
    """The parameters that an entry or step passes, with None for a value that comes from a row."""
    paths = ("parameters/parameter", "parameters/variablemapping", "mappings/parameters/variablemapping")
    for each in (element for path in paths for element in options.all(path)):
        name, value = each.text("name") or each.text("variable"), each.text("value") or each.text("input") or ""
        if name and (each.text("stream_name") or each.text("field")):
            yield name, None
        elif name and value:
            with suppress(KettleBridgeError):
                yield name, substitute(value, variables)
