"""What steps do when Kettle starts them, done before a whole run is planned: other steps' fields can depend on it."""

from kettle_bridge.errors import Origin, raise_together
from kettle_bridge.planner.request import Request
from kettle_bridge.planner.selection import select_all
from kettle_bridge.planner.survey import survey
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import find_step_type


def start_steps(request: Request) -> bool:
    """Whatever the file shows to be unsupported is refused first. True if something was done that cannot be undone."""
    document, session = request.document, request.session
    if session is None:
        return False
    running = select_all(document).running
    kinds = {name: find_step_type(step.type) for name, step in document.steps.items() if name in running}
    starts = {name: kind.before_planning for name, kind in kinds.items() if kind and kind.before_planning}
    if starts:
        raise_together(survey(request).refusals)
    steps = (Step(Origin(document.file, name), document, document.steps[name], request.settings, {}) for name in starts)
    return True in [starts[step.name](step, session) for step in steps]
