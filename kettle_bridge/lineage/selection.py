"""Finds the nodes that a user means by a name. Letter case does not matter."""

from difflib import get_close_matches

from kettle_bridge.errors import KettleBridgeError, quoted
from kettle_bridge.lineage.graph import COLUMNS, DATASOURCES, DOCUMENTS, FIELD, STEP, TABLE, Graph, Node


def datasources_named(graph: Graph, name: str) -> list[Node]:
    return [node for node in graph.of_type(*DATASOURCES) if _is_called(node, name)]


def select(graph: Graph, name: str, of: str | None, file: str | None, last: bool) -> list[Node]:
    """Columns if any are meant, and else fields: of a chain with one name, the `last` or else the first."""
    candidates = graph.of_type(FIELD, *COLUMNS)
    if file:
        documents = {node for node in graph.of_type(*DOCUMENTS) if _is_called(node, file)}
        if not documents:
            raise _not_found("file", file, graph.of_type(*DOCUMENTS))
        owners = {part for document in documents for part in graph.targets(document, "contains")}
        for part in list(owners):
            owners.update(graph.sources(part, "isreadby"), graph.targets(part, "writesto"))
        candidates = [node for node in candidates if node.owner in owners]
    if of:
        places = graph.of_type(STEP, *DATASOURCES, *DOCUMENTS)
        meant = {node for node in places if _is_called(node, of)}
        if not meant:
            raise _not_found("datasource, step or file", of, places)
        candidates = [node for node in candidates if node.owner and meant & {node.owner, node.owner.owner}]
    found = [node for node in candidates if node.name.lower() == name.lower()]
    if not found:
        raise _not_found("field or column", name, candidates, f" in '{of or file}'" if of or file else "")
    columns = [node for node in found if node.type in COLUMNS]
    written = [column for column in columns if graph.arriving(column, "populates")]
    if not last and columns:
        return [column for column in columns if column not in written] or columns
    chain = set(found)
    neighbours = graph.targets if last else graph.sources
    return written or [node for node in found if chain.isdisjoint(neighbours(node, "derives", "populates"))] or found


def _is_called(node: Node, name: str) -> bool:
    """By its name, or by the end of its path or qualified name."""
    wanted = name.lower().replace("\\", "/")
    full = (node.properties.get("identity") or node.properties.get("path") or "").lower()
    ends = (f"/{wanted}", f".{wanted}") if node.type == TABLE else (f"/{wanted}",)
    return wanted in (node.name.lower(), full) or full.partition(" (in ")[0].endswith(ends)


def _not_found(what: str, name: str, candidates: list[Node], place: str = "") -> KettleBridgeError:
    names = sorted({node.properties.get("path", node.name) for node in candidates})
    close = get_close_matches(name, names, n=5)
    hint = f"Did you mean {quoted(close)}?" if close else f"There are {quoted(names, most=15)}."
    return KettleBridgeError(f"there is no {what} '{name}'{place}. {hint}")
