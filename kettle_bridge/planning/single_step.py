"""Plans one step: its definition, its error hop, and how its rows leave by its hops."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, Origin, RowError, UnknownFieldError, UnsupportedError
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.functions.logic import has_turn
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.operators import Operator
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planning.error_hops import route_errors
from kettle_bridge.settings import Settings
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import find_step_type
from kettle_bridge.values.fields import RowMeta, new_field
from kettle_bridge.values.types import BOOLEAN, STRING

_MOST_ASSUMED_FIELDS = 2_000


@dataclass(frozen=True)
class PlannedStep:
    incoming: Mapping[str, Stream]
    written: Stream
    targets: Mapping[str, Stream] | None = None  # where the step picks the hop for each row
    rejected: Stream | None = None
    effects: tuple[Operator, ...] = ()


def plan_step(
    document: TransformationDocument,
    name: str,
    settings: Settings,
    incoming: Mapping[str, Stream],
    origin: Origin | None = None,
    plan_nested: Callable[..., Any] | None = None,
) -> PlannedStep:
    definition = document.steps[name]
    origin = origin or Origin(document.file, name)
    kind = find_step_type(definition.type)
    if kind is None or kind.plan is None:
        advice = "; name it as the input step to replace its rows" if kind or not incoming else ""
        raise origin.unsupported(
            f"the Arrow engine cannot run steps of type {definition.type}{advice}", definition.type
        )
    catches = kind.error_code is not None and document.error_target(name) is not None
    step = Step(origin, document, definition, settings, incoming, catches, plan_nested)
    try:
        result = kind.plan(step)
        written, targets = (result.written, result.targets) if isinstance(result, Routed) else (result, None)
        rejected = None
        if catches:
            written, rejected = route_errors(step, written, kind.error_code or "")
    except UnsupportedError as error:
        raise origin.claim(error) from None
    except RowError as error:
        raise origin.error(" ".join(str(error).split())) from None
    except RecursionError:
        raise origin.unsupported("its settings are nested too deeply") from None
    return PlannedStep(incoming, written, targets, rejected, tuple(step.effects))


def plan_alone(
    document: TransformationDocument,
    name: str,
    settings: Settings,
    incoming: Mapping[str, RowMeta],
    incomplete: frozenset[str] = frozenset(),
    plan_nested: Callable[..., Any] | None = None,
) -> PlannedStep:
    """Plan a step for analysis, each hop being a `Source` named after the step that it comes from.

    Hops in `incomplete` may carry fields that nobody declared: any that the step asks for is assumed, as a String.
    """
    metas = dict(incoming)
    for _ in range(_MOST_ASSUMED_FIELDS):
        streams = {hop: Stream.from_host(Origin(document.file, hop), hop, meta) for hop, meta in metas.items()}
        try:
            return plan_step(document, name, settings, streams, plan_nested=plan_nested)
        except UnknownFieldError as error:
            lacking = [hop for hop in incomplete if hop in metas and metas[hop].position(error.field) is None]
            if not lacking or not error.field:
                raise
            assumed = new_field(error.field, STRING, settings.environment)
            metas.update({hop: RowMeta((*metas[hop], assumed)) for hop in lacking})
    raise KettleBridgeError(f"{document.file}: step '{name}' reads more than {_MOST_ASSUMED_FIELDS} undeclared fields.")


def streams_by_hop(document: TransformationDocument, name: str, planned: PlannedStep) -> dict[str, Stream]:
    """The rows that each following step gets."""
    error_target = document.error_target(name) if planned.rejected else None
    hops = [target for target in document.next(name) if target != error_target]
    written = replace(planned.written, problems=None)
    if planned.targets is not None:
        nothing = written.where(Literal(False, BOOLEAN))
        streams = {target: planned.targets.get(target, nothing) for target in hops}
    elif len(hops) > 1 and document.steps[name].distributes:
        numbered, number = written.window(row_number())
        streams = {hop: numbered.where(has_turn(number, turn=turn, turns=len(hops))) for turn, hop in enumerate(hops)}
    else:
        streams = dict.fromkeys(hops, written)
    if error_target and planned.rejected:
        streams[error_target] = planned.rejected
    return streams
