"""A step's counts of lines, as Kettle reports them."""

from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.plan.session import Session
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait


def times_written(document: TransformationDocument, name: str) -> int:
    """Kettle counts a row once for each hop that it is copied to."""
    step, targets = document.steps[name], set(document.next(name)) - {document.error_target(name)}
    return 1 if step.distributes or has_trait(step.type, Trait.PICKS_HOPS) else max(1, len(targets))


def lines_of_step(session: Session, name: str, times: int) -> dict[str, int]:
    rows, lines = session.step_counts()[name], session.lines[name]
    return {
        "input": lines.input,
        "output": lines.output,
        "read": rows.read,
        "updated": lines.updated,
        "written": rows.written * times,
        "rejected": rows.rejected,
    }
