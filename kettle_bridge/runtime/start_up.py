"""Plans a whole run once its steps have started, since what one does then can decide the fields of another."""

from dataclasses import replace

from kettle_bridge.errors import KettleBridgeError, Origin, UnsupportedError, raise_together
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.planner import make_plan
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import select_all
from kettle_bridge.planner.survey import survey
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import find_step_type


def start_and_plan(request: Request, session: Session) -> Plan:
    """Whatever the file shows to be unsupported is refused first. After a later refusal, roll the session back."""
    document, running = request.document, set(select_all(request.document).running)
    kinds = {name: find_step_type(step.type) for name, step in document.steps.items() if name in running}
    starts = {name: kind.before_planning for name, kind in kinds.items() if kind and kind.before_planning}
    if starts:
        raise_together(survey(request).refusals)
    steps = (Step(Origin(document.file, name), document, document.steps[name], request.settings, {}) for name in starts)
    has_committed = True in [starts[step.name](step, session) for step in steps]
    try:
        return make_plan(replace(request, session=session), {})
    except UnsupportedError as refusal:
        if has_committed:  # PDI would run the same script again
            raise KettleBridgeError(f"{refusal}\nThe SQL at its start has run. To use PDI, name that engine.") from None
        raise
