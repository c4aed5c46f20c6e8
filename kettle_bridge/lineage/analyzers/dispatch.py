"""Picks what describes a step: a plugin's analyzer, a built-in one, the step's plan, or the generic fallback."""

from kettle_bridge.lineage.analysis.step import StepAnalysis

# Importing a module registers its analyzers.
from kettle_bridge.lineage.analyzers import calls, entries, pdi_only, scripts, unplanned, variables  # noqa: F401
from kettle_bridge.lineage.analyzers.entry_types import from_entry_type
from kettle_bridge.lineage.analyzers.generic import generic
from kettle_bridge.lineage.analyzers.planning import plan_offline
from kettle_bridge.lineage.analyzers.registry import (
    ENTRY_ANALYZERS,
    JOB_ENTRY_POINTS,
    STEP_ANALYZERS,
    STEP_ENTRY_POINTS,
    UNPLANNED_STEP_ANALYZERS,
    EntryAnalyzer,
    plugin_analyzer,
)
from kettle_bridge.lineage.analyzers.step_types import DeclaredStep
from kettle_bridge.steps.registry import find_step_type


def analyze_step(step: StepAnalysis) -> None:
    key, properties = step.type.lower(), step.node.properties
    if plugin := plugin_analyzer(STEP_ENTRY_POINTS, key):
        properties["analyzer"] = "plugin"
        plugin(step)
    elif key in STEP_ANALYZERS:
        properties["analyzer"] = "built-in"
        STEP_ANALYZERS[key](step)
    else:
        _from_its_type(step)


def _from_its_type(step: StepAnalysis) -> None:
    kind = find_step_type(step.type)
    declared = DeclaredStep(step, kind) if kind else None
    plan, analyzer = plan_offline(step), UNPLANNED_STEP_ANALYZERS.get(step.type.lower())
    if not isinstance(plan, str):
        assert declared
        declared.describe_from(plan)
    elif declared and (declared.needs_no_plan or (declared.fetches and not analyzer)):
        declared.describe_without_plan(plan)
    elif analyzer or (kind and kind.written_fields):
        step.node.properties["analyzer"] = "built-in"
        (analyzer or pdi_only.writer)(step)
    else:
        step.assume(plan)
        generic(step)


def entry_analyzer(type: str) -> EntryAnalyzer:
    return plugin_analyzer(JOB_ENTRY_POINTS, type) or ENTRY_ANALYZERS.get(type.lower(), from_entry_type)
