"""A plan for analysis only, in which a stand-in takes the place of each step that cannot be planned."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from kettle_bridge.errors import KettleBridgeError, MixedLayoutsError, Origin, UnknownFieldError, UnsupportedError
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
from kettle_bridge.values.types import STRING

_PROBE = FieldHolder("(any other field)", STRING)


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
    # Steps whose rows may have more fields than are known, or other types.
    incomplete: set[str] = field(default_factory=set)
    # For each step, the steps whose unknown fields are still in its rows. Filled only where it is asked.
    _unknown_from: dict[str, frozenset[str]] = field(default_factory=dict)
    _assumed_names: set[str] = field(default_factory=set)
    guessed: set[Column] = field(default_factory=set)  # columns that a step asks for and none declares

    def add_incomplete(self, name: str) -> None:
        """This step itself makes fields that are not known."""
        self.incomplete.add(name)
        self._unknown_from[name] = frozenset([name])

    def plan_one(self, name: str, incoming: Mapping[str, Stream]) -> None:
        open_hops = self.incomplete.intersection(incoming)
        if open_hops:
            self.incomplete.add(name)
        unknown: list[UnknownFieldError] = []

        def plan(streams: Mapping[str, Stream]) -> PlannedStep:
            try:
                return self._plan_step(name, streams, bool(open_hops))
            except UnknownFieldError as error:
                unknown.append(error)
                raise

        # A field that is missing for certain is assumed all the same, to find the problems behind it.
        try:
            self.add(name, plan_assuming(plan, incoming, open_hops or incoming, self.settings, self._assume))
        except KettleBridgeError as failure:
            # With fields that are only assumed, a fault in the settings is no more than a guess.
            is_certain = isinstance(failure, UnsupportedError) or not (open_hops or unknown)
            if is_certain or (isinstance(failure, MixedLayoutsError) and self._must_differ(failure.hops, incoming)):
                self.problems.append(failure)
            self.stand_in(name, incoming)
        if self.planned[name].fields_unknown:
            self.add_incomplete(name)
        if not open_hops:
            self.problems += unknown

    def _plan_step(self, name: str, streams: Mapping[str, Stream], may_have_more_fields: bool) -> PlannedStep:
        is_output = name in self.outputs
        return plan_step(
            self.document, name, self.settings, streams, self.nesting, is_output, self.running, may_have_more_fields
        )

    def _assume(self, rows: Stream, holder: FieldHolder) -> Stream:
        column = Column(holder.type, holder.name)
        self.guessed.add(column)
        self._assumed_names.add(holder.name.lower())
        operator = External(rows.origin, rows.operator, StandIn(row_by_row=True), (), {column: ()})
        return Stream(operator, (*rows.fields, Field(holder, column)), rows.origin)

    def _must_differ(self, hops: tuple[str, ...], incoming: Mapping[str, Stream]) -> bool:
        """Whether two hops have other field names, whatever their unknown fields turn out to be."""
        if not set(hops) <= set(incoming):  # inside a Mapping
            return False
        for name in self.planned:
            self._unknown_from.setdefault(name, self._trace_unknown(name))
        first, second = (self._unknown_from[hop] for hop in hops)
        ignored = self._assumed_names if first else set()
        names = [[name.lower() for name in incoming[hop].names if name.lower() not in ignored] for hop in hops]
        return first == second and names[0] != names[1]

    def _trace_unknown(self, name: str) -> frozenset[str]:
        """Plans the step again with one more field, to see whether it lets through fields that it does not name."""
        incoming = self.planned[name].incoming
        open_hops = [hop for hop in incoming if self._unknown_from[hop]]
        if name in self._unknown_from or not open_hops:
            return frozenset()
        widened = {hop: self._assume(incoming[hop], _PROBE) for hop in open_hops}
        try:
            if not self._plan_step(name, {**incoming, **widened}, True).written.has(_PROBE.name):
                return frozenset()
        except KettleBridgeError:
            return frozenset([name])
        return frozenset().union(*(self._unknown_from[hop] for hop in open_hops))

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
        self.add_incomplete(name)
        self.planned[name] = PlannedStep(incoming, rows)
        targets = self.document.next(name)
        self.hops[name] = dict.fromkeys(targets, rows)
        if len(targets) > 1 and self.document.steps[name].distributes and not self._picks_hops(name):
            self.add(name, self.planned[name])

    def _picks_hops(self, name: str) -> bool:
        directed = has_trait(self.document.steps[name].type, Trait.PICKS_HOPS)
        return directed or (self.document.error_target(name) is not None and len(self.document.next(name)) == 2)
