"""One file, analysed with the variables and rows that one caller gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.lineage.analysis.rows import Rows, merge
from kettle_bridge.lineage.analysis.variables import Assignment, Variables
from kettle_bridge.lineage.graph import Node

if TYPE_CHECKING:
    from kettle_bridge.lineage.analysis.project import Project

Document = TransformationDocument | JobDocument


@dataclass(frozen=True)
class Handover:
    """Rows that cross from one file to another, and the steps that they leave."""

    rows: Rows
    steps: tuple[Node, ...]


def merged_handover(given: Sequence[Handover | None]) -> Handover | None:
    handovers = list({each.rows: each for each in given if each}.values())
    if len(handovers) <= 1:
        return handovers[0] if handovers else None
    steps = dict.fromkeys(step for each in handovers for step in each.steps)
    return Handover(merge([each.rows for each in handovers], alike=False), tuple(steps))


@dataclass(eq=False)
class Instance:
    project: "Project" = field(repr=False)
    document: Document
    node: Node
    variables: Variables
    # By Mapping Input step; under None, the rows for Get Rows from Result.
    entering: Mapping[str | None, Handover]
    # By Mapping Output step; under None, those of Copy Rows to Result.
    leaving: dict[str | None, Handover] = field(default_factory=dict)
    assigned: dict[str, Assignment] = field(default_factory=dict)

    def add_parts(self, node_type: str, types: Mapping[str, str]) -> dict[str, Node]:
        """Put the steps or entries, given with their types, into the graph. Each is idle until it is analysed."""
        graph = self.project.graph
        parts = {
            name: graph.add(node_type, name, self.node, pluginId=type, lineage="idle") for name, type in types.items()
        }
        for part in parts.values():
            graph.link(self.node, "contains", part)
        return parts

    @property
    def label(self) -> str:
        number = self.node.properties.get("call", 1)
        return f"{self.node}" + (f", call {number}" if number > 1 else "")
