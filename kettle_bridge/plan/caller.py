"""What the steps of a transformation can ask of whatever runs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.values.results import Result

if TYPE_CHECKING:
    from kettle_bridge.documents.job import JobDocument
    from kettle_bridge.documents.transformation import TransformationDocument


class Scope(Enum):
    """How far up a variable that a transformation sets is seen."""

    PARENT_JOB = "the parent job"
    GRAND_PARENT_JOB = "the grand-parent job"
    ROOT_JOB = "the root job"
    JVM = "the whole run"


@dataclass(frozen=True)
class ChildCall:
    """One run of the file that an executor step names."""

    step: str
    document: "TransformationDocument | JobDocument"
    variables: Mapping[str, str] = field(repr=False)  # all that it sees, its parameters included
    previous: Result = field(default_factory=Result)
    arguments: Sequence[str] = ()
    output_step: str | None = None  # whose rows the caller wants too


class Caller:
    """This one stands for a host such as Spark, which is no job. `jobs` supplies the other."""

    def set_variable(self, name: str, value: str, scope: Scope) -> None:
        if scope in (Scope.PARENT_JOB, Scope.GRAND_PARENT_JOB):
            raise RowError(f"cannot set '{name}' in {scope.value}: there is none. Run it from a job.")

    def run(self, call: ChildCall) -> tuple[Result, Result]:
        """Run it in a transaction of its own. Gives its result, and one with the rows of its `output_step`."""
        raise UnsupportedError("it calls another file, which only a whole run can do", "executor inside a host")
