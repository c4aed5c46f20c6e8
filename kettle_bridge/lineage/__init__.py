"""Where fields come from and what depends on them, across a project, without running anything."""

from kettle_bridge.lineage.analysis.entry import EntryAnalysis
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.definitions import definitions_in_force
from kettle_bridge.lineage.lineage import Lineage

__all__ = ["EntryAnalysis", "Lineage", "StepAnalysis", "definitions_in_force"]
