"""The JSON form of a graph. Every later release must open each version that was ever written."""

import json
from collections.abc import Mapping
from os import PathLike
from typing import Any

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.lineage.feeds import Feed
from kettle_bridge.lineage.graph import COLUMNS, DATASOURCES, DOCUMENTS, ENTRY, FIELD, STEP, Graph, Node
from kettle_bridge.lineage.json_files import read_json

FORMAT, VERSION = "kettle-bridge-lineage", 1
_MOST_MEGABYTES = 1024
_REQUIRED = {
    **dict.fromkeys(DOCUMENTS, ("path",)),
    **dict.fromkeys(DATASOURCES, ("identity", "datasourceType")),
    **dict.fromkeys((STEP, ENTRY), ("pluginId", "lineage")),
}
_PROFILE_KEYS = {"runId", "path", "status", "startTime", "endTime", "steps", "errors"}


def to_json(graph: Graph, feeds: Mapping[str, Feed], problems: list[str], profile: dict[str, Any] | None) -> str:
    """One item a line, so that two files can be compared."""
    lists = {
        "problems": problems,
        "feeds": (_feed(feed) for feed in feeds.values()),
        "nodes": (
            {"id": n.id, "type": n.type, "name": n.name, "owner": n.owner and n.owner.id, "properties": n.properties}
            for n in graph.nodes
        ),
        "edges": (
            {"source": edge.source.id, "label": edge.label, "target": edge.target.id, "properties": edge.properties}
            for edge in graph.edges
        ),
    }
    encode = json.JSONEncoder(ensure_ascii=False).encode
    members = [f'"format": "{FORMAT}"', f'"version": {VERSION}']
    members += [f'"profile": {json.dumps(profile, ensure_ascii=False, indent=1)}'] if profile else []
    members += [f'"{key}": [\n' + ",\n".join(map(encode, items)) + "\n]" for key, items in lists.items()]
    return "{\n" + ",\n".join(members) + "\n}\n"


def _feed(feed: Feed) -> dict[str, Any]:
    return vars(feed) | {side: [node.id for node in getattr(feed, side)] for side in ("sources", "destinations")}


def from_json(path: str | PathLike[str]) -> tuple[Graph, list[str], dict[str, Any] | None]:
    saved = read_json(path, _MOST_MEGABYTES)
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise KettleBridgeError(f"{path}: not a lineage file. Write one with `kettle-bridge lineage --format json`.")
    if saved.get("version") != VERSION:
        raise KettleBridgeError(
            f"{path}: has version {saved.get('version')!r}; this release reads up to {VERSION}. Upgrade kettle-bridge."
        )
    try:
        profile = saved.get("profile")
        graph = _graph(saved)
        for run in (profile, *profile.get("runs", ())) if profile else ():
            if missing := _PROFILE_KEYS - run.keys():
                raise KeyError(min(missing))
            if graph.nodes[run.get("node", 0)].type not in DOCUMENTS:
                raise KeyError("node")
        return graph, [str(problem) for problem in saved["problems"]], profile
    except (LookupError, TypeError, AttributeError) as error:
        raise KettleBridgeError(f"{path}: is damaged ({error!r}). Write it again.") from None


def _graph(saved: dict[str, Any]) -> Graph:
    graph = Graph()
    nodes: dict[int, Node] = {}
    for each in sorted(saved["nodes"], key=lambda each: each["id"]):
        kind, properties = each["type"], each["properties"]
        owner = nodes[each["owner"]] if kind in (STEP, ENTRY, FIELD, *COLUMNS) else None
        required = {key: str(properties[key]) for key in _REQUIRED.get(kind, ())}
        nodes[each["id"]] = graph.add(str(kind), str(each["name"]), owner, **properties | required)
    for each in saved["edges"]:
        properties = each["properties"]
        writer = {"step": nodes[properties["step"]].id} if "step" in properties else {}
        graph.link(nodes[each["source"]], each["label"], nodes[each["target"]], **properties | writer)
    return graph
