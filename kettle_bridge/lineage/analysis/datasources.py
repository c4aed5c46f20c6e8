"""The files, tables and services that a project touches, each once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from kettle_bridge.documents.variables import names_in
from kettle_bridge.lineage import definitions, graph
from kettle_bridge.lineage.analysis.rows import Undeclared
from kettle_bridge.lineage.definitions import EXPRESSION, Definition, expression_name
from kettle_bridge.lineage.graph import UNDECLARED, Graph, Node
from kettle_bridge.lineage.identities import is_name_known, scoped, unscoped

_LINKS = ("isreadby", "writesto", "populates", "inputs", "uses", "joins")
_NODE_TYPES = {
    definitions.DATABASE: graph.TABLE,
    definitions.FILE: graph.FILE,
    definitions.WEB_SERVICE: graph.WEB_SERVICE,
}


@dataclass(eq=False)
class Datasource:
    graph: Graph = field(repr=False)
    node: Node
    columns: dict[str, Node] = field(default_factory=dict, repr=False)
    # The steps that read or write all of its columns without naming them.
    star_users: list[Undeclared] = field(default_factory=list, repr=False)
    scopes: set[str] = field(default_factory=set, repr=False)  # the calls of files that name it

    def column(self, name: str) -> Node:
        if name.lower() not in self.columns:
            kind = graph.COLUMN if self.node.type == graph.TABLE else graph.FILE_FIELD
            self.columns[name.lower()] = column = self.graph.add(kind, name, self.node)
            self.graph.link(self.node, "contains", column)
        return self.columns[name.lower()]


@dataclass
class Catalog:
    graph: Graph
    datasources: dict[tuple[str, str], Datasource] = field(default_factory=dict)
    connections: dict[tuple[str, ...], Node] = field(default_factory=dict)

    def datasource(self, definition: Definition, value_of: Callable[[str], str], scope: str) -> Datasource:
        """One whose own name is unknown holds only within `scope`, a call of a file."""
        values = {expression_name(key): value_of(key) for key in definition.datasourcePropertyKeys}
        identity, title = _filled(definition.identityString, values), _filled(definition.title, values)
        node_type = _NODE_TYPES.get(definition.datasourceType, graph.EXTERNAL)
        unresolved = sorted(set(names_in(identity)))
        names = EXPRESSION.findall(definition.identityString)
        is_blank = bool(names) and not any(values[name] for name in names)
        if is_blank or (
            unresolved and not all(is_name_known(text, node_type == graph.TABLE) for text in (identity, title))
        ):
            identity = scoped(identity, scope)
        key = (definition.datasourceType, identity)
        if key not in self.datasources:
            node = self.graph.add(
                node_type,
                title or unscoped(identity) or "unnamed",
                datasourceType=definition.datasourceType,
                identity=identity,
                description=_filled(definition.description, values) or None,
                connection=values.get("connection") or None,
                unresolved=", ".join(unresolved) or None,
            )
            self.datasources[key] = Datasource(self.graph, node)
        self.datasources[key].scopes.add(scope)
        return self.datasources[key]

    def connection(self, name: str, address: str) -> Node:
        if (name, address) not in self.connections:
            self.connections[name, address] = self.graph.add(graph.CONNECTION, name, address=address)
        return self.connections[name, address]

    def mark_assumed(self) -> None:
        """Files that meet in a datasource with an unset variable are only assumed to give it the same value."""
        for datasource in self.datasources.values():
            if len(datasource.scopes) > 1 and "unresolved" in datasource.node.properties:
                datasource.node.properties["assumed"] = True
                for node in (datasource.node, *datasource.columns.values()):
                    for edge in (*self.graph.arriving(node, *_LINKS), *self.graph.leaving(node, *_LINKS)):
                        edge.properties["assumed"] = True

    def expand_stars(self) -> None:
        """Give each `SELECT *`, and each step that writes such rows, the columns that other steps name."""
        for datasource in self.datasources.values():
            for rest in datasource.star_users:
                for column in list(datasource.columns.values()):
                    if column.name != UNDECLARED:
                        rest.find(column.name)


def _filled(template: str, values: Mapping[str, str]) -> str:
    return EXPRESSION.sub(lambda match: values[match[1]], template)
