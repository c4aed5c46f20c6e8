"""What a whole run reports: each file that ran and each entry's outcome, while it runs and afterwards."""

import time
import uuid
from dataclasses import dataclass, field

from kettle_bridge.documents.repository import Document
from kettle_bridge.documents.settings import Settings
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.plan.session import Session


@dataclass(eq=False)
class FileRun:
    """One run of a transformation or job."""

    document: Document = field(repr=False)
    settings: Settings = field(repr=False)
    parent: "FileRun | None" = field(default=None, repr=False)
    caller: str | None = None  # the entry or step of `parent` that started it
    engine: str = "arrow"  # or spark, or pdi
    engine_reason: str = ""  # why it needs PDI
    run_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    started: float = field(default_factory=time.time)
    ended: float | None = None
    success: bool = False
    error: BaseException | None = None
    steps_started: bool = False  # false if it failed while it was prepared
    steps: dict[str, StepCounts] = field(default_factory=dict)
    session: Session | None = field(default=None, repr=False)  # while a transformation runs

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0


@dataclass(eq=False)
class EntryOutcome:
    """One run of a job entry."""

    name: str
    type: str
    job: str  # the name of its file
    depth: int = 0  # how many files lie above its job
    success: bool = False
    errors: int = 0
    message: str = ""  # why it failed
    started: float = field(default_factory=time.time)
    seconds: float = 0.0
    steps: dict[str, StepCounts] = field(default_factory=dict)  # of the transformations that it ran, added up

    @property
    def rows(self) -> int | None:
        """The rows of its busiest step."""
        return max((max(each.read, each.written) for each in self.steps.values()), default=None)


class Observer:
    """Is told of a whole run as it goes, on the thread that runs it."""

    def file_started(self, run: FileRun) -> None: ...

    def file_finished(self, run: FileRun) -> None: ...

    def entry_started(self, entry: EntryOutcome) -> None: ...

    def entry_finished(self, entry: EntryOutcome) -> None: ...
