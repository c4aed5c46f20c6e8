"""Origins and impact: searches of the graph, backwards and forwards."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from kettle_bridge.lineage.gaps import Gaps, Stop
from kettle_bridge.lineage.graph import COLUMNS, DATASOURCES, FIELD, FLOW, UNDECLARED, Edge, Graph, Node, distinct
from kettle_bridge.lineage.traversal import breadth_first


@dataclass(frozen=True)
class Origin:
    """Where a value starts: a column that nothing analysed writes, or a field that a step makes from nothing."""

    source: Node
    target: Node
    path: tuple[Edge, ...]  # the shortest way between them
    operations: tuple[str, ...]  # on that way, and then on any other
    stops: tuple[Stop, ...] = ()  # why the trace goes no further back, and what else may write a column on the way

    @property
    def assumed(self) -> bool:
        return any(edge.assumed for edge in self.path)

    def __str__(self) -> str:
        """Such as `Middle Name -> substring[0, 1] -> MI`."""
        words = [*filter(None, [self.source.properties.get("operation")]), self.source.name]
        for edge in self.path:
            if edge.operation and edge.operation != "rename":
                words.append(edge.operation)
            if edge.target.name != words[-1]:
                words.append(edge.target.name)
        return " -> ".join(words)


@dataclass(frozen=True)
class Impact:
    fields: list[Node]  # that hold the value, or one made from it
    columns: list[Node]  # that those are written to
    steps: list[Node]  # and job entries, that read any of those
    datasources: list[Node]  # that have those columns, or whose rows are filtered, joined or grouped by them
    feeds: list[str]
    stops: list[Stop] = field(default_factory=list)  # where the trace ended, and what more may lie beyond


def origins_of(graph: Graph, gaps: Gaps, target: Node) -> list[Origin]:
    towards = breadth_first([target], lambda node: graph.sources(node, *FLOW))
    starts = [node for node in towards if not graph.arriving(node, *FLOW)]
    # A table that is only ever updated from itself has no beginning but itself.
    starts = starts or [node for node in towards if node.type in COLUMNS]
    return [_origin(graph, gaps, start, target, towards) for start in starts]


def _origin(graph: Graph, gaps: Gaps, start: Node, target: Node, towards: dict[Node, Node | None]) -> Origin:
    way = [start]
    while following := towards[way[-1]]:
        way.append(following)
    path = tuple(next(edge for edge in graph.arriving(to, *FLOW) if edge.source is at) for at, to in pairwise(way))
    between = breadth_first([start], lambda node: (each for each in graph.targets(node, *FLOW) if each in towards))
    edges = [*path, *(edge for node in between for edge in graph.leaving(node, *FLOW) if edge.target in towards)]
    operations = tuple(dict.fromkeys(edge.operation for edge in edges if edge.operation))
    stops = [*gaps.at_start(start), *(stop for each in _datasources_of(between) for stop in gaps.before(each))]
    return Origin(start, target, path, operations, tuple(dict.fromkeys((*stops, *gaps.everywhere))))


def _datasources_of(nodes: Iterable[Node]) -> list[Node]:
    return distinct(node.owner for node in nodes if node.type in COLUMNS)


def impact_of(graph: Graph, gaps: Gaps, changed: Sequence[Node]) -> Impact:
    whole = [node for node in changed if node.type in DATASOURCES]
    starts = dict.fromkeys((*changed, *(column for node in whole for column in graph.targets(node, "contains"))))
    reached = breadth_first(starts, lambda node: graph.targets(node, *FLOW))
    uses = [use for node in reached for use in graph.arriving(node, "uses")]
    readers = [step for node in whole for step in graph.targets(node, "isreadby")]
    fields = [node for node in reached if node.type == FIELD and node not in starts]
    columns = [node for node in reached if node.type in COLUMNS and node not in starts]
    steps = distinct(
        (
            *readers,
            *(each.owner for each in fields if not each.properties.get("passthrough")),
            *(use.source for use in uses),
            *(step for node in whole for step in graph.sources(node, "writesto")),
            *(
                graph.nodes[edge.properties["step"]]
                for node in starts
                if node.type in COLUMNS
                for edge in graph.arriving(node, "populates")
            ),
        )
    )
    deciding = [*readers, *(use.source for use in uses if use.properties["kind"] != "value")]
    rows_reach = [node for node in breadth_first(deciding, lambda node: _row_flow(graph, node)) if node not in whole]
    datasources = distinct((*(column.owner for column in columns), *(n for n in rows_reach if n.type in DATASOURCES)))
    affected = (*steps, *(each.owner for each in fields), *(n for n in rows_reach if n.type not in DATASOURCES))
    feeds = sorted({str(step.owner) for step in affected if step})
    stops = [stop for node in (*reached, *_datasources_of(reached)) for stop in gaps.after(node)]
    if not columns:
        ends = [node for node in reached if node.type == FIELD and not graph.leaving(node, *FLOW)]
        stops[:0] = [Stop(node, "it goes no further") for node in ends]
    return Impact(fields, columns, steps, datasources, feeds, list(dict.fromkeys((*stops, *gaps.everywhere))))


def _row_flow(graph: Graph, node: Node) -> list[Node]:
    return [edge.target for edge in graph.leaving(node, "hops_to", "writesto", "isreadby") if edge.carries_rows]


def source_columns(graph: Graph, column: Node) -> list[Node]:
    """The columns that this one is made from directly, with no other column between."""
    reached = breadth_first(
        graph.sources(column, *FLOW), lambda n: () if n.type in COLUMNS else graph.sources(n, *FLOW)
    )
    return sorted((node for node in reached if node.type in COLUMNS), key=lambda node: node.id)


def named_columns(graph: Graph, datasources: Collection[Node]) -> list[Node]:
    return [column for each in datasources for column in graph.targets(each, "contains") if column.name != UNDECLARED]
