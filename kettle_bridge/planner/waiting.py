"""Steps that hold their rows back until other steps have finished."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, Origin
from kettle_bridge.plan.operators import Wait, Write
from kettle_bridge.plan.plan import upstream_of
from kettle_bridge.planner.selection import in_order, reachable
from kettle_bridge.planner.single_step import PlannedStep
from kettle_bridge.steps.registry import find_step_type
from kettle_bridge.steps.traits import Trait


def awaited_steps(document: TransformationDocument, name: str) -> list[str] | None:
    """None for a step that does not wait."""
    kind = find_step_type(document.steps[name].type)
    if kind is None or kind.waits_for is None:
        return None
    return [found.name for each in kind.waits_for(document.steps[name].options) if (found := document.find(each))]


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
    step: PlannedStep,
    planned: Mapping[str, PlannedStep],
    acting: Collection[str],
) -> PlannedStep:
    """Waiting changes no row, so it is left out where nothing before it writes, nor an `acting` step after it."""
    rows = step.written
    after = [end for other in awaited_steps(document, name) or () if other in planned for end in planned[other].ends]
    later = reachable(document.next(name), document.next).intersection(acting)
    if not any(_may_write(document.steps[each].type) for each in later) and not any(
        isinstance(operator, Write) for operator in upstream_of([rows.operator, *after])
    ):
        return step
    return replace(step, written=rows.on(Wait(rows.origin, rows.operator, tuple(dict.fromkeys(after)))))


def _may_write(type_id: str) -> bool:
    kind = find_step_type(type_id)
    return bool(kind and kind.resources and kind.traits & (Trait.HAS_EFFECTS | Trait.CALLS_FILE))
