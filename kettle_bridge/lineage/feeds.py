"""Kylo's view of the graph: each file is a feed, and feeds meet in datasources."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kettle_bridge.lineage.graph import DOCUMENTS, ENTRY, JOB, Graph, Node, distinct
from kettle_bridge.lineage.traversal import breadth_first


@dataclass(eq=False)
class Feed:
    """Other feeds are named by their paths."""

    path: str
    name: str
    type: str  # Transformation or Job
    sources: list[Node] = field(default_factory=list)
    destinations: list[Node] = field(default_factory=list)
    upstream: list[str] = field(default_factory=list)  # they write what it reads
    downstream: list[str] = field(default_factory=list)  # they read what it writes
    depends_on: list[str] = field(default_factory=list)  # a job runs it after them
    used_by: list[str] = field(default_factory=list)  # a job runs them after it
    runs: list[str] = field(default_factory=list)


def feeds_of(graph: Graph) -> dict[str, Feed]:
    feeds: dict[str, Feed] = {}
    for document in sorted(graph.of_type(*DOCUMENTS), key=str):
        feed = feeds.setdefault(str(document), Feed(str(document), document.name, document.type))
        for part in graph.targets(document, "contains"):
            feed.sources = distinct((*feed.sources, *graph.sources(part, "isreadby")))
            feed.destinations = distinct((*feed.destinations, *graph.targets(part, "writesto")))
            feed.runs = _paths((*feed.runs, *graph.targets(part, "executes")))
    for earlier, later in _run_order(graph):
        if earlier != later:
            feeds[later].depends_on = _paths((*feeds[later].depends_on, earlier))
            feeds[earlier].used_by = _paths((*feeds[earlier].used_by, later))
    for feed in feeds.values():
        writers = (step.owner for source in feed.sources for step in graph.sources(source, "writesto"))
        readers = (step.owner for written in feed.destinations for step in graph.targets(written, "isreadby"))
        feed.upstream, feed.downstream = (
            [path for path in _paths(tuple(side)) if path != feed.path] for side in (writers, readers)
        )
    return feeds


def _paths(documents: tuple[object, ...]) -> list[str]:
    return list(dict.fromkeys(map(str, documents)))


def _run_order(graph: Graph) -> Iterator[tuple[str, str]]:
    """Pairs of files that a job runs one after the other, with no third one between."""

    def following(entry: Node) -> list[Node]:
        hops = [hop for hop in graph.leaving(entry, "hops_to") if not hop.properties.get("disabled")]
        return [hop.target for hop in hops if hop.target.type == ENTRY]

    def through(entry: Node) -> list[Node]:
        return [] if graph.leaving(entry, "executes") else following(entry)

    for job in graph.of_type(JOB):
        for entry in graph.targets(job, "contains"):
            for earlier in graph.targets(entry, "executes"):
                for other in breadth_first(following(entry), through):
                    yield from ((str(earlier), str(later)) for later in graph.targets(other, "executes"))
