"""`StepAnalysis`: the argument of a step's analyzer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from kettle_bridge.documents.transformation import StepDocument, TransformationDocument
from kettle_bridge.lineage.analysis.base import Analysis
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.instance import Instance
from kettle_bridge.lineage.analysis.output_fields import Link, OutputField, OutputFields, links_from
from kettle_bridge.lineage.analysis.project import Project
from kettle_bridge.lineage.analysis.rows import Rows, StreamField, Undeclared, merge
from kettle_bridge.lineage.graph import UNDECLARED, Node
from kettle_bridge.steps.registry import has_trait
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import STRING, KettleType

Names = Iterable[str | None]


class StepAnalysis(Analysis):
    """Every incoming field passes through until the analyzer says otherwise. An empty name is ignored throughout."""

    def __init__(
        self, project: Project, instance: Instance, node: Node, definition: StepDocument, hops: Mapping[str, Rows]
    ) -> None:
        super().__init__(project, instance, node, definition.type, definition.options, instance.variables)
        assert isinstance(instance.document, TransformationDocument)
        self.document, self.definition, self.hops = instance.document, definition, hops
        self.by_target: dict[str, OutputFields] = {}  # for hops that get other fields than the rest
        self.on_finish: Callable[[Rows], None] | None = None
        self._output: OutputFields | None = None

    @property
    def incoming(self) -> list[str]:
        """The names of the incoming fields, as far as they are known."""
        return [field.name for field in self.input.fields]

    def derive(
        self,
        name: str | None,
        sources: Names,
        operation: str,
        *,
        type: str | None = None,
        kind: str = "transformation",
        replace: bool = False,
    ) -> None:
        """Add a field that is made from incoming ones, or, with `replace`, replace the field of that name."""
        links = [link for field in self.fields(sources) for link in links_from(field, operation, kind)]
        self.add(name, links, type, operation, replace)

    def read(
        self, name: str | None, datasource: Datasource | None, column: str | None = None, *, type: str | None = None
    ) -> None:
        """Add a field that comes from a column, by default that of the same name."""
        if name:
            self.add(name, [Link(datasource.column(column or name))] if datasource else [], type)

    def write(self, name: str | None, datasource: Datasource | None, column: str | None = None) -> None:
        """Say that an incoming field goes into a column, by default that of the same name."""
        for field in self.fields([name]):
            self.populate(field, datasource, column or field.name)

    def write_all(self, datasource: Datasource | None, but: Names = (), assumed: bool = False) -> None:
        """Say that each incoming field goes into the column of its name."""
        left_out = {name.lower() for name in but if name}
        for field in (*self.input.fields, *filter(None, [self.input.star])):
            if field.name.lower() not in left_out:
                self.populate(field, datasource, field.name, assumed)
        self.write_undeclared(datasource, left_out, assumed)

    def use(self, *names: str | None, kind: str = "filter") -> None:
        """Say that the step consults these fields, to filter, join, sort, group_by, or for their value."""
        self.record_use((node for field in self.fields(names) for node in field.nodes), kind)

    def remove(self, *names: str | None) -> None:
        """Say that these fields go no further."""
        self.output.remove([field.name for field in self.fields(names)])

    def clear(self) -> None:
        """Say that no incoming field goes further."""
        self._output = OutputFields()

    # The rest is for the built-in analyzers.

    @cached_property
    def merging_hops(self) -> list[str]:
        """The hops whose rows simply merge. The step's options name each of the others."""
        if has_trait(self.type, Trait.SEPARATE_INPUTS):
            return []
        named = (
            {element.value.lower() for element in self.options.walk() if element.value} if len(self.hops) > 1 else ()
        )
        return [name for name in self.hops if name.lower() not in named]

    @cached_property
    def input(self) -> Rows:
        alike = len(self.merging_hops) == len(self.hops) or has_trait(self.type, Trait.ONE_LAYOUT)
        return merge(list(self.hops.values()), alike)

    @property
    def output(self) -> OutputFields:
        """The outgoing fields so far."""
        if self._output is None:
            self._output = OutputFields.passing(self.input)
        return self._output

    @output.setter
    def output(self, output: OutputFields) -> None:
        self._output = output

    def fields(self, names: Names, rows: Rows | None = None) -> list[StreamField]:
        found = []
        for name in filter(None, names):
            if field := (rows or self.input).find(name):
                found.append(field)
            else:
                self.report_missing(name)
        return found

    def report_missing(self, name: str) -> None:
        if self.hops:
            self.report(f"it reads the field '{name}', which no earlier step gives.")
            self.assume(f"no earlier step gives the field '{name}'")

    def add(
        self,
        name: str | None,
        links: Sequence[Link],
        type: str | None = None,
        operation: str | None = None,
        replace: bool = False,
    ) -> None:
        if name:
            kind = KettleType.named(type)
            holder = FieldHolder(self.resolve(name), kind or STRING)
            self.output.put(OutputField(holder, kind is not None, links, operation), replace)

    def named_by(self, tag: str) -> str:
        """Stands, like a variable with no value, for a name that each row brings in the field of this option."""
        return f"${{{self.options.text(tag)} in {self.name}}}"

    def write_undeclared(self, datasource: Datasource | None, but: Iterable[str] = (), assumed: bool = False) -> None:
        """The incoming fields that something names later go into their columns too."""

        def write(name: str, sources: list[StreamField]) -> StreamField:
            self.populate(sources[0], datasource, name, assumed)
            return sources[0]

        if self.input.rest and datasource:
            datasource.star_users.append(Undeclared(write, [self.input.rest], [*self.incoming, *but]))

    def populate(self, field: StreamField, datasource: Datasource | None, column: str, assumed: bool = False) -> None:
        self.record_use(field.nodes, "value", assumed)
        if datasource and (column != UNDECLARED or field.name == UNDECLARED):
            for node in field.nodes:
                self.graph.link(
                    node, "populates", datasource.column(column), kind="identity", step=self.node.id, assumed=assumed
                )
