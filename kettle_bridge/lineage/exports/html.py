"""The interactive page: one file that holds its data, styles and scripts."""

import json
import re
from collections.abc import Iterable, Mapping
from html import escape
from importlib.resources import files
from itertools import islice
from typing import Any

from kettle_bridge.lineage.feeds import Feed
from kettle_bridge.lineage.gaps import Gaps, Stop
from kettle_bridge.lineage.graph import DATASOURCES, FLOW, Graph

_SCRIPTS = "model traces addresses dom ranking layout scenes folders camera drawing tree search details main".split()
# The other edges only repeat what a node's owner says, or are not shown.
_SHOWN = (*FLOW, "uses", "hops_to", "isreadby", "writesto", "executes", "dependencyof")
# For one node. A name that is only a variable may be any of thousands.
_MOST_LISTED = 30


def to_html(graph: Graph, feeds: Mapping[str, Feed], gaps: Gaps, extra: Mapping[str, Any]) -> str:
    """`extra` has the name, problems, profile, styles and revision."""
    order = [[earlier, feed.path] for feed in feeds.values() for earlier in feed.depends_on]
    data = {**_packed(graph), **_packed_gaps(graph, gaps), "order": order, **extra}
    page = files("kettle_bridge.lineage") / "page"
    parts = {
        "connections": "'self'" if extra["revision"] else "'none'",
        "style": (page / "page.css").read_text("utf-8"),
        # With no `<`, no name can end the element.
        "data": json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"),
        "scripts": "\n".join((page / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
    }
    return re.sub(r"/\* (\w+) \*/", lambda slot: parts[slot[1]], (page / "page.html").read_text("utf-8"))


def in_a_frame(page: str) -> str:
    """For a notebook, whose own styles and scripts the page must not touch."""
    style = "width: 100%; height: 640px; border: 1px solid #8886"
    return f'<iframe title="Lineage" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _packed(graph: Graph) -> dict[str, Any]:
    """Types, labels and properties repeat endlessly, so each is written once and then referred to by number."""
    numbers: dict[Any, int] = {}

    def shape(kind: str, properties: dict[str, Any]) -> int:
        return numbers.setdefault((kind, tuple(properties.items())), len(numbers))

    nodes = [[shape(n.type, n.properties), n.name, n.owner.id if n.owner else -1] for n in graph.nodes]
    edges = [[shape(e.label, e.properties), e.source.id, e.target.id] for e in graph.edges if e.label in _SHOWN]
    return {"nodes": nodes, "edges": edges, "shapes": [[kind, dict(properties)] for kind, properties in numbers]}


def _packed_gaps(graph: Graph, gaps: Gaps) -> dict[str, Any]:
    """Each node's stops, so that the page gives the same reasons as `Lineage`."""
    numbers: dict[Stop, int] = {}

    def packed(stops: Iterable[Stop]) -> list[int]:
        first = list(islice(stops, _MOST_LISTED + 1))
        first[_MOST_LISTED:] = [Stop(None, "there are more; kettle-bridge lineage lists all")] * (
            len(first) > _MOST_LISTED
        )
        return [numbers.setdefault(stop, len(numbers)) for stop in first]

    datasources = graph.of_type(*DATASOURCES)
    starts = [node for node in graph.nodes if node.owner and not graph.arriving(node, *FLOW, "hops_to")]
    before = {node.id: packed(gaps.before(node)) for node in datasources}
    before |= {node.id: found for node in starts if (found := packed(gaps.at_start(node)))}
    after = {node.id: found for node in graph.nodes if (found := packed(gaps.after(node)))}
    everywhere = packed(gaps.everywhere)
    return {
        "possiblySame": {
            node.id: [other.id for other in gaps.possibly_same(node)[:_MOST_LISTED]] for node in datasources
        },
        "stops": {
            "all": [[stop.node.id if stop.node else -1, stop.reason] for stop in numbers],
            "before": before,
            "after": after,
            "everywhere": everywhere,
        },
    }
