"""A whole plan, and which of its columns matter."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kettle_bridge.plan.expressions import Column, functions_in
from kettle_bridge.plan.operators import Compute, External, Operator, Scan, Source, Write
from kettle_bridge.plan.stream import Field, Stream


@dataclass(frozen=True)
class StepEnds:
    """The operators whose rows count as a step's read, written and rejected."""

    read: tuple[Operator, ...]
    written: tuple[Operator, ...]
    rejected: tuple[Operator, ...] = ()
    fields_in: tuple[Field, ...] = ()  # of its first hop


@dataclass(frozen=True, eq=False)
class Plan:
    # Inputs before their readers. It comes first so that pickling never has to go deep.
    operators: tuple[Operator, ...]
    outputs: Mapping[str, Stream]
    # Their rows go nowhere, yet they must run, since they can fail or log.
    effects: tuple[Operator, ...] = ()
    steps: Mapping[str, StepEnds] = field(default_factory=dict)
    memory_limit: int | None = None  # in bytes; None: a share of the machine that runs it

    @classmethod
    def of(
        cls,
        outputs: Mapping[str, Stream],
        effects: Iterable[Operator] = (),
        steps: Mapping[str, StepEnds] | None = None,
    ) -> "Plan":
        effects, steps = tuple(effects), steps or {}
        counted = [operator for ends in steps.values() for operator in (*ends.written, *ends.rejected)]
        roots = [*(stream.operator for stream in outputs.values()), *effects, *counted]
        return cls(upstream_of(roots), outputs, effects, steps)

    @property
    def sources(self) -> dict[str, Source]:
        return {operator.name: operator for operator in self.operators if isinstance(operator, Source)}

    @property
    def writes(self) -> list[Write]:
        return [operator for operator in self.operators if isinstance(operator, Write)]

    @property
    def needs(self) -> set[str]:
        """The compiled packages that a worker must have."""
        needed: set[str] = set()
        for operator in self.operators:
            if isinstance(operator, External):
                needed.update(operator.program.needs)
            elif isinstance(operator, Scan):
                needed.update(operator.reader.needs)
            elif isinstance(operator, Compute):
                needed.update(*(called.needs for called in functions_in(operator.expression)))
        return needed


def upstream_of(roots: Iterable[Operator], until: Iterable[Operator] = ()) -> tuple[Operator, ...]:
    """The roots and all that feeds them, inputs before their readers. It goes no further back than `until`."""
    ordered: dict[Operator, None] = dict.fromkeys(until)
    skipped = len(ordered)
    pending = list(roots)[::-1]
    while pending:
        waiting = [feeder for feeder in pending[-1].inputs if feeder not in ordered]
        if waiting and pending[-1] not in ordered:
            pending += reversed(waiting)
        else:
            ordered.setdefault(pending.pop())
    return tuple(ordered)[skipped:]


def liveness(plan: Plan) -> dict[Operator, frozenset[Column]]:
    """For each operator, the columns that must come out of it."""
    visible: dict[Operator, frozenset[Column]] = {}
    live: dict[Operator, set[Column]] = {operator: set() for operator in plan.operators}
    for stream in plan.outputs.values():
        live[stream.operator].update(field.column for field in stream.fields)
    for operator in reversed(plan.operators):
        visible[operator] = frozenset(live.pop(operator))
        for feeder, columns in zip(operator.inputs, operator.reads(visible[operator]), strict=True):
            live[feeder].update(columns)
    return visible
