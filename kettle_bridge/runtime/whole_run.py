"""Runs a whole transformation, as Pan does: its own steps read and write."""

from collections import deque

from kettle_bridge.documents.secrets import without_secrets
from kettle_bridge.engines.arrow import executor
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.request import Request
from kettle_bridge.runtime.engine_choice import prepare


def run_whole(request: Request, session: Session, counts: dict[str, StepCounts]) -> None:
    """The caller's `session` commits. On PDI, each step commits by itself instead."""
    bound = prepare(request, {})
    with without_secrets(bound.secrets):
        batches = executor.execute(bound.plan, {}, counts, session) if bound.plan else bound.run.execute({}, counts)
        deque(batches, maxlen=0)
