"""The lineage graph. Its node types and edge labels are those of the Pentaho Metaverse."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from kettle_bridge.errors import KettleBridgeError

MAX_NODES = 2_000_000

TRANSFORMATION, STEP, FIELD = "Transformation", "Transformation Step", "Transformation Stream field"
JOB, ENTRY = "Job", "Job Entry"
CONNECTION, TABLE, COLUMN = "Database Connection", "Database Table", "Database Column"
FILE, FILE_FIELD = "File", "File Field"
WEB_SERVICE, EXTERNAL = "Web Service", "External Connection"

DOCUMENTS = (TRANSFORMATION, JOB)
DATASOURCES = (TABLE, FILE, WEB_SERVICE, EXTERNAL)
COLUMNS = (COLUMN, FILE_FIELD)

# The labels along which a value travels.
FLOW = ("derives", "populates")
# How a value gets into another, from the least change to the most remote.
KINDS = ("identity", "transformation", "aggregation", "conditional")
# The name of the field or column that stands for all those that no file names.
UNDECLARED = "*"


@dataclass(eq=False, slots=True)
class Node:
    id: int
    type: str
    name: str
    owner: "Node | None" = field(repr=False)  # a field's step, a step's transformation, a column's datasource
    properties: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        """The name, with enough around it to find the thing."""
        if self.type in DOCUMENTS:
            return self.properties["path"]
        if self.owner is None:
            return self.name
        return f"{self.owner}: {self.name}"


@dataclass(eq=False, slots=True)
class Edge:
    source: Node
    label: str
    target: Node
    properties: dict[str, Any]

    @property
    def operation(self) -> str | None:
        """What happens to the value on the way; None if it only passes through."""
        return self.properties.get("operation")

    @property
    def assumed(self) -> bool:
        return bool(self.properties.get("assumed"))

    @property
    def carries_rows(self) -> bool:
        """A disabled hop does not, nor does one between job entries."""
        return not self.properties.get("disabled") and not (self.label == "hops_to" and self.source.type == ENTRY)


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        # By label, so that a table with thousands of columns gives its few readers at once.
        self._leaving: dict[str, dict[Node, list[Edge]]] = defaultdict(dict)
        self._arriving: dict[str, dict[Node, list[Edge]]] = defaultdict(dict)
        self._known: set[tuple[Any, ...]] = set()

    def add(self, type: str, name: str, owner: Node | None = None, /, **properties: Any) -> Node:
        if len(self.nodes) >= MAX_NODES:
            raise GraphTooLargeError(f"the graph has over {MAX_NODES:,} nodes. Analyse one folder at a time.")
        self.nodes.append(Node(len(self.nodes), type, name, owner, _given(properties)))
        return self.nodes[-1]

    def link(self, source: Node, label: str, target: Node, /, **properties: Any) -> None:
        """Add an edge, unless there is one just like it."""
        given = _given(properties) if properties else properties
        key = (source.id, label, target.id, *given.values())
        if key not in self._known:
            self._known.add(key)
            edge = Edge(source, label, target, given)
            self.edges.append(edge)
            self._leaving[label].setdefault(source, []).append(edge)
            self._arriving[label].setdefault(target, []).append(edge)

    def leaving(self, node: Node, *labels: str) -> list[Edge]:
        return [edge for label in labels for edge in self._leaving[label].get(node, ())]

    def arriving(self, node: Node, *labels: str) -> list[Edge]:
        return [edge for label in labels for edge in self._arriving[label].get(node, ())]

    def targets(self, node: Node, *labels: str) -> list[Node]:
        return distinct(edge.target for edge in self.leaving(node, *labels))

    def sources(self, node: Node, *labels: str) -> list[Node]:
        return distinct(edge.source for edge in self.arriving(node, *labels))

    def of_type(self, *types: str) -> list[Node]:
        return [node for node in self.nodes if node.type in types]


class GraphTooLargeError(KettleBridgeError):
    """Unlike a fault in one file, this ends the analysis."""


def distinct(nodes: Iterable[Node | None]) -> list[Node]:
    return [node for node in dict.fromkeys(nodes) if node]


def _given(properties: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in properties.items() if value is not None and value is not False}
