"""One file, analysed with the variables and rows that one caller gives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.lineage.analysis.rows import Rows, merge
from kettle_bridge.lineage.analysis.variables import Assignment, Variables
from kettle_bridge.lineage.graph import Graph, Node

Document = TransformationDocument | JobDocument


@dataclass(frozen=True)
class PassedRows:
    """Rows that cross from one file to another, and the steps that they leave."""

    rows: Rows
    steps: tuple[Node, ...]


def merged_rows(given: Sequence[PassedRows | None]) -> PassedRows | None:
    distinct = list({each.rows: each for each in given if each}.values())
    if len(distinct) <= 1:
        return distinct[0] if distinct else None
    steps = dict.fromkeys(step for each in distinct for step in each.steps)
    return PassedRows(merge([each.rows for each in distinct], alike=False), tuple(steps))


@dataclass(eq=False)
class Instance:
    document: Document
    node: Node
    variables: Variables
    # By Mapping Input step; under None, the rows for Get Rows from Result.
    rows_in: Mapping[str | None, PassedRows]
    # By Mapping Output step; under None, those of Copy Rows to Result.
    rows_out: dict[str | None, PassedRows] = field(default_factory=dict)
    assigned: dict[str, Assignment] = field(default_factory=dict)

    def add_parts(self, graph: Graph, node_type: str, types: Mapping[str, str]) -> dict[str, Node]:
        """Put the steps or entries, given with their types, into the graph. Each is idle until it is analysed."""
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
