"""The API's answers, as JSON. Things are given by name, since node numbers change with every analysis."""

from collections.abc import Iterable
from typing import Any

from kettle_bridge.lineage.feeds import Feed
from kettle_bridge.lineage.gaps import Stop
from kettle_bridge.lineage.graph import DATASOURCES, Node
from kettle_bridge.lineage.lineage import Lineage
from kettle_bridge.lineage.queries import Impact, Origin, named_columns

Json = dict[str, Any]


def feed_json(feed: Feed) -> Json:
    return vars(feed) | {"sources": _nodes(feed.sources), "destinations": _nodes(feed.destinations)}


def datasource_json(lineage: Lineage, node: Node) -> Json:
    graph = lineage.graph
    return {
        **_node(node),
        **node.properties,
        "columns": [column.name for column in named_columns(graph, [node])],
        "written_by": sorted({str(step.owner) for step in graph.sources(node, "writesto")}),
        "read_by": sorted({str(step.owner) for step in graph.targets(node, "isreadby")}),
        "possibly_same": _nodes(lineage.possibly_same(node)),
    }


def origin_json(origin: Origin) -> Json:
    return {
        "source": _node(origin.source),
        "target": _node(origin.target),
        "path": str(origin),
        "operations": origin.operations,
        "assumed": origin.assumed,
        "stops": _stops(origin.stops),
    }


def impact_json(impact: Impact) -> Json:
    lists = {name: _nodes(getattr(impact, name)) for name in ("columns", "fields", "steps", "datasources")}
    return lists | {"feeds": impact.feeds, "stops": _stops(impact.stops)}


def _node(node: Node) -> Json:
    """`datasource` is the identity of the one that the node is, or is a column of."""
    holder = next((each for each in (node, node.owner) if each and each.type in DATASOURCES), None)
    named = {"type": node.type, "name": node.name, "full_name": str(node)}
    return named | ({"datasource": holder.properties["identity"]} if holder else {})


def _nodes(nodes: Iterable[Node]) -> list[Json]:
    return list({tuple(each.values()): each for each in map(_node, nodes)}.values())


def _stops(stops: Iterable[Stop]) -> list[Json]:
    return [{"at": stop.node and _node(stop.node), "reason": stop.reason} for stop in stops]
