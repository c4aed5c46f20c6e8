"""What the files of one whole run share, and what each running job keeps."""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from kettle_bridge.documents.install import PdiNotFoundError, find_install
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.references import own_variables
from kettle_bridge.documents.repository import Document
from kettle_bridge.documents.secrets import secrets_in
from kettle_bridge.documents.settings import WITHOUT_A_JOB, Settings
from kettle_bridge.errors import KettleBridgeError, UnsupportedError
from kettle_bridge.errors.masking import masked, masking_logger
from kettle_bridge.jobs.records import EntryOutcome, FileRun, Observer
from kettle_bridge.values.results import Result

MAX_DEPTH = 50
# A job may loop for days.
RECORDS_KEPT = 10_000

LOGGER = masking_logger("kettle_bridge.jobs")
# Where entries start and finish. A terminal shows that in another way.
PROGRESS = masking_logger("kettle_bridge.progress")
T = TypeVar("T")
# Work that may have to wait. It gives the seconds that it will be idle for, in which a parallel branch can go on.
Waiting = Generator[float, None, T]
LogSink = Callable[[int, str], None]


def finish(work: Waiting[T]) -> T:
    """Do the work to its end, sleeping whenever it waits."""
    try:
        while True:
            time.sleep(next(work))
    except StopIteration as end:
        return end.value
    finally:
        work.close()


def log(sinks: Sequence[LogSink], level: int, subject: str, message: str, logger: logging.Logger = LOGGER) -> None:
    line = masked(f"{subject} - {message}")
    logger.log(level, "%s", line)
    for sink in sinks:
        sink(level, line)


@dataclass
class WholeRun:
    """One call of `execute`."""

    document: Document
    settings: Settings
    engine: str = "auto"
    spark: Any = None
    kettle_home: str | None = None
    java: str | None = None
    java_options: tuple[str, ...] = ()
    observers: Sequence[Observer] = ()
    entries: deque[EntryOutcome] = field(default_factory=lambda: deque(maxlen=RECORDS_KEPT))
    files: deque[FileRun] = field(default_factory=lambda: deque(maxlen=RECORDS_KEPT))
    warned: set[str] = field(default_factory=set)
    system: dict[str, str] = field(init=False, repr=False)  # the variables that every file sees

    def __post_init__(self) -> None:
        own = {*WITHOUT_A_JOB, *own_variables(self.document), *self.settings.parameters}
        given = {name: value for name, value in self.settings.variables.items() if name not in own}
        self.system = {**self.settings.properties, **given}

    def settings_of(
        self,
        document: Document,
        variables: Mapping[str, str],
        previous: Result | None = None,
        arguments: Sequence[str | None] = (),
    ) -> Settings:
        """For a file that runs now, and sees these variables."""
        base = self.settings
        switches = {name: value for name, value in self.system.items() if name.startswith("KETTLE_")}
        return replace(
            base,
            environment=replace(
                base.environment, properties=tuple(sorted((dict(base.environment.properties) | switches).items()))
            ),
            properties=dict(self.system),
            parameters={name: variables.get(name, "") for name in document.parameters},
            variables=dict(variables),
            secrets=tuple(dict.fromkeys((*base.secrets, *secrets_in(document.root, variables)))),
            previous=previous or Result(),
            arguments=tuple(arguments),
        )

    @property
    def may_use_pdi(self) -> bool:
        return self.engine != "arrow" and not self._why_not_pdi()

    def fall_back(self, refusal: UnsupportedError) -> str:
        """Why PDI runs a file. Raises where it may not or cannot."""
        if self.engine == "arrow":
            raise refusal from None
        if obstacle := self._why_not_pdi():
            raise UnsupportedError(f"{refusal}\n{obstacle}", refusal.feature) from None
        return str(refusal)

    def _why_not_pdi(self) -> str | None:
        try:
            find_install(self.kettle_home)
        except PdiNotFoundError as missing:
            return f"It can run on your own PDI instead. {missing}"
        if self.settings.connections or self.settings.tables:
            return "PDI could run it, but would not use the connections or tables that you pass."
        return None

    def warn_once(self, message: str) -> None:
        if message not in self.warned:
            self.warned.add(message)
            LOGGER.log(logging.WARNING, "warning: %s", message)

    @contextmanager
    def recording(self, record: FileRun) -> Iterator[FileRun]:
        if record.depth > MAX_DEPTH:
            raise KettleBridgeError(
                f"{record.document.file}: lies more than {MAX_DEPTH} calls deep. Check that no file calls itself."
            )
        self.files.append(record)
        for observer in self.observers:
            observer.file_started(record)
        try:
            yield record
        except BaseException as error:
            record.error, record.success = error, False
            raise
        finally:
            record.ended, record.session = time.time(), None
            record.settings = replace(record.settings, previous=None)
            for observer in self.observers:
                observer.file_finished(record)


@dataclass(eq=False)
class Job:
    """One run of a job."""

    run: WholeRun
    document: JobDocument
    variables: dict[str, str] = field(repr=False)
    parameters: Mapping[str, str] = field(repr=False)  # as they were given: empty where the default holds
    arguments: Sequence[str | None] = ()
    parent: "Job | None" = None  # the job whose Job entry started it
    started_by: FileRun | None = None
    caller: str | None = None
    log_sinks: Sequence[LogSink] = ()
    # What each entry keeps from one of its runs for the next, by the entry's name.
    memory: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    record: FileRun = field(init=False, repr=False)
    path_taken: deque[EntryOutcome] = field(default_factory=lambda: deque(maxlen=1000), repr=False)
    aborted: bool = False

    @property
    def ancestry(self) -> list["Job"]:
        """This job and those above it, nearest first."""
        return [self, *(self.parent.ancestry if self.parent else ())]

    @property
    def stopped(self) -> bool:
        return any(job.aborted for job in self.ancestry)
