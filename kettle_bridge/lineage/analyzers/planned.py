"""The lineage of any step that has a plan, read from that plan."""

from collections.abc import Mapping
from dataclasses import replace

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import KettleBridgeError, Origin, UnknownFieldError
from kettle_bridge.lineage.analysis.draft import Draft, Output, links_from
from kettle_bridge.lineage.analysis.rows import Rows, StreamField, merge
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.derivations import Derivation, Derivations
from kettle_bridge.lineage.graph import Node
from kettle_bridge.plan.expressions import Column
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planning.single_step import PlannedStep, plan_step
from kettle_bridge.settings import Settings
from kettle_bridge.steps.registry import find_step_type
from kettle_bridge.values.fields import Environment, FieldHolder, RowMeta
from kettle_bridge.values.types import BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, KettleType

# Where and how often a step runs changes no field.
_PLACEMENT = ("copies", "partitioning", "remotesteps")
# Steps whose hops stay apart even though their options do not name them.
_KEEPS_HOPS_APART = ("joinrows",)
# A database column's type is in no file, so a step is planned with the first of these that it accepts.
_GUESSES = (STRING, NUMBER, INTEGER, DATE, BOOLEAN, BINARY)
_MOST_UNDECLARED_FIELDS = 2_000

Fields = dict[str, list[StreamField]]  # by hop


def from_plan(step: StepAnalysis, is_output: bool = False) -> str | None:
    """Describe the step and return None, or else say why it has no plan."""
    kind = find_step_type(step.type)
    if kind is None or kind.plan is None:
        return f"no analyzer knows steps of type {step.type}"
    hops = _hops(step)
    fields = {name: [*rows.fields, *filter(None, [rows.star])] for name, rows in hops.items()}
    refusals = []
    for guess in _GUESSES:
        try:
            planned = _plan_naming_fields(step, hops, fields, guess, is_output)
        except KettleBridgeError as refusal:
            refusals.append(str(refusal).partition(f"step '{step.name}': ")[2] or str(refusal))
            if all(field.typed for given in fields.values() for field in given):
                break
        else:
            step.node.properties["analyzer"] = "plan"
            _describe(step, planned, hops, fields)
            return None
    return refusals[0]


def settings_of(step: StepAnalysis) -> Settings:
    return Settings(Environment(), {}, {}, step.variables.known)


def _hops(step: StepAnalysis) -> dict[str, Rows]:
    """Hops that merely merge count as one, since their layouts need only be alike in a run."""
    if len(step.hops) <= 1 or step.type.lower() in _KEEPS_HOPS_APART:
        return dict(step.hops)
    named = {element.value.lower() for element in step.options.walk() if element.value}
    merging = [name for name in step.hops if name.lower() not in named]
    merged = step.input if len(merging) == len(step.hops) else merge([step.hops[name] for name in merging])
    return {name: merged if name in merging else rows for name, rows in step.hops.items() if name not in merging[1:]}


def _plan_naming_fields(
    step: StepAnalysis, hops: Mapping[str, Rows], fields: Fields, guess: KettleType, is_output: bool
) -> PlannedStep:
    """Add to `fields` each one that the step asks for and no earlier step declares."""
    options = Element("step", None, tuple(child for child in step.options.children if child.tag not in _PLACEMENT))
    document = replace(
        step.document, steps={**step.document.steps, step.name: replace(step.definition, options=options)}
    )

    def plan(given: Fields) -> PlannedStep:
        incoming = {}
        for hop, listed in given.items():
            meta = RowMeta(field.holder if field.typed else field.holder.changed(type=guess) for field in listed)
            incoming[hop] = Stream.from_host(Origin(document.file, hop), hop, meta)
        return plan_step(document, step.name, settings_of(step), incoming, is_output)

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


def _describe(step: StepAnalysis, planned: PlannedStep, hops: Mapping[str, Rows], fields: Fields) -> None:
    arrived = {
        planned_field.column: field
        for hop, stream in planned.incoming.items()
        for planned_field, field in zip(stream.fields, fields[hop], strict=True)
    }
    derivations = Derivations(planned.ends, arrived.keys())

    def draft_of(stream: Stream) -> Draft:
        draft = Draft()
        for field in stream.fields:
            made = derivations.of(field.column)
            unchanged = [arrived[column] for column, way in made.sources.items() if way.kind == "identity"]
            carried = [rows for rows in hops.values() if rows.star in unchanged]
            for rows in carried:
                draft.carry(rows)
            if not carried:
                draft.outputs.append(_output(field.holder, made, arrived))
        return draft

    def nodes(column: Column) -> list[Node]:
        return [node for source in derivations.of(column).sources for node in arrived[source].nodes]

    step.draft = draft_of(planned.written)
    for target, stream in (planned.targets or {}).items():
        if stream.fields != planned.written.fields:
            step.by_target[target] = draft_of(stream)
    if planned.rejected and (target_of_errors := step.document.error_target(step.name)):
        step.by_target[target_of_errors] = draft_of(planned.rejected)
    for kind, column in derivations.consulted():
        step.consult(nodes(column), kind)
    for left, right in derivations.joined():
        step.join(nodes(left), nodes(right))


def _output(holder: FieldHolder, made: Derivation, arrived: Mapping[Column, StreamField]) -> Output:
    links = [
        link
        for column, way in made.sources.items()
        for link in links_from(arrived[column], way.operation or _new_format(arrived[column], holder), way.kind)
    ]
    follows_a_guess = any(not arrived[column].typed and column.type == holder.type for column in made.sources)
    return Output(holder, not follows_a_guess, links, made.operation)


def _new_format(source: StreamField, holder: FieldHolder) -> str | None:
    """A mask changes no value here, but it changes the text that the value later becomes."""
    return f"format[{holder.mask}]" if holder.mask and source.typed and holder.mask != source.holder.mask else None
