"""One run's transaction: all that it has opened or written, committed together at its end or not at all."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from types import TracebackType
from typing import Any, TypeVar, cast

from kettle_bridge.errors import Origin
from kettle_bridge.plan.caller import Caller
from kettle_bridge.values.results import Result, ResultFile


class Participant:
    """Something that the steps of a run share, such as a database connection or a staged file."""

    # Lower commits first. What can still be refused goes before what hardly fails, such as a rename.
    commit_order = 0

    def prepare(self) -> None:
        """Do all that can fail short of committing. No participant has committed yet."""

    def commit(self) -> None:
        """Make its writes visible."""

    def close(self) -> None:
        """Always called last. Undo whatever was not committed, release everything, and do not raise."""


ParticipantT = TypeVar("ParticipantT", bound=Participant)


@dataclass
class LineCounts:
    """Kettle's counts of what a step read from, or wrote to, files and databases."""

    input: int = 0
    output: int = 0
    updated: int = 0


class Session:
    """A context manager: it commits if its block ends without an exception."""

    def __init__(self, caller: Caller | None = None, name: str = "") -> None:
        self.caller = caller or Caller()
        self.name = name  # of the transformation
        self.result = Result()  # the rows and files that it leaves for the next job entry
        self.sets_result_rows = False  # whether those rows replace the ones before, even if there are none
        # The rows that each step has read, written and rejected so far. The engine puts its own function here.
        self.step_counts: Callable[[], Mapping[str, Any]] = dict
        self.lines: dict[str, LineCounts] = defaultdict(LineCounts)  # by step
        # Whether a Date was read with microseconds. PDI keeps them there unseen, and writes them again.
        self.lost_microseconds = False
        self._participants: dict[Hashable, Participant] = {}

    def shared(self, key: Hashable, make: Callable[[], ParticipantT]) -> ParticipantT:
        """The run's one participant for this key, made on first use."""
        if key not in self._participants:
            self._participants[key] = make()
        return cast(ParticipantT, self._participants[key])

    def lines_of(self, origin: Origin) -> LineCounts:
        return self.lines[origin.step]

    def add_result_file(self, origin: Origin, uri: str, comment: str | None = None, type: str = "GENERAL") -> None:
        """For "Add filenames to result". `uri` is the `Location.uri` of the file's final place."""
        uri = uri.replace("%", "%25").replace(" ", "%20").replace("#", "%23")
        self.result.files[uri] = ResultFile(uri, type, self.name, origin.step, comment)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        participants = sorted(self._participants.values(), key=lambda each: each.commit_order)
        with ExitStack() as closing:
            for participant in self._participants.values():
                closing.callback(participant.close)
            if error is None:
                for participant in participants:
                    participant.prepare()
                for participant in participants:
                    participant.commit()
