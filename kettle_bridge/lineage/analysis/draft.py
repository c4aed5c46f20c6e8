"""A step's outgoing fields while its analyzer describes them, and how they then enter the graph."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from kettle_bridge.lineage.analysis.base import Analysis
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.rows import Rows, StreamField, Undeclared
from kettle_bridge.lineage.graph import FIELD, UNDECLARED, Node
from kettle_bridge.values.fields import FieldHolder, position_of, unused_name
from kettle_bridge.values.types import STRING


@dataclass(frozen=True)
class Link:
    source: Node  # a field or a column
    operation: str | None = None
    kind: str = "identity"  # or transformation, aggregation, conditional
    assumed: bool = False


@dataclass(frozen=True)
class Output:
    holder: FieldHolder
    typed: bool
    links: Sequence[Link]
    operation: str | None = None  # how it is made, if from nothing


def links_from(
    source: StreamField, operation: str | None = None, kind: str = "identity", assumed: bool = False
) -> list[Link]:
    return [Link(node, operation, kind, assumed) for node in source.nodes]


@dataclass
class Draft:
    outputs: list[Output] = field(default_factory=list)
    # The rows whose undeclared fields pass through, each with the names that were known when that was said.
    carried: list[tuple[Rows, list[str]]] = field(default_factory=list)
    # If the step may give fields of its own that it does not declare: from the name of one to its links.
    supply: Callable[[str], Sequence[Link]] | None = None
    supplied_by: Sequence[Datasource] = ()
    assumed: bool = False  # that fields pass through

    @classmethod
    def passing(cls, rows: Rows, assumed: bool = False) -> "Draft":
        outputs = [Output(each.holder, each.typed, links_from(each, assumed=assumed)) for each in rows.fields]
        draft = cls(outputs, assumed=assumed)
        draft.carry(rows)
        return draft

    @property
    def names(self) -> list[str]:
        return [output.holder.name for output in self.outputs]

    def carry(self, rows: Rows) -> None:
        if rows.rest:
            self.carried.append((rows, [each.name for each in rows.fields]))

    def put(self, output: Output, replaces: bool = False) -> None:
        names = self.names
        position = position_of(output.holder.name, names) if replaces else None
        if position is None:
            free = unused_name(output.holder.name, names)
            self.outputs.append(replace(output, holder=output.holder.changed(name=free)))
        else:
            self.outputs[position] = output

    def remove(self, name: str) -> None:
        self.outputs = [output for output in self.outputs if output.holder.name.lower() != name.lower()]
        for _, known in self.carried:
            known.append(name)

    def finish(self, step: Analysis) -> Rows:
        fields = [place(step, output) for output in self.outputs]
        if not (self.carried or self.supply):
            return Rows(tuple(fields))
        is_ambiguous = len(self.carried) + bool(self.supply) > 1

        def make(name: str, sources: list[StreamField]) -> StreamField:
            links = [link for source in sources for link in links_from(source, assumed=self.assumed)]
            links += self.supply(name) if self.supply else []
            if name != UNDECLARED and is_ambiguous and len(sources) + bool(self.supply) > 1:
                links = [replace(link, assumed=True) for link in links]
                step.assume(f"no file says which of its inputs has the field '{name}'")
            known = sources[0] if sources else None
            holder = known.holder if known else FieldHolder(name, STRING)
            return place(step, Output(holder, bool(known and known.typed), links))

        parents = [rows.rest for rows, _ in self.carried if rows.rest]
        hidden = [*self.names, *(name for _, known in self.carried for name in known)]
        rest = Undeclared(make, parents, hidden, supplies=self.supply is not None)
        step.project.undeclared.append(rest)
        for datasource in self.supplied_by:
            datasource.whole_rows.append(rest)
        for parent in parents:
            for each in list(parent.found.values()):
                rest.take(each.name)
        return Rows((*fields, make(UNDECLARED, [rows.star for rows, _ in self.carried if rows.star])), rest)


def place(step: Analysis, output: Output, label: str = "outputs") -> StreamField:
    """Put a field into the graph."""
    graph, name = step.graph, output.holder.name
    node = graph.add(
        FIELD,
        name,
        step.node,
        kettleType=str(output.holder.type) if output.typed else None,
        operation=None if output.links else output.operation,
    )
    graph.link(step.node, label, node)
    passes = bool(output.links)
    for link in output.links:
        source = link.source
        is_field = source.type == FIELD
        operation = link.operation or ("rename" if is_field and source.name != name else None)
        passes = passes and is_field and operation is None
        label = "derives" if is_field else "populates"
        graph.link(source, label, node, kind=link.kind, operation=operation, assumed=link.assumed)
        if is_field and operation:
            graph.link(step.node, "uses", source, kind="value", assumed=link.assumed)
        elif not is_field:
            graph.link(source, "inputs", step.node)
    if passes:
        node.properties["passthrough"] = True
    return StreamField(output.holder, (node,), output.typed)
