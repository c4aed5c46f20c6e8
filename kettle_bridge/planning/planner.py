"""Plans a whole transformation, and reports all that stands in the way at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, raise_together
from kettle_bridge.plan.expressions import Unavailable, walk
from kettle_bridge.plan.operators import Compute, Operator
from kettle_bridge.plan.plan import Plan, StepEnds, liveness
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planning.inputs import input_stream
from kettle_bridge.planning.selection import select_steps
from kettle_bridge.planning.single_step import PlannedStep, plan_step, streams_by_hop
from kettle_bridge.request import Request
from kettle_bridge.settings import Settings
from kettle_bridge.values.fields import RowMeta


def make_plan(request: Request, inputs: Mapping[str, RowMeta], by_position: bool = False) -> Plan:
    document, settings = request.document, request.settings
    selection = select_steps(document, request.input_steps, request.output_steps)
    planner = Planner(document, settings, problems=list(selection.problems))
    for name in request.input_steps:
        try:
            planner.replace_step(name, input_stream(document, name, settings, inputs[name], by_position))
        except KettleBridgeError as problem:
            planner.problems.append(problem)
    planner.plan_steps([name for name in selection.running if name not in request.input_steps], selection.running)
    raise_together(planner.problems)
    outputs = {name: planner.planned[name].written for name in request.output_steps}
    plan = Plan.of(outputs, planner.effects(selection.running, request.output_steps), planner.ends())
    raise_together(_unavailable_values(plan))
    return plan


@dataclass
class Planner:
    document: TransformationDocument
    settings: Settings
    problems: list[KettleBridgeError] = field(default_factory=list)
    planned: dict[str, PlannedStep] = field(default_factory=dict)
    hops: dict[str, dict[str, Stream]] = field(default_factory=dict)

    def replace_step(self, name: str, rows: Stream) -> None:
        self._add(name, PlannedStep({}, rows))

    def plan_steps(self, names: Sequence[str], running: Sequence[str]) -> None:
        for name in names:
            feeders = [feeder for feeder in self.document.previous(name) if feeder in running]
            if all(feeder in self.hops for feeder in feeders):
                incoming = {feeder: self.hops[feeder][name] for feeder in feeders}
                try:
                    self._add(name, plan_step(self.document, name, self.settings, incoming))
                except KettleBridgeError as problem:
                    self.problems.append(problem)

    def effects(self, running: Sequence[str], outputs: Sequence[str]) -> list[Operator]:
        last = [name for name in running if name not in outputs and not set(self.document.next(name)) & set(running)]
        own = [operator for planned in self.planned.values() for operator in planned.effects]
        return own + [self.planned[name].written.operator for name in last]

    def ends(self) -> dict[str, StepEnds]:
        return {
            name: StepEnds(
                tuple(stream.operator for stream in planned.incoming.values()),
                (planned.written.operator,),
                (planned.rejected.operator,) if planned.rejected else (),
            )
            for name, planned in self.planned.items()
        }

    def _add(self, name: str, planned: PlannedStep) -> None:
        self.planned[name] = planned
        self.hops[name] = streams_by_hop(self.document, name, planned)


def _unavailable_values(plan: Plan) -> list[KettleBridgeError]:
    live = liveness(plan)
    return [
        operator.origin.unsupported(f"field '{operator.column.label}': {part.reason}", part.reason)
        for operator in plan.operators
        if isinstance(operator, Compute) and operator.evaluated(live[operator])
        for part in walk(operator.expression)
        if isinstance(part, Unavailable)
    ]
