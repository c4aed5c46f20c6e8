import logging
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from kettle_bridge.connectors import processes
from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import shortened
from kettle_bridge.jobs.common import calls
from kettle_bridge.jobs.common.log_files import log_file_resources, own_log_file
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.jobs.state import Waiting
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.values.results import ResultRows

_NAP = 0.01
_LONGEST_LINE = 2**16


def _resources(entry: Entry) -> Iterator[Resource]:
    yield Resource(Access.START, "command", entry.text("script" if entry.options.flag("insertScript") else "filename"))
    yield from log_file_resources(entry)


def _check(entry: Entry) -> None:
    if os.name == "nt":
        raise entry.unsupported("running a script on Windows is not supported", "Shell on Windows")


@entry_type("SHELL", "Shell", resources=_resources, check=_check, limits="Windows.")
def shell(entry: Entry) -> Waiting[None]:
    entry.result.entry_number = entry.number
    with own_log_file(entry):
        for row in calls.turns(entry):
            try:
                yield from _run(entry, _arguments(entry, row))
            except RowError as error:
                entry.fail(str(error))


def _arguments(entry: Entry, row: ResultRows | None) -> Sequence[str | None]:
    if not entry.options.flag("arg_from_previous"):
        return [entry.resolve(each) for each in calls.own_arguments(entry)]
    if row:
        return row.texts()[0]
    # Kitchen adds quotes, which no shell takes off again.
    values = [value or "'" for part in entry.result.rows for line in part.texts() for value in line]
    return [f"'{value}'" if "'" not in value and re.search("[ =]", value) else value for value in values]


def _script(entry: Entry) -> bytes:
    """Variables are pasted into an inserted script, as in Kitchen. A script file finds them in its environment."""
    if entry.options.flag("insertScript"):
        script = entry.text("script").encode()
    else:
        script = entry.location(entry.text("filename")).read_bytes()
    return re.sub(rb"\r\n?", b"\n", script)


def _run(entry: Entry, arguments: Sequence[str | None]) -> Waiting[None]:
    if None in arguments:
        raise RowError("a value of the result row is null, so it cannot be an argument.")
    ignored = entry.variables.get("SHELL_STEP_ENVIRONMENT_VARIABLES_TO_IGNORE", "").split(",")
    environment = os.environ | {name: value for name, value in entry.variables.items() if name not in ignored}
    folder = entry.location(entry.text("work_directory")).local_path if entry.text("work_directory").strip() else None
    with tempfile.TemporaryDirectory(prefix="kettle-shell-") as scratch:
        script = Path(scratch, "script")
        script.write_bytes(_script(entry))
        script.chmod(0o700)
        with processes.started([str(script), *map(str, arguments)], environment, folder) as process:
            last_error = yield from _log_output(entry, processes.output(process, patience=0))
    entry.result.exit_status = status = processes.exit_status(process)
    entry.result.success = True
    if status:
        entry.fail(f"the script ended with status {status}" + (f": {shortened(last_error)}" if last_error else "."))


def _log_output(entry: Entry, pieces: Iterator[tuple[bool, bytes]]) -> Waiting[str]:
    """Gives the last line of standard error."""
    unfinished, last_error = {False: b"", True: b""}, ""

    def log(is_error: bool, line: bytes) -> None:
        nonlocal last_error
        text = line.decode(errors="replace").rstrip()
        entry.log(f"({'stderr' if is_error else 'stdout'}) {text}", logging.ERROR if is_error else logging.INFO)
        last_error = text if is_error and text else last_error

    yield 0
    for is_error, piece in pieces:
        *lines, rest = (unfinished[is_error] + piece).split(b"\n")
        lines, unfinished[is_error] = (lines, rest) if len(rest) < _LONGEST_LINE else ([*lines, rest], b"")
        for line in lines:
            log(is_error, line)
        yield 0 if piece else _NAP
    for is_error, line in unfinished.items():
        if line:
            log(is_error, line)
    return last_error
