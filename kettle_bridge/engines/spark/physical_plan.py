"""The physical plan: a value that says which operators run where on Spark, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from kettle_bridge.engines.spark.compiler import Query
from kettle_bridge.engines.spark.rows import Rows
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import Operator, Unary
from kettle_bridge.plan.session import Session


@dataclass(frozen=True, eq=False)
class Relation:
    """The rows of an operator, as they pass from one stage to another."""

    operator: Operator
    columns: frozenset[Column]  # those that later stages read
    source: tuple[int, int]  # which stage of the plan gives them, and as which of its outputs
    repeatable: bool = True  # Spark may compute them twice
    can_fail: bool = False  # Spark may not skip computing them
    streaming: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Sink(Unary):
    """Stands for a `Write` that the executors can do safely. Nothing reads its rows."""

    columns: tuple[Column, ...]

    def controls(self) -> Sequence[Column]:
        return self.columns

    def stage(self, rows: Rows, session: Session) -> None:
        """Get everything ready. The write shows when the session commits."""
        raise NotImplementedError


class Method(Enum):
    """How a stage runs. The values are the words of `explain`."""

    INPUT = "Input"
    SPLITS = "Read in parallel"
    CONSTANTS = "Constant rows"
    EXPRESSIONS = "Spark expressions"
    SORT = "Spark sort"
    UNION = "Spark union"
    JOIN = "Spark join"
    NUMBERING = "Spark numbering"
    AGGREGATION = "Spark aggregation"
    WINDOW = "Spark window"
    PYTHON = "Arrow engine"
    PYTHON_BY_KEY = "Shuffle, then Arrow engine"
    PYTHON_BY_GROUP = "Shuffle into groups, then Arrow engine"
    PYTHON_ON_ONE = "Arrow engine, one partition"
    DRIVER = "Arrow engine on the driver"
    SINK = "Written by the executors"
    WAIT = "Held back"
    CHECKPOINT = "Checkpoint"


@dataclass(frozen=True, eq=False)
class Stage:
    method: Method
    operators: tuple[Operator, ...]
    inputs: tuple[Relation, ...]
    outputs: tuple[Relation, ...]
    reason: str = ""
    query: Query | None = None  # for EXPRESSIONS
    keys: tuple[Column, ...] = ()  # for PYTHON_BY_KEY
    broadcast: bool = False  # for JOIN: its right side


@dataclass(frozen=True)
class Output:
    relation: Relation
    columns: tuple[Column, ...]
    # Computed along with it, though it reads none of their rows, since their failure is its failure.
    also_computed: tuple[Relation, ...] = ()


@dataclass(frozen=True)
class PhysicalPlan:
    stages: tuple[Stage, ...]  # each after those that it reads
    outputs: Mapping[str, Output]
    counting: bool  # every stage runs at once, and counts the rows of its operators
    spans_rows: bool  # some stage needs the order of the rows
    undeclared_steps: tuple[str, ...] = ()  # scripts that run on one partition because nothing is known of them
