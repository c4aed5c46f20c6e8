"""Column-to-column lineage: links each written column to the columns that were read for it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from kettle_bridge.lineage.graph import COLUMNS, FLOW, KINDS, Graph, Node
from kettle_bridge.lineage.traversal import breadth_first

_MOST_OPERATIONS = 12

# A node, and the strongest kind of change between it and the end.
_State = tuple[Node, str]


@dataclass(frozen=True)
class Contribution:
    column: Node
    kind: str
    description: str = ""
    assumed: bool = False


class ColumnFlows:
    def __init__(self, graph: Graph, writers: Collection[Node]) -> None:
        self._graph, self._writers = graph, writers

    def into(self, column: Node) -> list[Contribution]:
        numbers = {writer.id for writer in self._writers}
        edges = [edge for edge in self._graph.arriving(column, "populates") if edge.properties["step"] in numbers]
        # The operations from each state to the end, and whether any link among them is assumed.
        ways: dict[_State, tuple[tuple[str, ...], bool]] = {(e.source, "identity"): ((), e.assumed) for e in edges}

        def before(state: _State) -> Iterable[_State]:
            (node, kind), (operations, assumed) = state, ways[state]
            for edge in () if node.type in COLUMNS else self._graph.arriving(node, *FLOW):
                earlier = edge.source, max(kind, edge.properties["kind"], key=KINDS.index)
                told = (edge.operation,) if edge.operation and edge.operation != "rename" else ()
                ways.setdefault(earlier, ((*told, *operations)[-_MOST_OPERATIONS:], assumed or edge.assumed))
                yield earlier

        return [
            Contribution(node, kind, " -> ".join(ways[node, kind][0]), ways[node, kind][1])
            for node, kind in breadth_first(list(ways), before)
            if node.type in COLUMNS
        ]

    def deciding(self) -> list[Contribution]:
        """The columns by which the written rows were filtered, joined, grouped or sorted."""
        graph = self._graph

        def feeders(step: Node) -> list[Node]:
            return [hop.source for hop in graph.arriving(step, "hops_to") if hop.carries_rows]

        def before(state: _State) -> list[_State]:
            node, kind = state
            return [] if node.type in COLUMNS else [(source, kind) for source in graph.sources(node, *FLOW)]

        uses = [use for step in breadth_first(self._writers, feeders) for use in graph.leaving(step, "uses")]
        starts = [(use.target, use.properties["kind"]) for use in uses if use.properties["kind"] != "value"]
        return [Contribution(node, kind) for node, kind in breadth_first(starts, before) if node.type in COLUMNS]
