"""Steps that hold their rows back until other steps have finished."""

from collections.abc import Collection, Mapping, Sequence

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, Origin
from kettle_bridge.plan.operators import Values, Wait, Write
from kettle_bridge.plan.plan import upstream_of
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planner.selection import in_order, reachable
from kettle_bridge.planner.single_step import PlannedStep
from kettle_bridge.steps.registry import find_step_type, has_trait
from kettle_bridge.steps.traits import Trait


def awaited_steps(document: TransformationDocument, name: str) -> list[str] | None:
    """None for a step that does not wait."""
    kind = find_step_type(document.steps[name].type)
    names = kind.waits_for(document, name) if kind and kind.waits_for else None
    return None if names is None else [found.name for each in names if (found := document.find(each))]


def awaited_first(
    document: TransformationDocument, running: Sequence[str], problems: list[KettleBridgeError]
) -> Sequence[str]:
    """The running steps, each after those that feed it and those that it waits for."""
    waits = {name: awaited for name in running if (awaited := awaited_steps(document, name))}
    if not waits:
        return running
    graph = {name: [feeder for feeder in document.previous(name) if feeder in running] for name in running}
    for name, awaited in waits.items():
        for other in awaited:
            if other not in graph or other == name or other in document.next(name):
                continue  # It does not run, or the step itself reports the fault.
            if name in reachable([other], graph.__getitem__):
                message = f"it waits for step '{other}', which cannot finish before it. Remove that from its list."
                problems.append(Origin(document.file, name).error(message))
            else:
                graph[name].append(other)
    return in_order(graph, document.file, [])


def held_back(
    document: TransformationDocument,
    name: str,
    origin: Origin,
    incoming: Mapping[str, Stream],
    planned: Mapping[str, PlannedStep],
    acting: Collection[str],
) -> Mapping[str, Stream]:
    """Waiting changes no row, so it is left out where nothing before it writes, nor an `acting` step after it."""
    awaited = awaited_steps(document, name)
    if awaited is None:
        return incoming
    ends = [end for other in awaited if other in planned for end in planned[other].ends]
    ends = list(dict.fromkeys([*ends, *(rows.operator for rows in incoming.values())]))
    if has_trait(document.steps[name].type, Trait.READS_COUNTS):  # it needs no rows, only the moment
        return {name: Stream(Wait(origin, Values(origin, (), ((),)), tuple(ends)), (), origin)}
    later = reachable(document.next(name), document.next).intersection(acting)
    is_needed = any(_may_write(document.steps[each].type) for each in later)
    if not is_needed and not any(isinstance(operator, Write) for operator in upstream_of(ends)):
        return incoming
    return {
        hop: rows
        if rows.never_has_rows
        else rows.on(Wait(origin, rows.operator, tuple(end for end in ends if end is not rows.operator)))
        for hop, rows in incoming.items()
    }


def _may_write(type_id: str) -> bool:
    kind = find_step_type(type_id)
    return bool(kind and kind.resources and kind.traits & (Trait.HAS_EFFECTS | Trait.CALLS_FILE))
