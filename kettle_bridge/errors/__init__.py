"""The exceptions that users see, and the one that stands for a single row's failure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from kettle_bridge.errors.masking import redact


class KettleBridgeError(Exception):
    """The base of every error that is not a bug in this library. A password in a URL never gets into one."""

    result: Any = None  # from `execute`: how far the run came

    def __init__(self, *args: object) -> None:
        super().__init__(*(redact(part, ()) if isinstance(part, str) else part for part in args))


class UnsupportedError(KettleBridgeError):
    """The engine cannot give exactly the rows that Kettle would.

    `feature` names the step type or option in a few words, so that a report can count it.
    """

    def __init__(self, message: str, feature: str = "") -> None:
        super().__init__(message)
        self.feature = redact(feature, ())


class StepError(KettleBridgeError):
    """The step named `step` failed, or is set up so that it must."""

    def __init__(self, message: str, step: str = "") -> None:
        super().__init__(message)
        self.step = step


class UnknownFieldError(StepError):
    """A step names a field that its rows lack."""

    def __init__(self, message: str, step: str = "", field: str = "") -> None:
        super().__init__(message, step)
        self.field = field


class MixedLayoutsError(StepError):
    """Two of a step's hops, named by the steps that they come from, bring different fields."""

    def __init__(self, message: str, step: str = "", hops: tuple[str, ...] = ()) -> None:
        super().__init__(message, step)
        self.hops = hops


class RowError(Exception):
    """Kettle fails on this value. The step stops, or sends the row down its error hop."""


@dataclass(frozen=True)
class Origin:
    """The step that something belongs to. `inner` says where within its sub-transformation."""

    file: str
    step: str
    inner: str = ""

    def __str__(self) -> str:
        return f"{self.file}: step '{self.step}'" + (f" ({self.inner})" if self.inner else "")

    def error(self, message: str) -> StepError:
        return StepError(f"{self}: {message}", self.step)

    def unsupported(self, message: str, feature: str = "") -> UnsupportedError:
        return UnsupportedError(f"{self}: {message}", feature or message)

    def claim(self, error: UnsupportedError) -> UnsupportedError:
        """Name this step in a refusal that came from code that knows no steps."""
        return error if str(error).startswith(f"{self.file}: ") else self.unsupported(str(error), error.feature)


def raise_together(problems: Sequence[KettleBridgeError]) -> None:
    """Report all problems in one error, of the kind that says best what to do next."""
    if not problems:
        return
    if len(problems) == 1:
        raise problems[0]
    message = f"{len(problems)} problems:" + "".join(f"\n- {problem}" for problem in problems)
    refusals = [problem for problem in problems if isinstance(problem, UnsupportedError)]
    if refusals:
        raise UnsupportedError(message, refusals[0].feature)
    steps = [problem.step for problem in problems if isinstance(problem, StepError)]
    raise StepError(message, steps[0]) if steps else KettleBridgeError(message)


def quoted(names: Iterable[object], most: int = 30) -> str:
    """Names for a message."""
    listed = [f"'{name}'" for name in names]
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "") or "none"
