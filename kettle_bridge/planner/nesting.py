"""Where a step stands among sub-transformations, and what all steps of one plan share."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import Origin
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream

MAX_DEPTH = 20
MAX_CALLS = 500


@dataclass(frozen=True)
class Nesting:
    plan_nested: Callable[..., dict[str, Stream]]  # plans a sub-transformation
    caller: Origin | None = None
    depth: int = 0
    calls: Iterator[int] = field(default_factory=count)  # shared by the whole plan
    started: int = field(default_factory=lambda: time.time_ns() // 10**6)
    offline: bool = False  # for analysis: steps may open no connection and no data file
    session: Session | None = None  # of a whole run, for steps that ask a database about their fields

    def origin(self, document: TransformationDocument, name: str) -> Origin:
        """A sub-transformation's errors belong to the outermost Mapping step, as they do in Kettle."""
        if self.caller is None:
            return Origin(document.file, name)
        return Origin(self.caller.file, self.caller.step, f"in {document.file}, step '{name}'")

    def below(self, caller: Origin) -> "Nesting":
        if self.depth >= MAX_DEPTH or next(self.calls) >= MAX_CALLS:
            raise caller.error(
                f"its sub-transformations go past the limits of {MAX_DEPTH} levels or {MAX_CALLS} calls. "
                "Check that none calls itself."
            )
        return replace(self, caller=caller, depth=self.depth + 1)
