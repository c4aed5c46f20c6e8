"""A plan for analysis only, in which a stand-in takes the place of each step that cannot be planned."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from kettle_bridge.errors import KettleBridgeError, Origin, UnknownFieldError, UnsupportedError
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.operators import External, Join, Operator, Values
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.planner.nesting import Nesting
from kettle_bridge.planner.planner import Planner, plan_nested
from kettle_bridge.planner.single_step import PlannedStep, plan_assuming, plan_step
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder


@dataclass(frozen=True)
class StandIn:
    """The program of a step that only PDI can run. It may drop or add rows."""

    row_by_row: bool
    needs: tuple[str, ...] = ()

    def start(self, session: Session) -> Any:
        raise AssertionError("an outline is never run")


@dataclass
class Outliner(Planner):
    nesting: Nesting = field(default_factory=lambda: Nesting(plan_nested, offline=True))
    declared_keys: Mapping[str, Collection[str]] = field(default_factory=dict)
    # Steps whose rows may have more fields than are known.
    incomplete: set[str] = field(default_factory=set)

    def plan_one(self, name: str, incoming: Mapping[str, Stream]) -> None:
        open_hops = self.incomplete.intersection(incoming)
        if open_hops:
            self.incomplete.add(name)
        unknown: list[UnknownFieldError] = []

        def plan(streams: Mapping[str, Stream]) -> PlannedStep:
            try:
                return plan_step(
                    self.document,
                    name,
                    self.settings,
                    streams,
                    self.nesting,
                    name in self.outputs,
                    self.running,
                    bool(open_hops),
                )
            except UnknownFieldError as error:
                unknown.append(error)
                raise

        # A field that is missing for certain is assumed all the same, to find the problems behind it.
        try:
            self.add(name, plan_assuming(plan, incoming, open_hops or incoming, self.settings, _assume))
        except KettleBridgeError as failure:
            # With fields that are only assumed, a fault in the settings is no more than a guess.
            if isinstance(failure, UnsupportedError) or not (open_hops or unknown):
                self.problems.append(failure)
            self.stand_in(name, incoming)
        if self.planned[name].fields_unknown:
            self.incomplete.add(name)
        if not open_hops:
            self.problems += unknown

    def stand_in(self, name: str, incoming: Mapping[str, Stream]) -> None:
        origin, kind = Origin(self.document.file, name), self.document.steps[name].type
        first, *others = incoming.values() or [Stream(Values(origin, (), ((),)), (), origin)]
        operator: Operator = first.operator
        for other in others:
            operator = Join(origin, operator, other.operator, (), (), {})
        keys = {key.lower() for key in self.declared_keys.get(name, ())}
        keeps_fields = has_trait(kind, Trait.ONLY_ADDS_FIELDS)
        fields = tuple(
            old if keeps_fields or old.name.lower() in keys else Field(old.holder, Column(old.type, old.name))
            for old in first.fields
        )
        results = {new.column: () for new in fields if new not in first.fields}
        keyed_by = tuple(old.column for old in first.fields if old.name.lower() in keys)
        program = StandIn(has_trait(kind, Trait.ROW_BY_ROW) and not others)
        rows = Stream(External(origin, operator, program, keyed_by, results), fields, origin)
        self.incomplete.add(name)
        self.planned[name] = PlannedStep(incoming, rows)
        targets = self.document.next(name)
        self.hops[name] = dict.fromkeys(targets, rows)
        if len(targets) > 1 and self.document.steps[name].distributes and not self._picks_hops(name):
            self.add(name, self.planned[name])

    def _picks_hops(self, name: str) -> bool:
        directed = has_trait(self.document.steps[name].type, Trait.PICKS_HOPS)
        return directed or (self.document.error_target(name) is not None and len(self.document.next(name)) == 2)


def _assume(rows: Stream, holder: FieldHolder) -> Stream:
    column = Column(holder.type, holder.name)
    operator = External(rows.origin, rows.operator, StandIn(row_by_row=True), (), {column: ()})
    return Stream(operator, (*rows.fields, Field(holder, column)), rows.origin)
