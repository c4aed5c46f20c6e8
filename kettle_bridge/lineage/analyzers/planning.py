"""Plans one step for lineage: offline, and with incoming fields whose names and types may be unknown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.documents.variables import substitute
from kettle_bridge.errors import KettleBridgeError, Origin, UnknownFieldError
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.lineage.analysis.connections import database_of
from kettle_bridge.lineage.analysis.rows import Rows, StreamField, merge
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.derivations import Derivations
from kettle_bridge.lineage.graph import Node
from kettle_bridge.plan.expressions import Column, Expression
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planner.nesting import Nesting
from kettle_bridge.planner.planner import plan_nested
from kettle_bridge.planner.single_step import PlannedStep, plan_step
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import StepType, find_step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, KettleType

_PLACEMENT = ("copies", "partitioning", "remotesteps")
# A database column's type is in no file, so a step is planned with the one of these that fits it best.
_GUESSES = (STRING, NUMBER, INTEGER, DATE, BOOLEAN, BINARY)
_MOST_UNDECLARED_FIELDS = 2_000

Fields = dict[str, list[StreamField]]  # by hop


class StepPlan:
    """A step's plan under one guess. `misfits` counts the conversions that only the guess has brought in."""

    def __init__(self, planned: PlannedStep, hops: Mapping[str, Rows], fields: Fields, title: str) -> None:
        self.planned, self.hops = planned, hops
        self.arrived = {
            planned_field.column: field
            for hop, stream in planned.incoming.items()
            for planned_field, field in zip(stream.fields, fields[hop], strict=True)
        }
        self.derivations = Derivations(planned.ends, self.arrived.keys(), title)
        self.misfits = 0
        for field in planned.written.fields:
            made = self.derivations.of(field.column)
            if made.gap:
                raise KettleBridgeError(made.gap)
            guessed = (column for column in made.sources if column in self.arrived and not self.arrived[column].typed)
            self.misfits += sum(made.sources[column].conversions for column in guessed)

    def fields_in(self, *values: Expression) -> list[StreamField]:
        """The incoming fields that these values are made from."""
        columns: dict[Column, Any] = {column: None for each in values for column in self.derivations.of(each).sources}
        return [self.arrived[column] for column in columns if column in self.arrived]

    def nodes_in(self, *values: Expression) -> list[Node]:
        return [node for field in self.fields_in(*values) for node in field.nodes]


def plan_offline(step: StepAnalysis, is_output: bool = False) -> StepPlan | str:
    """The plan, or else why there is none."""
    kind = find_step_type(step.type)
    if kind is None or kind.plan is None:
        return f"no analyzer knows steps of type {step.type}"
    _name_listed_fields(step, kind)
    hops = _hops(step, kind)
    fields = {name: [*rows.fields, *filter(None, [rows.star])] for name, rows in hops.items()}
    refusals, plans = [], []
    for guess in _GUESSES:
        try:
            plans.append(StepPlan(_plan_naming_fields(step, hops, fields, guess, is_output), hops, fields, kind.title))
        except KettleBridgeError as refusal:
            refusals.append(str(refusal).partition(f"step '{step.name}': ")[2] or str(refusal))
        if (plans and not plans[-1].misfits) or all(each.typed for given in fields.values() for each in given):
            break
    return min(plans, key=lambda plan: plan.misfits) if plans else refusals[0]


@dataclass
class _UnplannedStep(Step):
    """A variable that only PDI knows is no reason to refuse here: it stays as it is written."""

    def resolve(self, text: Any, hex_bytes: bool = True) -> Any:
        return text and substitute(text, self.settings.variables, hex_bytes)


def context_of(step: StepAnalysis) -> Step:
    """For asking a step's type what its options alone say."""
    origin = Origin(step.document.file, step.name)
    return _UnplannedStep(origin, step.document, step.definition, _settings(step), {}, offline=True)


def _settings(step: StepAnalysis) -> Settings:
    """Where a database is changes no field, so a stand-in spares the plan from finding it. Nothing connects to it."""
    connections = {}
    if name := step.options.text("connection"):
        is_postgresql = database_of(step.document.root, name, step.resolve).dialect == "postgres"
        connections[name] = "postgresql://unused/unused" if is_postgresql else "mysql://unused/unused"
    return Settings(Environment(), {}, {}, step.variables.known, connections=connections)


def _hops(step: StepAnalysis, kind: StepType) -> dict[str, Rows]:
    """Hops that merely merge count as one, since their layouts need only be alike in a run."""
    merging = step.merging_hops
    if Trait.ONE_LAYOUT in kind.traits:
        return {name: rows.laid_out_as(step.input) for name, rows in step.hops.items()}
    merged = step.input if len(merging) == len(step.hops) else merge([step.hops[name] for name in merging])
    return {name: merged if name in merging else rows for name, rows in step.hops.items() if name not in merging[1:]}


def _in_one_copy(step: StepAnalysis) -> TransformationDocument:
    """Where and in how many copies a step runs changes no field, but may have its plan refused."""
    options = step.options
    is_remote = any(side.children for side in options.child("remotesteps").children)
    if (
        options.text("copies") in (None, "1")
        and options.text("partitioning/method") in (None, "none")
        and not is_remote
    ):
        return step.document
    plain = Element("step", None, tuple(child for child in options.children if child.tag not in _PLACEMENT))
    return replace(step.document, steps={**step.document.steps, step.name: replace(step.definition, options=plain)})


def _name_listed_fields(step: StepAnalysis, kind: StepType) -> None:
    """A step may list every column of a wide table, and planning again for each would take too long."""
    options, names = step.options, []
    if kind.written_fields and step.input.rest:
        names = [name for name, _ in kind.written_fields(context_of(step), [])]
    elif kind.id == "SelectValues":
        listed = options.all("fields/field") or [*options.all("fields/remove"), *options.all("fields/meta")]
        names = [field.text("name") or "" for field in listed]
    for name in filter(None, names):
        step.input.find(name)


def _as_planned(field: StreamField, guess: KettleType) -> FieldHolder:
    """Lazy conversion changes no lineage."""
    holder = field.holder if field.typed else field.holder.changed(type=guess)
    return holder.changed(storage=None) if holder.storage else holder


def _plan_naming_fields(
    step: StepAnalysis, hops: Mapping[str, Rows], fields: Fields, guess: KettleType, is_output: bool
) -> PlannedStep:
    """Add to `fields` each one that the step asks for and no earlier step declares."""
    document, settings = _in_one_copy(step), _settings(step)

    def plan(given: Fields) -> PlannedStep:
        incoming = {}
        for hop, listed in given.items():
            meta = RowMeta(_as_planned(field, guess) for field in listed)
            incoming[hop] = Stream.from_host(Origin(document.file, hop), hop, meta)
        return plan_step(document, step.name, settings, incoming, Nesting(plan_nested, offline=True), is_output)

    def satisfies(hop: str, name: str) -> bool:
        try:
            plan(fields | {hop: [*fields[hop], StreamField.untyped(name)]})
        except KettleBridgeError as error:
            return not (isinstance(error, UnknownFieldError) and error.field == name)
        return True

    for _ in range(_MOST_UNDECLARED_FIELDS):
        try:
            return plan(fields)
        except UnknownFieldError as error:
            name = error.field
            lacking = [hop for hop in hops if name.lower() not in (field.name.lower() for field in fields[hop])]
            if not name or not lacking:
                raise
            lacking.sort(key=lambda hop: hops[hop].rest is None)
            asked = next((hop for hop in lacking if len(lacking) == 1 or satisfies(hop, name)), lacking[0])
            found = step.fields([name], hops[asked]) or [StreamField.untyped(name)]
            fields[asked].insert(len(fields[asked]) - bool(hops[asked].star), found[0])
    raise KettleBridgeError(f"it reads more than {_MOST_UNDECLARED_FIELDS:,} fields that no step declares")
