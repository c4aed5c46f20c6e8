"""GraphML, with the Metaverse's keys and with labels and colours for yEd."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

from kettle_bridge.lineage.graph import COLUMNS, DATASOURCES, DOCUMENTS, FIELD, Graph, Node

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TYPES = {bool: "boolean", int: "long"}
_COLOURS = {
    **dict.fromkeys(DOCUMENTS, "#C9DAF8"),
    **dict.fromkeys((*DATASOURCES, *COLUMNS), "#D9EAD3"),
    FIELD: "#FFFFFF",
}
_START = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key id="graphics" for="node" yfiles.type="nodegraphics"/>"""

Keys = dict[tuple[str, str], tuple[str, str]]  # from `node` or `edge` and a name to an id and a type


def to_graphml(graph: Graph) -> str:
    keys: Keys = {}
    text = cache(_text)
    body = []

    def data(owner: str, values: Mapping[str, Any]) -> Iterator[str]:
        for name, value in values.items():
            key, _ = keys.setdefault((owner, name), (f"d{len(keys)}", _TYPES.get(type(value), "string")))
            yield f'<data key="{key}">{"true" if value is True else text(str(value))}</data>'

    for node in graph.nodes:
        values = data("node", {"name": node.name, "type": node.type, **node.properties})
        body.append(f'<node id="n{node.id}">{"".join(values)}{_graphics(node)}</node>')
    for number, edge in enumerate(graph.edges):
        values = data("edge", {"label": edge.label, **edge.properties})
        body.append(
            f'<edge id="e{number}" source="n{edge.source.id}" target="n{edge.target.id}">{"".join(values)}</edge>'
        )
    graph_start = '<graph id="lineage" edgedefault="directed">'
    return "\n".join((_START, *_declarations(keys), graph_start, *body, "</graph>", "</graphml>", ""))


def _declarations(keys: Keys) -> Iterable[str]:
    for (owner, name), (key, kind) in keys.items():
        yield f'<key id="{key}" for="{owner}" attr.name="{_text(name)}" attr.type="{kind}"/>'


def _graphics(node: Node) -> str:
    # yEd would render a label that starts with <html>.
    label = _text(node.name.replace("<", "<\u200b") if node.name.lstrip().startswith("<") else node.name)
    return (
        f'<data key="graphics"><y:ShapeNode><y:Geometry width="{7 * len(node.name) + 20}" height="26"/>'
        f'<y:Fill color="{_COLOURS.get(node.type, "#FCE5CD")}"/><y:NodeLabel>{label}</y:NodeLabel></y:ShapeNode></data>'
    )


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", text), {'"': "&quot;"})
