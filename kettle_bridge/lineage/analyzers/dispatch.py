"""Picks what describes a step: a plugin's analyzer, a built-in one, the step's plan, or the generic fallback."""

from kettle_bridge.lineage.analysis.step import StepAnalysis

# Importing a module registers its analyzers.
from kettle_bridge.lineage.analyzers import (  # noqa: F401
    calls,
    databases,
    entries,
    files,
    scripts,
    services,
    statements,
    unplanned,
    variables,
)
from kettle_bridge.lineage.analyzers.generic import generic
from kettle_bridge.lineage.analyzers.planned import from_plan
from kettle_bridge.lineage.analyzers.registry import (
    ENTRY_ANALYZERS,
    JOB_ENTRY_POINTS,
    STEP_ANALYZERS,
    STEP_ENTRY_POINTS,
    UNPLANNED_STEP_ANALYZERS,
    EntryAnalyzer,
    plugin_analyzer,
)


def analyze_step(step: StepAnalysis) -> None:
    key, properties = step.type.lower(), step.node.properties
    if plugin := plugin_analyzer(STEP_ENTRY_POINTS, key):
        properties["analyzer"] = "plugin"
        plugin(step)
    elif key in STEP_ANALYZERS:
        properties["analyzer"] = "built-in"
        STEP_ANALYZERS[key](step)
    elif refusal := from_plan(step):
        if key in UNPLANNED_STEP_ANALYZERS:
            properties["analyzer"] = "built-in"
            UNPLANNED_STEP_ANALYZERS[key](step)
        else:
            step.assume(refusal)
            generic(step)


def entry_analyzer(type: str) -> EntryAnalyzer | None:
    return plugin_analyzer(JOB_ENTRY_POINTS, type) or ENTRY_ANALYZERS.get(type.lower())
