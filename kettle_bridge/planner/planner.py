"""Plans a whole transformation, and reports all that stands in the way at once."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, raise_together
from kettle_bridge.plan.expressions import Unavailable, walk
from kettle_bridge.plan.operators import Compute, Operator
from kettle_bridge.plan.plan import Plan, StepEnds, liveness
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planner.hops import streams_by_hop
from kettle_bridge.planner.inputs import input_stream
from kettle_bridge.planner.nesting import Nesting
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import select_all, select_steps
from kettle_bridge.planner.single_step import PlannedStep, plan_step
from kettle_bridge.planner.waiting import awaited_first, held_back
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import RowMeta


@dataclass
class Planner:
    document: TransformationDocument
    settings: Settings
    running: Sequence[str]  # each after those that feed it
    outputs: Collection[str]
    nesting: Nesting = field(default_factory=lambda: Nesting(plan_nested))
    problems: list[KettleBridgeError] = field(default_factory=list)
    planned: dict[str, PlannedStep] = field(default_factory=dict)
    hops: dict[str, dict[str, Stream]] = field(default_factory=dict)

    def add(self, name: str, planned: PlannedStep) -> None:
        feeds_others = any(target in self.running for target in self.document.next(name))
        self.hops[name] = streams_by_hop(self.document, name, self.settings, planned) if feeds_others else {}
        self.planned[name] = planned

    def plan_others(self, given: Collection[str]) -> None:
        """Plan every running step but those whose rows are `given`."""
        acting = set(self.running).difference(self.outputs)
        for name in awaited_first(self.document, self.running, self.problems):
            feeders = [feeder for feeder in self.document.previous(name) if feeder in self.running]
            if name not in given and all(feeder in self.hops for feeder in feeders):
                try:
                    incoming = {feeder: self.hops[feeder][name] for feeder in feeders}
                    origin = self.nesting.origin(self.document, name)
                    self.plan_one(name, held_back(self.document, name, origin, incoming, self.planned, acting))
                except KettleBridgeError as problem:
                    self.problems.append(problem)

    def plan_one(self, name: str, incoming: Mapping[str, Stream]) -> None:
        self.add(
            name,
            plan_step(self.document, name, self.settings, incoming, self.nesting, name in self.outputs, self.running),
        )

    def effects(self) -> list[Operator]:
        running = set(self.running)
        last = [
            name for name in self.running if name not in self.outputs and running.isdisjoint(self.document.next(name))
        ]
        own = [operator for planned in self.planned.values() for operator in planned.effects]
        return own + [self.planned[name].written.operator for name in last]

    def plan(self) -> Plan:
        ends = {
            name: StepEnds(
                tuple(stream.operator for stream in planned.incoming.values()),
                (planned.written.operator,),
                (planned.rejected.operator,) if planned.rejected else (),
                next((stream.fields for stream in planned.incoming.values()), ()),
            )
            for name, planned in self.planned.items()
        }
        return Plan.of({name: self.planned[name].written for name in self.outputs}, self.effects(), ends)


def make_plan(request: Request, inputs: Mapping[str, RowMeta], by_position: bool = False) -> Plan:
    document, settings = request.document, request.settings
    selection = select_steps(document, request.input_steps, request.output_steps)
    nesting = Nesting(plan_nested, session=request.session)
    planner = Planner(document, settings, selection.running, request.output_steps, nesting, list(selection.problems))
    for name in request.input_steps:
        try:
            planner.add(name, PlannedStep({}, input_stream(document, name, settings, inputs[name], by_position)))
        except KettleBridgeError as problem:
            planner.problems.append(problem)
    planner.plan_others(request.input_steps)
    raise_together(planner.problems)
    plan = planner.plan()
    raise_together(unavailable_values(plan))
    return replace(plan, memory_limit=settings.memory_limit)


def plan_nested(
    nesting: Nesting,
    caller: Step,
    document: TransformationDocument,
    settings: Settings,
    inputs: Mapping[str, Stream],
    outputs: list[str],
) -> dict[str, Stream]:
    selection = select_all(document)
    planner = Planner(
        document, settings, selection.running, outputs, nesting.below(caller.origin), [*selection.problems]
    )
    with without_secrets(settings.secrets):
        for name, rows in inputs.items():
            planner.add(name, PlannedStep({}, rows))
        planner.plan_others(inputs)
        raise_together(planner.problems)
    caller.warnings += [warning for planned in planner.planned.values() for warning in planned.warnings]
    caller.effects += planner.effects()
    results = {name: planner.planned[name].written for name in outputs}
    return {name: Stream(rows.operator, rows.fields, caller.origin) for name, rows in results.items()}


def unavailable_values(plan: Plan) -> list[UnsupportedError]:
    live = liveness(plan)
    return [
        operator.origin.unsupported(f"field '{operator.column.label}': {part.reason}", part.reason)
        for operator in plan.operators
        if isinstance(operator, Compute) and operator.evaluated(live[operator])
        for part in walk(operator.expression)
        if isinstance(part, Unavailable)
    ]
