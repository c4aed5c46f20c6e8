"""Runs a `.ktr` or `.kjb` on PDI, unchanged, with rows, files and variables crossing to the jobs above it."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.repository import Document, exported_files
from kettle_bridge.documents.variables import machine_variables
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.engines.pdi import batches
from kettle_bridge.engines.pdi.configuration import Configuration
from kettle_bridge.engines.pdi.jvm import JavaError
from kettle_bridge.engines.pdi.messages import condense
from kettle_bridge.engines.pdi.plugins import missing_plugins, wired_parts
from kettle_bridge.engines.pdi.results import fetch_result, send_result
from kettle_bridge.errors import KettleBridgeError, Origin, raise_together
from kettle_bridge.plan.session import Session
from kettle_bridge.values.results import Result


@dataclass
class Invocation:
    """What a file is started with. The run changes the dicts as its steps and entries set variables."""

    variables: dict[str, str] = field(repr=False)
    parameters: Mapping[str, str] = field(repr=False)
    system: dict[str, str] = field(repr=False)  # those of the whole JVM
    parents: Sequence[tuple[str, dict[str, str]]] = field(repr=False)  # the jobs above it, nearest first
    previous: Result | None = None
    arguments: Sequence[str | None] = ()
    number: int = 0


class EndedEntry(NamedTuple):
    name: str
    success: bool
    errors: int
    ended: int  # in milliseconds since 1970
    message: str


@dataclass
class Ending:
    result: Result
    sets_rows: bool  # whether a transformation has replaced the result rows, perhaps by none
    entries: list[EndedEntry]
    error: KettleBridgeError | None
    started: bool


def run_on_pdi(document: Document, configuration: Configuration, call: Invocation, live: Session) -> Ending:
    """It raises only if PDI cannot load or run the file at all. `live.step_counts` follows the steps' progress."""
    origin, environment = Origin(document.file, "result"), configuration.settings.environment
    try:
        with configuration.runtime() as runtime, runtime.jvm.calling(), ExitStack() as ending:
            raise_together(missing_plugins(runtime, document, wired_parts(document)))
            repository = configuration.settings.repository
            folder = ending.enter_context(_as_folder(repository)) if repository else None
            run = runtime.bridge.whole(document.source, str(document.path), isinstance(document, JobDocument), folder)
            if folder:
                run.placeInRepository(document.directory or "/", document.directory is not None)
            ending.callback(runtime.finish, run)
            system = _start(run, call, configuration)
            _wait(run, live)
            _take_variables(run, call, system)
            result = fetch_result(run.result(), origin, environment)
            entries = [EndedEntry._make((*row[:-1], condense(row[-1]))) for row in batches.decode_rows(run.entries())]
            error, started = _failure(run, document) if result.errors else (None, True)
            return Ending(result, bool(result.rows or result.entry_number), entries, error, started)
    except JavaError as failure:
        raise KettleBridgeError(f"{document.file}: PDI cannot run it: {condense(str(failure))}") from None


def _start(run: Any, call: Invocation, configuration: Configuration) -> dict[str, str]:
    """Gives the JVM's properties as they were at the start."""
    known = {**machine_variables(), **configuration.settings.properties}
    added = {name: value for name, value in call.system.items() if known.get(name) != value}
    run.setVariables(*(batches.encode_text(list(each.items())) for each in (added, call.variables, call.parameters)))
    for name, variables in call.parents:
        run.addParent(name, batches.encode_text(list(variables.items())))
    if call.previous is not None:
        send_result(call.previous, run.previous())
    system = dict(batches.decode_rows(run.variables(-1)))
    run.start(batches.encode_text([[each] for each in call.arguments]), call.number)
    return system


def _wait(run: Any, live: Session) -> None:
    counts: dict[str, StepCounts] = {}
    live.step_counts = lambda: counts
    ended = False
    while not ended:
        ended, now = run.poll(), {}  # type: ignore[var-annotated]
        for name, read, written, rejected in batches.decode_rows(run.counts()):
            old = now.get(name, StepCounts())
            now[name] = StepCounts(old.read + read, old.written + written, old.rejected + rejected)
        counts = now


def _take_variables(run: Any, call: Invocation, system_before: dict[str, str]) -> None:
    system = dict(batches.decode_rows(run.variables(-1)))
    call.system.update(system.items() - system_before.items())
    for name in system_before.keys() - system.keys():
        call.system.pop(name, None)
    # Java's own properties stay in the JVM.
    own = batches.decode_rows(run.variables(0))
    call.variables.update(item for item in own if item[0] in call.variables or item not in system_before.items())
    for level, (_, variables) in enumerate(call.parents, 1):
        variables.clear()
        variables.update(batches.decode_rows(run.variables(level)))


def _failure(run: Any, document: Document) -> tuple[KettleBridgeError, bool]:
    ((step, words, started),) = batches.decode_rows(run.failure())
    message = condense(words or "") or "it ended with errors."
    if "OutOfMemoryError" in message:
        message += "\nGive PDI more memory with java_options, such as -Xmx8g."
    error = Origin(document.file, step).error(message) if step else KettleBridgeError(f"{document.file}: {message}")
    return error, started == "Y"


@contextmanager
def _as_folder(repository: str) -> Iterator[str]:
    """PDI reads no export, so one is unpacked into a file repository."""
    if os.path.isdir(repository):
        yield os.path.abspath(repository)
        return
    with tempfile.TemporaryDirectory(prefix="kettle-bridge-repository-") as folder:
        for path, source in exported_files(repository).items():
            file = Path(folder, path[1:])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(source)
        yield folder
