"""The files, tables and services that a project touches, each once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from kettle_bridge.documents.variables import names_in
from kettle_bridge.lineage import definitions, graph
from kettle_bridge.lineage.analysis.rows import Undeclared
from kettle_bridge.lineage.definitions import EXPRESSION, Definition, expression_name
from kettle_bridge.lineage.graph import UNDECLARED, Graph, Node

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
        """An identity with a variable left in it holds only within `scope`."""
        values = {expression_name(key): value_of(key) for key in definition.datasourcePropertyKeys}
        identity = _filled(definition.identityString, values)
        unresolved = sorted(set(names_in(identity)))
        names = EXPRESSION.findall(definition.identityString)
        is_blank = bool(names) and not any(values[name] for name in names)
        key = (definition.datasourceType, f"{identity} (in {scope})" if unresolved or is_blank else identity)
        if key not in self.datasources:
            node = self.graph.add(
                _NODE_TYPES.get(definition.datasourceType, graph.EXTERNAL),
                _filled(definition.title, values) or identity or "unnamed",
                datasourceType=definition.datasourceType,
                identity=key[1],
                description=_filled(definition.description, values) or None,
                unresolved=", ".join(unresolved) or None,
            )
            self.datasources[key] = Datasource(self.graph, node)
        return self.datasources[key]

    def connection(self, name: str, address: str, scope: str) -> Node:
        key = (name, address, scope if names_in(address) else "")
        if key not in self.connections:
            self.connections[key] = self.graph.add(graph.CONNECTION, name, address=address)
        return self.connections[key]

    def name_star_users(self) -> None:
        """Give each `SELECT *`, and each step that writes such rows, the columns that other steps name."""
        for datasource in self.datasources.values():
            for rest in datasource.star_users:
                for column in list(datasource.columns.values()):
                    if column.name != UNDECLARED:
                        rest.find(column.name)


def _filled(template: str, values: Mapping[str, str]) -> str:
    return EXPRESSION.sub(lambda match: values[match[1]], template)
