"""Plans one step: its definition and its error hop."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.errors import KettleBridgeError, Origin, RowError, UnknownFieldError, UnsupportedError
from kettle_bridge.plan.lazy import converted_again
from kettle_bridge.plan.operators import Operator
from kettle_bridge.plan.stream import Stream
from kettle_bridge.planner.copies import check_copies, check_placement, copies_of
from kettle_bridge.planner.error_hops import route_errors
from kettle_bridge.planner.java_properties import check_java_properties
from kettle_bridge.planner.microseconds import Microseconds
from kettle_bridge.planner.nesting import Nesting
from kettle_bridge.steps.context import Routed, Step
from kettle_bridge.steps.registry import find_step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, new_field
from kettle_bridge.values.types import STRING

_MOST_ASSUMED_FIELDS = 2_000


@dataclass(frozen=True)
class PlannedStep:
    incoming: Mapping[str, Stream]
    written: Stream
    targets: Mapping[str, Stream] | None = None  # where the step picks the hop for each row
    rejected: Stream | None = None
    effects: tuple[Operator, ...] = ()
    fields_unknown: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def ends(self) -> list[Operator]:
        streams = [self.written, *(self.targets or {}).values(), *filter(None, [self.rejected])]
        return [*(stream.operator for stream in streams), *self.effects]


def plan_step(
    document: TransformationDocument,
    name: str,
    settings: Settings,
    incoming: Mapping[str, Stream],
    nesting: Nesting,
    is_output: bool = False,
    running: Collection[str] | None = None,
    may_have_more_fields: bool = False,
) -> PlannedStep:
    definition = document.steps[name]
    origin = nesting.origin(document, name)
    kind = find_step_type(definition.type)
    if kind is None or kind.plan is None:
        advice = "; name it as the input step to replace its rows" if kind or not incoming else ""
        message = f"the Arrow engine cannot run steps of type {definition.type}{advice}"
        raise origin.unsupported(message, definition.type)
    if settings.environment.flag("KETTLE_XML_EMPTY_TAG_YIELDS_EMPTY_VALUE"):
        raise origin.unsupported("KETTLE_XML_EMPTY_TAG_YIELDS_EMPTY_VALUE=Y changes how every option is read")
    check_java_properties(origin, definition.options, Trait.HAS_EFFECTS in kind.traits, settings.environment)
    check_placement(origin, document, name)
    catches = kind.error_code is not None and document.error_target(name) is not None
    incoming = {hop: converted_again(rows, origin, catches) for hop, rows in incoming.items()}
    step = Step(
        origin,
        document,
        definition,
        settings,
        incoming,
        has_error_hop=catches,
        is_output=is_output,
        nested_planner=partial(nesting.plan_nested, nesting),
        running=document.steps if running is None else running,
        may_have_more_fields=may_have_more_fields,
        offline=nesting.offline,
        session=nesting.session,
        started=nesting.started,
    )
    try:
        result = kind.plan(step)
        written, targets = (result.written, result.targets) if isinstance(result, Routed) else (result, None)
        rejected = None
        if catches:
            written, rejected = route_errors(step, written, kind.error_code or "")
    except UnknownFieldError:
        # Kettle looks for fields only once a row arrives.
        if is_output or not all(stream.never_has_rows for stream in incoming.values()):
            raise
        return PlannedStep(incoming, step.constant_rows([], []))
    except UnsupportedError as error:
        raise origin.claim(error) from None
    except RowError as error:
        raise origin.error(" ".join(str(error).split())) from None
    except RecursionError:
        raise origin.unsupported("its settings are nested too deeply") from None
    planned = PlannedStep(
        incoming, written, targets, rejected, tuple(step.effects), step.fields_unknown, tuple(step.warnings)
    )
    if copies_of(document, name, settings) > 1:
        check_copies(origin, list(incoming.values()), planned.ends)
    return _with_microseconds(origin, planned)


def _with_microseconds(origin: Origin, planned: PlannedStep) -> PlannedStep:
    microseconds = Microseconds(origin, planned.incoming.values(), planned.ends)
    return replace(
        planned,
        written=microseconds.marked(planned.written),
        targets=planned.targets and {name: microseconds.marked(rows) for name, rows in planned.targets.items()},
        effects=(*planned.effects, *microseconds.checks()),
    )


def plan_assuming(
    plan: Callable[[Mapping[str, Stream]], PlannedStep],
    incoming: Mapping[str, Stream],
    incomplete: Collection[str],
    settings: Settings,
    assume: Callable[[Stream, FieldHolder], Stream],
) -> PlannedStep:
    """For analysis: hops in `incomplete` may carry undeclared fields. Any that is asked for is taken as a String."""
    streams = dict(incoming)
    for _ in range(_MOST_ASSUMED_FIELDS):
        try:
            return plan(streams)
        except UnknownFieldError as error:
            lacking = [hop for hop in incomplete if hop in streams and not streams[hop].has(error.field)]
            if not lacking or not error.field:
                raise
            assumed = new_field(error.field, STRING, settings.environment)
            streams = streams | {hop: assume(streams[hop], assumed) for hop in lacking}
    raise KettleBridgeError(f"a step reads more than {_MOST_ASSUMED_FIELDS:,} fields that no step declares.")
