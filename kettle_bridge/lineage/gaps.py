"""Where a trace stops although more may lie beyond: what the files do not say, or may spell in two ways."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from kettle_bridge.lineage.graph import (
    COLUMNS,
    DATASOURCES,
    DOCUMENTS,
    ENTRY,
    FIELD,
    FILE,
    STEP,
    TABLE,
    UNDECLARED,
    Graph,
    Node,
    distinct,
)
from kettle_bridge.lineage.identities import Pattern, may_hold, pattern_of, unscoped

_MOST_NAMED = 3


@dataclass(frozen=True)
class Stop:
    """A place where a trace stopped, and why."""

    node: Node | None  # None: it concerns the whole project
    reason: str

    def __str__(self) -> str:
        return f"{self.node}: {self.reason}" if self.node else self.reason


class Gaps:
    def __init__(self, graph: Graph, problems: Iterable[str] = ()) -> None:
        self._graph = graph
        self._patterns = {node: pattern_of(node) for node in graph.of_type(*DATASOURCES)}
        # By type of datasource, and then by name; under None where that is not wholly known.
        self._by_name: dict[str, dict[str | None, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for node, pattern in self._patterns.items():
            self._by_name[node.properties["datasourceType"]][_known_name(pattern)].append(node)
        self._read_whole = cache(self._tables_under_star)
        self._same: dict[Node, list[Node]] = {}
        assumed = [
            part
            for part in graph.of_type(STEP, ENTRY)
            if part.properties["lineage"] == "assumed" or "opaque" in part.properties
        ]
        self._unclear_sql: dict[Node, list[Node]] = defaultdict(list)  # by connection
        for part in assumed:
            for connection in graph.sources(part, "dependencyof"):
                self._unclear_sql[connection].append(part)
        self.everywhere = list(_project_gaps(graph, assumed, problems))

    def possibly_same(self, datasource: Node) -> list[Node]:
        """The other datasources that may be this one, once the variables have values. The likeliest come first."""
        if datasource not in self._same:
            pattern, groups = self._patterns[datasource], self._by_name[datasource.properties["datasourceType"]]
            name = _known_name(pattern)
            near = (groups[name], groups.get(None, [])) if name is not None else groups.values()
            others = (node for group in near for node in group if node is not datasource)
            found = [node for node in others if pattern.may_match(self._patterns[node])]
            self._same[datasource] = sorted(found, key=lambda node: -len("".join(self._patterns[node].name)))
        return self._same[datasource]

    def at_start(self, node: Node) -> Iterator[Stop]:
        """Why nothing is known before a column or field that nothing flows into."""
        owner = node.owner
        if owner and node.type in COLUMNS and not self._graph.arriving(node, "populates"):
            if writers := self._graph.sources(owner, "writesto"):
                yield Stop(node, f"no step that writes {owner.name} names this column: {_some(writers)}")
        elif owner and owner.properties.get("lineage") == "assumed":
            yield Stop(owner, _reason(owner))

    def before(self, datasource: Node) -> Iterator[Stop]:
        """What else may write a datasource."""
        if not self._graph.arriving(datasource, "writesto"):
            yield Stop(datasource, "no analysed step writes it")
        yield from self._other_users(datasource, "written")

    def after(self, node: Node) -> Iterator[Stop]:
        """What else may read a datasource, a column or a field."""
        graph = self._graph
        if node.type in DATASOURCES:
            if not graph.leaving(node, "isreadby"):
                yield Stop(node, "no analysed step reads it")
            yield from self._other_users(node, "read")
        elif node.type == FIELD:
            for step in graph.targets(node, "inputs"):
                if step.properties["lineage"] == "assumed":
                    yield Stop(step, f"it gets the value, but {_reason(step)}")
        elif node.type in COLUMNS and node.owner:
            yield from self._after_column(node, node.owner)

    def _after_column(self, column: Node, datasource: Node) -> Iterator[Stop]:
        graph = self._graph
        users = {*graph.sources(column, "uses"), *(field.owner for field in graph.targets(column, "populates"))}
        readers = graph.targets(datasource, "isreadby")
        if readers and not users:
            yield Stop(column, "no analysed step names this column")
        for step in (reader for reader in readers if reader not in users):
            if datasource.type == FILE:
                yield Stop(step, "it reads the same file, perhaps by position or under other field names")
            elif datasource in self._read_whole(step):
                yield Stop(step, f"it reads all columns of {datasource.name} without naming them")

    def _tables_under_star(self, step: Node) -> list[Node]:
        columns = self._graph.sources(step, "inputs")
        return distinct(column.owner for column in columns if column.type in COLUMNS and column.name == UNDECLARED)

    def _other_users(self, datasource: Node, verb: str) -> Iterator[Stop]:
        graph = self._graph
        for other in self.possibly_same(datasource):
            steps = graph.targets(other, "isreadby") if verb == "read" else graph.sources(other, "writesto")
            if steps:
                identity, feeds = unscoped(other.properties["identity"]), _some(step.owner for step in steps)
                yield Stop(other, f"possibly the same as {datasource.name}; it is {identity}, {verb} by {feeds}")
        if datasource.type == TABLE:
            by_reason = defaultdict(list)
            for connection, parts in self._unclear_sql.items():
                for part in parts if may_hold(connection, self._patterns[datasource]) else ():
                    by_reason[_reason(part)].append(part)
            for reason, (first, *others) in by_reason.items():
                likewise = f". The same goes for {_some(others)}" if others else ""
                yield Stop(first, f"it may use the same database, but {reason}{likewise}")


def _project_gaps(graph: Graph, assumed: list[Node], problems: Iterable[str]) -> Iterator[Stop]:
    feeds = {str(document) for document in graph.of_type(*DOCUMENTS)}
    files = [problem.partition(": ")[0] for problem in problems]
    if unread := [file for file in files if file.lower().endswith((".ktr", ".kjb")) and file not in feeds]:
        yield Stop(None, f"these files could not be read: {_some(unread)}")
    guessed_calls = {part for part in assumed for call in graph.leaving(part, "executes") if call.assumed}
    if unclear := [part for part in assumed if part not in guessed_calls and not graph.arriving(part, "dependencyof")]:
        yield Stop(None, f"these steps and entries may read or write more than is known: {_some(unclear)}")
    files_seen = f"{len(feeds):,} analysed file{'s' * (len(feeds) != 1)}"
    yield Stop(None, f"nothing outside the {files_seen} is seen, such as views, procedures, reports and other programs")


def _known_name(pattern: Pattern) -> str | None:
    return pattern.name[0] if len(pattern.name) == 1 else None


def _reason(step: Node) -> str:
    if step.properties["lineage"] != "assumed":
        return "it calls a procedure or a command"
    return f"its lineage is assumed ({step.properties.get('reason', 'no analyzer knows it').rstrip('.')})"


def _some(items: Iterable[object]) -> str:
    names = list(dict.fromkeys(map(str, items)))
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
