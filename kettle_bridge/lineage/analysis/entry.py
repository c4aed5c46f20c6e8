"""`EntryAnalysis`: the argument of a job entry's analyzer."""

from kettle_bridge.documents.job import JobEntry
from kettle_bridge.lineage.analysis.base import Analysis
from kettle_bridge.lineage.analysis.instance import Instance, PassedRows
from kettle_bridge.lineage.analysis.project import Project
from kettle_bridge.lineage.analysis.variables import Assignment, Value, Variables
from kettle_bridge.lineage.graph import Node


class EntryAnalysis(Analysis):
    """Has `name`, `type`, `options`, `option`, `resolve`, `source`, `destination`, `assume` and `report`."""

    def __init__(
        self,
        project: Project,
        instance: Instance,
        node: Node,
        entry: JobEntry,
        variables: Variables,
        result: PassedRows | None,
    ) -> None:
        super().__init__(project, instance, node, entry.type, entry.options, variables)
        self.result = result  # the rows that earlier entries left for later ones

    def assign(self, name: str, value: Value, levels: int) -> None:
        """Set a variable for the entries that follow, in `levels` jobs from this one outwards."""
        self.project.note_secret(name, value)
        if levels > 0:
            self.variables = self.variables.updated({name: value})
        if levels > 1:
            self.instance.assigned[name] = Assignment(value, levels - 1)
