"""What the steps of a transformation can ask of whatever runs it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from types import MappingProxyType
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
    variables: dict[str, str] = field(repr=False)  # all that it sees, its parameters included; a job changes them
    previous: Result = field(default_factory=Result)
    passed: tuple[str, ...] = ()  # the variables that are given as parameters, whether or not it declares them


@dataclass(frozen=True)
class ChildResult:
    result: Result
    failure: str  # why it failed
    run_id: str
    log: Sequence[str]


class Caller:
    """This one stands for a host such as Spark, which is no job. `jobs` supplies the other."""

    variables: Mapping[str, str] = MappingProxyType({})  # those of the transformation, as they are now

    def set_variable(self, name: str, value: str, scope: Scope) -> None:
        if scope in (Scope.PARENT_JOB, Scope.GRAND_PARENT_JOB):
            raise RowError(f"cannot set '{name}' in {scope.value}: there is none. Run it from a job.")

    def run(self, call: ChildCall) -> ChildResult:
        """Run it in a transaction of its own. Its failure is a result with errors."""
        raise UnsupportedError("it calls another file, which only a whole run can do", "executor inside a host")
