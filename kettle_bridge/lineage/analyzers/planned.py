"""The lineage of any step that has a plan, read from that plan."""

from collections.abc import Mapping
from dataclasses import replace

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, Origin, UnknownFieldError
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.lineage.analysis.output_fields import OutputField, OutputFields, links_from
from kettle_bridge.lineage.analysis.rows import Rows, StreamField, merge
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.derivations import Derivation, Derivations
from kettle_bridge.lineage.graph import UNDECLARED, Node
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planner.nesting import Nesting
from kettle_bridge.planner.planner import plan_nested
from kettle_bridge.planner.single_step import PlannedStep, plan_step
from kettle_bridge.steps.registry import StepType, find_step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, KettleType

_PLACEMENT = ("copies", "partitioning", "remotesteps")
# A database column's type is in no file, so a step is planned with the one of these that fits it best.
_GUESSES = (STRING, NUMBER, INTEGER, DATE, BOOLEAN, BINARY)
_MOST_UNDECLARED_FIELDS = 2_000

Fields = dict[str, list[StreamField]]  # by hop


class _Attempt:
    """A step's plan under one guess. `misfits` counts the conversions that only the guess has brought in."""

    def __init__(self, planned: PlannedStep, fields: Fields) -> None:
        self.planned = planned
        self.arrived = {
            planned_field.column: field
            for hop, stream in planned.incoming.items()
            for planned_field, field in zip(stream.fields, fields[hop], strict=True)
        }
        self.derivations = Derivations(planned.ends, self.arrived.keys())
        for field in planned.written.fields:
            if gap := self.derivations.of(field.column).gap:
                raise KettleBridgeError(gap)
        self.misfits = sum(
            way.conversions
            for field in planned.written.fields
            for column, way in self.derivations.of(field.column).sources.items()
            if not self.arrived[column].typed
        )


def from_plan(step: StepAnalysis, is_output: bool = False) -> str | None:
    """Describe the step and return None, or else say why it has no plan."""
    kind = find_step_type(step.type)
    if kind is None or kind.plan is None:
        return f"no analyzer knows steps of type {step.type}"
    if kind.id == "SelectValues":
        _name_selected_fields(step)
    hops = _hops(step, kind)
    fields = {name: [*rows.fields, *filter(None, [rows.star])] for name, rows in hops.items()}
    refusals, attempts = [], []
    for guess in _GUESSES:
        try:
            attempts.append(_Attempt(_plan_naming_fields(step, hops, fields, guess, is_output), fields))
        except KettleBridgeError as refusal:
            refusals.append(str(refusal).partition(f"step '{step.name}': ")[2] or str(refusal))
        if (attempts and not attempts[-1].misfits) or all(each.typed for given in fields.values() for each in given):
            break
    if not attempts:
        return refusals[0]
    step.node.properties["analyzer"] = "plan"
    _describe(step, min(attempts, key=lambda attempt: attempt.misfits), hops)
    return None


def settings_of(step: StepAnalysis) -> Settings:
    return Settings(Environment(), {}, {}, step.variables.known)


def _hops(step: StepAnalysis, kind: StepType) -> dict[str, Rows]:
    """Hops that merely merge count as one, since their layouts need only be alike in a run."""
    merging = step.merging_hops
    if Trait.ONE_LAYOUT in kind.traits:
        return {name: rows.laid_out_as(step.input) for name, rows in step.hops.items()}
    merged = step.input if len(merging) == len(step.hops) else merge([step.hops[name] for name in merging])
    return {name: merged if name in merging else rows for name, rows in step.hops.items() if name not in merging[1:]}


def _run_once(step: StepAnalysis) -> TransformationDocument:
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


def _name_selected_fields(step: StepAnalysis) -> None:
    """Select Values may list every column of a wide table, and planning again for each would take too long."""
    for field in step.options.all("fields/field") or [
        *step.options.all("fields/remove"),
        *step.options.all("fields/meta"),
    ]:
        step.input.find(field.text("name") or UNDECLARED)


def _plan_naming_fields(
    step: StepAnalysis, hops: Mapping[str, Rows], fields: Fields, guess: KettleType, is_output: bool
) -> PlannedStep:
    """Add to `fields` each one that the step asks for and no earlier step declares."""
    document = _run_once(step)

    def plan(given: Fields) -> PlannedStep:
        incoming = {}
        for hop, listed in given.items():
            meta = RowMeta(field.holder if field.typed else field.holder.changed(type=guess) for field in listed)
            incoming[hop] = Stream.from_host(Origin(document.file, hop), hop, meta)
        return plan_step(
            document, step.name, settings_of(step), incoming, Nesting(plan_nested, offline=True), is_output
        )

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


def _describe(step: StepAnalysis, attempt: _Attempt, hops: Mapping[str, Rows]) -> None:
    planned, arrived, derivations = attempt.planned, attempt.arrived, attempt.derivations

    def fields_of(stream: Stream) -> OutputFields:
        output = OutputFields()
        for field in stream.fields:
            made = derivations.of(field.column)
            unchanged = [arrived[column] for column, way in made.sources.items() if way.kind == "identity"]
            carried = [rows for rows in hops.values() if rows.star in unchanged]
            for rows in carried:
                output.carry(rows)
            if not carried:
                output.append(_output(field.holder, made, arrived))
        return output

    def nodes(column: Column) -> list[Node]:
        return [node for source in derivations.of(column).sources for node in arrived[source].nodes]

    step.output = fields_of(planned.written)
    for target, stream in (planned.targets or {}).items():
        if stream.fields != planned.written.fields:
            step.by_target[target] = fields_of(stream)
    if planned.rejected and (target_of_errors := step.document.error_target(step.name)):
        step.by_target[target_of_errors] = fields_of(planned.rejected)
    for kind, column in derivations.consulted():
        step.record_use(nodes(column), kind)
    # A step fails without a field that it lists, even if the plan never needs the value.
    lines = [line for part in step.options.children for line in part.walk()]
    listed = {name.lower() for line in lines if (name := line.text("name"))}
    step.record_use(
        (node for field in arrived.values() if field.name.lower() in listed for node in field.nodes), "value"
    )
    for left, right in derivations.joined():
        step.join(nodes(left), nodes(right))


def _output(holder: FieldHolder, made: Derivation, arrived: Mapping[Column, StreamField]) -> OutputField:
    links = []
    for column, way in made.sources.items():
        source = arrived[column]
        operation = (way if source.typed else way.without_first_conversion()).operation
        links += links_from(source, operation or _new_format(source, holder), way.kind)
    follows_a_guess = any(not arrived[column].typed and column.type == holder.type for column in made.sources)
    return OutputField(holder, not follows_a_guess, links, made.operation)


def _new_format(source: StreamField, holder: FieldHolder) -> str | None:
    """A mask changes no value here, but it changes the text that the value later becomes."""
    return f"format[{holder.mask}]" if holder.mask and source.typed and holder.mask != source.holder.mask else None
