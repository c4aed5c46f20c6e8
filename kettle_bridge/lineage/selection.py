"""Finds the nodes that a user means by a name. Letter case does not matter."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.lineage.graph import COLUMNS, DATASOURCES, DOCUMENTS, FIELD, FLOW, STEP, TABLE, Graph, Node
from kettle_bridge.lineage.identities import unscoped
from kettle_bridge.lineage.traversal import breadth_first


class UnknownNameError(KettleBridgeError):
    """The graph has nothing of the name that was asked for."""


def datasources_named(graph: Graph, name: str) -> list[Node]:
    return [node for node in graph.of_type(*DATASOURCES) if _is_called(node, name)]


def select(graph: Graph, name: str, of: str | None, file: str | None, last: bool) -> list[Node]:
    """Columns if any are meant, and else fields: of a chain with one name, the `last` or else the first."""
    if not of:
        name, of = _split_name(graph, name)
    candidates = graph.of_type(FIELD, *COLUMNS)
    if file:
        documents = {node for node in graph.of_type(*DOCUMENTS) if _is_called(node, file)}
        if not documents:
            raise not_found("file", file, graph.of_type(*DOCUMENTS))
        owners = {part for document in documents for part in graph.targets(document, "contains")}
        for part in list(owners):
            owners.update(graph.sources(part, "isreadby"), graph.targets(part, "writesto"))
        candidates = [node for node in candidates if node.owner in owners]
    if of:
        places = graph.of_type(STEP, *DATASOURCES, *DOCUMENTS)
        meant = {node for node in places if _is_called(node, of)}
        if not meant:
            raise not_found("datasource, step or file", of, places)
        candidates = [node for node in candidates if node.owner and meant & {node.owner, node.owner.owner}]
    found = [node for node in candidates if node.name.lower() == name.lower()]
    if not found:
        raise not_found("field or column", name, candidates, f" in '{of or file}'" if of or file else "")
    columns = [node for node in found if node.type in COLUMNS]
    written = [column for column in columns if graph.arriving(column, "populates")]
    if not last and columns:
        return _first_of(graph, columns)
    chain = set(found)
    neighbours = graph.targets if last else graph.sources
    return written or [node for node in found if chain.isdisjoint(neighbours(node, "derives", "populates"))] or found


def _first_of(graph: Graph, columns: list[Node]) -> list[Node]:
    """Those that are not made from another of them, and any that those do not lead to."""

    def following(nodes: list[Node]) -> Collection[Node]:
        return breadth_first(nodes, lambda node: graph.targets(node, *FLOW))

    later = following([target for column in columns for target in graph.targets(column, *FLOW)])
    first = [column for column in columns if column not in later]
    covered = following(first)
    return first + [column for column in columns if column not in covered]


def _split_name(graph: Graph, name: str) -> tuple[str, str | None]:
    """`orders.amount` and `report.csv: revenue` as a field and what has it, unless a field has that whole name."""
    names = {node.name.lower() for node in graph.of_type(FIELD, *COLUMNS)}
    splits = [(name[mark.end() :].strip(), name[: mark.start()].strip()) for mark in re.finditer("[.:]", name)]
    if name.lower() in names or not splits:
        return name, None
    places = graph.of_type(STEP, *DATASOURCES, *DOCUMENTS)
    fitting = [(field, of) for field, of in splits if of and any(_is_called(place, of) for place in places)]
    return next((split for split in fitting if split[0].lower() in names), fitting[-1] if fitting else (name, None))


def _is_called(node: Node, name: str) -> bool:
    """By its name, or by the end of its path or qualified name."""
    wanted = name.lower().replace("\\", "/")
    full = (node.properties.get("identity") or node.properties.get("path") or "").lower()
    ends = (f"/{wanted}", f".{wanted}") if node.type == TABLE else (f"/{wanted}",)
    return wanted in (node.name.lower(), full, str(node).lower(), unscoped(full)) or unscoped(full).endswith(ends)


def not_found(what: str, name: str, candidates: list[Node], place: str = "") -> KettleBridgeError:
    names = sorted({node.properties.get("path", node.name) for node in candidates})
    close = get_close_matches(name, names, n=5)
    hint = f"Did you mean {quoted(close)}?" if close else f"There are {quoted(names, most=15)}."
    return UnknownNameError(f"there is no {what} '{name}'{place}. {hint}")
