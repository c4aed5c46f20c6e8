"""Mapping and Simple Mapping: another transformation's steps become part of the plan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.references import own_variables
from kettle_bridge.documents.secrets import secrets_in
from kettle_bridge.documents.settings import WITHOUT_A_JOB, Settings
from kettle_bridge.documents.transformation import StepDocument, TransformationDocument
from kettle_bridge.errors import quoted
from kettle_bridge.plan.stream import Stream, union
from kettle_bridge.steps.common.calls import call_resources, called_transformation
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import position_of, unused_name

Renames = Sequence[tuple[str | None, str | None]]


@dataclass(frozen=True)
class Connection:
    """One tab of the dialog: where rows come from, where they go, and what is renamed on the way."""

    source: str | None
    target: str | None
    renames: Renames
    renames_back: bool = False

    @classmethod
    def read(cls, element: Element) -> "Connection":
        renames = [(pair.text("parent"), pair.text("child")) for pair in element.all("connector")]
        return cls(element.text("input_step"), element.text("output_step"), renames, element.flag("rename_on_output"))


@step_type(
    "Mapping",
    "Mapping (sub-transformation)",
    resources=call_resources,
    traits=Trait.HAS_EFFECTS | Trait.CALLS_FILE | Trait.OPENS_FOR_FIELDS,
)
def mapping(step: Step) -> Stream | Routed:
    inputs, outputs = connections_of(step.options)
    document = called_transformation(step)
    entering = {}
    for connection in inputs:
        rows = step.input_from(connection.source) if connection.source else step.input
        end = _end(step, document, "MappingInput", connection.target)
        for source, _ in connection.renames:
            rows.position(source)
        if end.name in entering:
            raise step.unsupported("several inputs into one Mapping Input are not supported")
        entering[end.name] = _enter(rows, connection.renames, end)
    if len(inputs) > 1 and not all(connection.source for connection in inputs):
        raise step.unsupported("with several inputs, each must name its source step")
    if inputs and all(connection.source for connection in inputs) and len(inputs) != len(step.incoming):
        raise step.unsupported("a hop that none of its inputs names is not supported")
    if step.incoming and not inputs:
        raise step.unsupported("incoming hops without an input tab are not supported")
    ends = [_end(step, document, "MappingOutput", connection.source).name for connection in outputs]
    results = step.plan_nested(document, _nested_settings(step, document), entering, ends)
    back = [(new, old) for each in inputs if each.renames_back for old, new in each.renames]
    leaving = [
        _renamed(_renamed(results[end], back), connection.renames, keep_apart=True)
        for end, connection in zip(ends, outputs, strict=True)
    ]
    return _route(step, outputs, leaving)


def simple_mapping_rows(step: Step) -> Stream:
    entry, exit = (Connection.read(step.options.child(f"mappings/{side}/mapping")) for side in ("input", "output"))
    document = called_transformation(step)
    first, last = (_end(step, document, kind, None) for kind in ("MappingInput", "MappingOutput"))
    entering = {first.name: _enter(step.input, entry.renames, first)}
    rows = step.plan_nested(document, _nested_settings(step, document), entering, [last.name])[last.name]
    back = [(new, old) for old, new in entry.renames] if entry.renames_back else []
    return _renamed(_renamed(rows, back), exit.renames)


def connections_of(options: Element) -> tuple[list[Connection], list[Connection]]:
    if options.has("mappings"):
        inputs, outputs = (options.all(f"mappings/{side}/mapping") for side in ("input", "output"))
        return list(map(Connection.read, inputs)), list(map(Connection.read, outputs))
    # As Kettle 2 saved it.
    entering = [(pair.text("field"), pair.text("mapping")) for pair in options.all("input/connector")]
    leaving = [(pair.text("mapping"), pair.text("field")) for pair in options.all("output/connector")]
    return [Connection(None, None, entering)], [Connection(None, None, leaving)]


def _end(step: Step, document: TransformationDocument, kind: str, name: str | None) -> StepDocument:
    ends = [end for end in document.steps.values() if end.type == kind and document.takes_part(end.name)]
    named = [end for end in ends if end.name == name]
    if not named and (len(ends) != 1 or (name and kind == "MappingInput")):
        wanted = f"a {kind} step '{name}'" if name else f"exactly one {kind} step"
        raise step.error(f"{document.file} must have {wanted}, but has {quoted(end.name for end in ends)}.")
    return (named or ends)[0]


def _nested_settings(step: Step, document: TransformationDocument) -> Settings:
    """A value that is passed empty falls back on the caller's variable of that name, then on the default."""
    outer, passing = step.settings, step.options.child("mappings/parameters")
    inherits = passing.flag("inherit_all_vars") or not step.options.has("mappings")
    visible, given = dict(outer.variables), {}
    for pair in passing.all("variablemapping"):
        name = pair.text("variable") or ""
        value = replace(step, settings=replace(outer, variables=visible)).resolve(pair.text("input")) or ""
        if value.strip():
            visible[name] = value
        given[name] = visible.get(name, value)
    parameters = {
        name: given.get(name, visible.get(name) if inherits else None) or default
        for name, default in document.parameters.items()
    }
    variables = (
        (visible if inherits else {**WITHOUT_A_JOB, **outer.properties}) | own_variables(document) | given | parameters
    )
    secrets = (*outer.secrets, *secrets_in(document.root, variables))
    return replace(outer, parameters=parameters, variables=variables, secrets=secrets, passed=tuple(given))


def _enter(rows: Stream, renames: Renames, entry: StepDocument) -> Stream:
    rows = _renamed(rows, renames)
    if not entry.options.flag("fields/select_unspecified"):
        return rows
    first = [rows.position(field.text("name")) for field in entry.options.all("fields/field")]
    others = [field for at, field in enumerate(rows.fields) if at not in first]
    return rows.select([*(rows.fields[at] for at in first), *sorted(others, key=lambda field: field.name)])


def _renamed(rows: Stream, renames: Renames, keep_apart: bool = False) -> Stream:
    fields = list(rows.fields)
    for old, new in renames:
        at = position_of(old, (field.name for field in fields))
        if at is None:
            continue
        others = [field.name for field in fields[:at] + fields[at + 1 :]]
        free = unused_name(new or "", others)
        if not new or (free != new and not keep_apart):
            raise rows.origin.unsupported(
                f"renaming '{old}' to '{new or ''}' clashes with another field", "Mapping rename"
            )
        fields[at] = fields[at].changed(name=free)
    return rows.select(fields)


def _route(step: Step, outputs: list[Connection], leaving: list[Stream]) -> Stream | Routed:
    if not outputs:
        raise step.unsupported("a Mapping without an output tab is not supported")
    if len(outputs) == 1 and (not outputs[0].target or len(step.document.next(step.name)) <= 1):
        return leaving[0]
    targets = [step.target(connection.target) for connection in outputs]
    if None in targets or len(set(targets)) != len(targets):
        raise step.unsupported("with several outputs, each must name a step of its own to send to")
    alike = len({tuple((field.name, field.type) for field in rows.fields) for rows in leaving}) == 1
    if step.is_output and not alike:
        raise step.error("its outputs have different fields. Name one of the steps after it as the output.")
    written = union(leaving, step.origin) if alike else leaving[0]
    return Routed(written, {target: rows for target, rows in zip(targets, leaving, strict=True) if target})
