"""The interactive page: one file that holds its data, its scripts and its libraries."""

import json
import re
from collections.abc import Mapping
from importlib.metadata import distribution
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from kettle_bridge.lineage.exports.styles import styles_in_force
from kettle_bridge.lineage.feeds import Feed
from kettle_bridge.lineage.graph import FLOW, Graph

_LIBRARIES = {"XStatic-D3": "xstatic/pkg/d3/data/d3.js", "XStatic-Dagre": "xstatic/pkg/dagre/data/dagre.min.js"}
_SCRIPTS = ("model.js", "areas.js", "scenes.js", "layout.js", "drawing.js", "panels.js", "main.js")
# The other edges only repeat what a node's owner says, or are not shown.
_SHOWN = (*FLOW, "uses", "hops_to", "isreadby", "writesto", "executes", "dependencyof")


def to_html(
    graph: Graph,
    feeds: Mapping[str, Feed],
    coverage: Mapping[str, int],
    problems: list[str],
    profile: dict[str, Any] | None,
    styles: str | PathLike[str] | None,
) -> str:
    data = {
        **_packed(graph),
        "order": [[earlier, feed.path] for feed in feeds.values() for earlier in feed.depends_on],
        "coverage": coverage,
        "problems": problems,
        "profile": profile,
        "styles": styles_in_force(styles),
    }
    page = files("kettle_bridge.lineage") / "page"
    libraries = (
        Path(str(distribution(name).locate_file(path))).read_text("utf-8") for name, path in _LIBRARIES.items()
    )
    parts = {
        "style": (page / "page.css").read_text("utf-8"),
        # With no `<`, no name can end the element.
        "data": json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"),
        "libraries": ";\n".join(libraries),
        "scripts": "\n".join((page / name).read_text("utf-8") for name in _SCRIPTS),
    }
    return re.sub(r"/\* (\w+) \*/", lambda slot: parts[slot[1]], (page / "page.html").read_text("utf-8"))


def _packed(graph: Graph) -> dict[str, Any]:
    """Types, labels and properties repeat endlessly, so each is written once and then referred to by number."""
    numbers: dict[Any, int] = {}

    def shape(kind: str, properties: dict[str, Any]) -> int:
        return numbers.setdefault((kind, tuple(properties.items())), len(numbers))

    nodes = [[shape(n.type, n.properties), n.name, n.owner.id if n.owner else -1] for n in graph.nodes]
    edges = [[shape(e.label, e.properties), e.source.id, e.target.id] for e in graph.edges if e.label in _SHOWN]
    return {"nodes": nodes, "edges": edges, "shapes": [[kind, dict(properties)] for kind, properties in numbers]}
