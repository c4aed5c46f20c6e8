"""What an entry type's function gets to work with."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

from kettle_bridge.connectors.files.locations import Location, locate
from kettle_bridge.documents.element import Element
from kettle_bridge.documents.job import JobEntry
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.variables import names_in, substitute
from kettle_bridge.errors import KettleBridgeError, Origin, RowError, UnsupportedError, quoted
from kettle_bridge.errors.masking import masked
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jobs.records import EntryOutcome
from kettle_bridge.jobs.state import Job, LogSink, Waiting, log
from kettle_bridge.steps.context import PDI_ONLY_VARIABLE
from kettle_bridge.values.results import Result, ResultFile, ResultRows

_LONGEST_NAP = 1.0


class EntryOrigin(Origin):
    def __str__(self) -> str:
        return f"{self.file}: entry '{self.step}'"


class JobCrash(KettleBridgeError):
    """An entry fails in a way that ends Kitchen's whole job: no hop is followed."""


@dataclass
class Entry:
    """One run of an entry. It changes `result`, which starts as a copy of what the entry before left."""

    job: Job
    definition: JobEntry
    variables: dict[str, str] = field(repr=False)
    result: Result
    outcome: EntryOutcome
    number: int = 0  # how many entries lead to it
    log_sinks: Sequence[LogSink] = ()

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def options(self) -> Element:
        """The entry's `<entry>` element."""
        return self.definition.options

    @property
    def origin(self) -> Origin:
        return EntryOrigin(self.job.document.file, self.name)

    @property
    def settings(self) -> Settings:
        """With the variables of this moment."""
        return self.job.run.settings_of(self.job.document, self.variables)

    @property
    def memory(self) -> dict[str, Any]:
        """Kept for the next time that a loop reaches this entry."""
        return self.job.memory.setdefault(self.name, {})

    @property
    def default_charset(self) -> str:
        return self.job.run.settings.environment.get("file.encoding") or "UTF-8"

    @property
    def counts_false_as_error(self) -> bool:
        """Whether some checks that come out false have errors too, as before Kettle 5."""
        return self.variables.get("KETTLE_COMPATIBILITY_SET_ERROR_ON_SPECIFIC_JOB_ENTRIES", "").upper() == "Y"

    @overload
    def resolve(self, text: str) -> str: ...
    @overload
    def resolve(self, text: str | None) -> str | None: ...
    def resolve(self, text: str | None) -> str | None:
        """Replace variables. Use it on exactly those options where Kettle does."""
        if not text:
            return text
        try:
            resolved = substitute(text, self.variables)
        except KettleBridgeError as endless:
            raise JobCrash(str(endless)) from None
        for name in filter(PDI_ONLY_VARIABLE.match, names_in(resolved)):
            raise self.unsupported(f"only PDI knows the variable {name}; pass it as a variable", "PDI's own variable")
        return resolved

    def text(self, path: str) -> str:
        """An option with its variables replaced; empty if it is missing."""
        return self.resolve(self.options.text(path)) or ""

    def location(self, name: str | None) -> Location:
        """The file or folder of this name, whose variables are replaced already."""
        if not name:
            raise RowError("it names no file or folder. Enter one.")
        return locate(name)

    def succeed(self, success: bool = True) -> None:
        """End without errors. A check that comes out false passes False."""
        self.result.success, self.result.errors = success, 0

    def fail(self, message: str, errors: int = 1) -> None:
        """Raising `RowError` or `KettleBridgeError` does the same, with one error."""
        self.result.success, self.result.errors = False, errors
        self.complain(message)

    def complain(self, message: str) -> None:
        """Log an error, which the entry's outcome gives as its cause."""
        self.outcome.message = masked(message.removeprefix(f"{self.origin}: "))
        self.log(self.outcome.message, logging.ERROR)

    def log(self, message: str, level: int = logging.INFO, subject: str | None = None) -> None:
        log(self.log_sinks, level, subject or self.name, message)

    def unsupported(self, message: str, feature: str = "") -> UnsupportedError:
        """For options that Kitchen runs and that cannot be reproduced exactly."""
        return self.origin.unsupported(message, feature)

    def wait(self, seconds: float) -> Waiting[None]:
        """Use it with `yield from`. It ends early if a parallel branch aborts the job."""
        end = time.monotonic() + seconds
        while not self.job.stopped and (left := end - time.monotonic()) > 0:
            yield min(left, _LONGEST_NAP)

    def formatted_time(self, mask: str, instant: int | None = None) -> str:
        """Now, or the instant, written with a Java date mask."""
        environment = self.job.run.settings.environment
        date_format = DateFormat(mask, environment.locale, environment.timezone)
        return date_format.format(time.time_ns() // 10**6 if instant is None else instant)

    def add_file(self, file: Location, kind: str = "GENERAL", comment: str | None = None) -> None:
        """Add a file to the result."""
        self.result.files[file.escaped_uri] = ResultFile(
            file.escaped_uri, kind, self.job.document.name, self.name, comment
        )

    def previous_rows(self, width: int) -> Iterator[list[str | None]]:
        """The first values of each result row, as text."""
        for part in self.result.rows:
            if len(part.meta) < width:
                raise JobCrash(f"it needs result rows of {width} fields, but they have {quoted(part.meta.names)}.")
            yield from (row[:width] for row in part.texts())


def field_text(row: ResultRows, name: str) -> str:
    """A field of one result row, as text; empty if it is null."""
    position = row.meta.position(name)
    if position is None:
        raise RowError(f"there is no field '{name}'; the result rows have {quoted(row.meta.names)}. Correct the name.")
    return row.texts()[0][position] or ""
