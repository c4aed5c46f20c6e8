"""Picks what describes a step: a plugin's analyzer, a built-in one, the step's plan, or the generic fallback."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from kettle_bridge.lineage.analysis.entry import EntryAnalysis
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.generic import generic
from kettle_bridge.lineage.analyzers.planned import from_plan

STEP_ENTRY_POINTS, JOB_ENTRY_POINTS = "kettle_bridge.step_analyzers", "kettle_bridge.entry_analyzers"
_MODULES = ("calls", "databases", "entries", "files", "scripts", "services", "statements", "utilities", "variables")

StepAnalyzer = Callable[[StepAnalysis], None]
EntryAnalyzer = Callable[[EntryAnalysis], None]
A = TypeVar("A", bound=Callable[..., None])

_STEPS: dict[str, StepAnalyzer] = {}
_BACKUPS: dict[str, StepAnalyzer] = {}
_ENTRIES: dict[str, EntryAnalyzer] = {}


def _registering(table: dict[str, Any]) -> Callable[..., Callable[[A], A]]:
    def for_types(*types: str) -> Callable[[A], A]:
        def register(analyzer: A) -> A:
            table.update(dict.fromkeys(map(str.lower, types), analyzer))
            return analyzer

        return register

    return for_types


analyzes_steps = _registering(_STEPS)
analyzes_unplanned_steps = _registering(_BACKUPS)  # used only where the step has no plan, or the plan is refused
analyzes_entries = _registering(_ENTRIES)


def analyze_step(step: StepAnalysis) -> None:
    _load_built_in()
    key, properties = step.type.lower(), step.node.properties
    if plugin := _plugins(STEP_ENTRY_POINTS).get(key):
        properties["analyzer"] = "plugin"
        plugin.load()(step)
    elif key in _STEPS:
        properties["analyzer"] = "built-in"
        _STEPS[key](step)
    elif refusal := from_plan(step):
        if key in _BACKUPS:
            properties["analyzer"] = "built-in"
            _BACKUPS[key](step)
        else:
            step.assume(refusal)
            generic(step)


def entry_analyzer(type: str) -> EntryAnalyzer | None:
    _load_built_in()
    plugin = _plugins(JOB_ENTRY_POINTS).get(type.lower())
    return plugin.load() if plugin else _ENTRIES.get(type.lower())


@cache
def _load_built_in() -> None:
    for name in _MODULES:
        import_module(f"{__package__}.{name}")


@cache
def _plugins(group: str) -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group=group)}
