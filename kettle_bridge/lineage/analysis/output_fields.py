"""The fields that leave a step, as its analyzer lists them, and how they are added to the graph."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count

from kettle_bridge.lineage.analysis.base import Analysis
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.rows import Rows, StreamField, Undeclared
from kettle_bridge.lineage.graph import FIELD, UNDECLARED, Node
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import STRING


@dataclass(frozen=True)
class Link:
    source: Node  # a field or a column
    operation: str | None = None
    kind: str = "identity"  # or transformation, aggregation, conditional
    assumed: bool = False


@dataclass(frozen=True)
class OutputField:
    holder: FieldHolder
    typed: bool
    links: Sequence[Link]
    operation: str | None = None  # how it is made, if from nothing


def links_from(
    source: StreamField, operation: str | None = None, kind: str = "identity", assumed: bool = False
) -> list[Link]:
    return [Link(node, operation, kind, assumed) for node in source.nodes]


class OutputFields:
    def __init__(self, assumed: bool = False) -> None:
        self.assumed = assumed  # that fields pass through
        self.fields: list[OutputField] = []
        self._positions: dict[str, int] = {}  # of the first field with each name, in lower case
        # The rows whose undeclared fields pass through, each with the names that were known when that was said.
        self.carried: list[tuple[Rows, list[str]]] = []
        # If the step may give fields of its own that it does not declare: from the name of one to its links.
        self.supply: Callable[[str], Sequence[Link]] | None = None
        self.supplied_by: Sequence[Datasource] = ()

    @classmethod
    def passing(cls, rows: Rows, assumed: bool = False) -> "OutputFields":
        output = cls(assumed)
        for each in rows.fields:
            output.append(OutputField(each.holder, each.typed, links_from(each, assumed=assumed)))
        output.carry(rows)
        return output

    @property
    def names(self) -> list[str]:
        return [each.holder.name for each in self.fields]

    def named(self, name: str) -> OutputField | None:
        position = self._positions.get(name.lower())
        return None if position is None else self.fields[position]

    def carry(self, rows: Rows) -> None:
        if rows.rest:
            self.carried.append((rows, [each.name for each in rows.fields]))

    def append(self, field: OutputField) -> None:
        self._positions.setdefault(field.holder.name.lower(), len(self.fields))
        self.fields.append(field)

    def put(self, field: OutputField, replaces: bool = False) -> None:
        """Where the name is taken, the field replaces that one, or else gets a number, as in Kettle."""
        position = self._positions.get(field.holder.name.lower())
        if position is None:
            self.append(field)
        elif replaces:
            self.fields[position] = field
        else:
            numbered = (f"{field.holder.name}_{number}" for number in count(1))
            free = next(name for name in numbered if name.lower() not in self._positions)
            self.append(replace(field, holder=field.holder.changed(name=free)))

    def remove(self, names: Collection[str]) -> None:
        unwanted = {name.lower() for name in names}
        kept = [each for each in self.fields if each.holder.name.lower() not in unwanted]
        self.fields, self._positions = [], {}
        for each in kept:
            self.append(each)
        for _, known in self.carried:
            known += names

    def finish(self, step: Analysis) -> Rows:
        fields = [place(step, output) for output in self.fields]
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
            return place(step, OutputField(holder, bool(known and known.typed), links))

        parents = [rows.rest for rows, _ in self.carried if rows.rest]
        hidden = [*self.names, *(name for _, known in self.carried for name in known)]
        rest = Undeclared(make, parents, hidden, supplies=self.supply is not None)
        step.project.undeclared.append(rest)
        for datasource in self.supplied_by:
            datasource.star_users.append(rest)
        for parent in parents:
            for each in list(parent.found.values()):
                rest.take(each.name)
        return Rows((*fields, make(UNDECLARED, [rows.star for rows, _ in self.carried if rows.star])), rest)


def place(step: Analysis, output: OutputField, label: str = "outputs") -> StreamField:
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
