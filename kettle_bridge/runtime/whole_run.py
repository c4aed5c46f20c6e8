"""Runs a whole transformation without PDI, as Pan does: its own steps read and write."""

from collections import deque
from typing import Any

from kettle_bridge.engines.arrow import executor
from kettle_bridge.engines.base import StepCounts
from kettle_bridge.plan.plan import Plan
from kettle_bridge.plan.session import Session
from kettle_bridge.planner.request import Request


def run_whole(plan: Plan, request: Request, session: Session, counts: dict[str, StepCounts], spark: Any = None) -> None:
    """The caller's `session` commits."""
    if spark is None:
        deque(executor.execute(plan, {}, counts, session), maxlen=0)
    else:
        from kettle_bridge.engines.spark.whole import run_on_spark

        run_on_spark(plan, request, spark, session, counts)
