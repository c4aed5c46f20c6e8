"""The analyzers by the type of step or job entry: the built-in ones, and those of plugins."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from kettle_bridge.lineage.analysis.entry import EntryAnalysis
from kettle_bridge.lineage.analysis.step import StepAnalysis

STEP_ENTRY_POINTS, JOB_ENTRY_POINTS = "kettle_bridge.step_analyzers", "kettle_bridge.entry_analyzers"

StepAnalyzer = Callable[[StepAnalysis], None]
EntryAnalyzer = Callable[[EntryAnalysis], None]
A = TypeVar("A", bound=Callable[..., None])

STEP_ANALYZERS: dict[str, StepAnalyzer] = {}
UNPLANNED_STEP_ANALYZERS: dict[str, StepAnalyzer] = {}  # used only where the step has no plan, or it is refused
ENTRY_ANALYZERS: dict[str, EntryAnalyzer] = {}


def _registering(table: dict[str, Any]) -> Callable[..., Callable[[A], A]]:
    def for_types(*types: str) -> Callable[[A], A]:
        def register(analyzer: A) -> A:
            table.update(dict.fromkeys(map(str.lower, types), analyzer))
            return analyzer

        return register

    return for_types


analyzes_steps = _registering(STEP_ANALYZERS)
analyzes_unplanned_steps = _registering(UNPLANNED_STEP_ANALYZERS)
analyzes_entries = _registering(ENTRY_ANALYZERS)


def plugin_analyzer(group: str, type: str) -> Callable[[Any], None] | None:
    point = _plugins(group).get(type.lower())
    return point.load() if point else None


@cache
def _plugins(group: str) -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group=group)}
