"""Links a step or job entry to the tables and columns that its SQL reads and writes."""

from collections.abc import Sequence
from functools import lru_cache

from kettle_bridge.documents.variables import names_in
from kettle_bridge.lineage.analysis.base import Analysis
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.output_fields import Link, OutputField, place
from kettle_bridge.lineage.analysis.rows import StreamField
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.graph import UNDECLARED, Node
from kettle_bridge.lineage.sql.statements import Reference, Relation, Statements, TableName
from kettle_bridge.lineage.sql.text import MAX_LENGTH, SqlText
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import STRING


@lru_cache(maxsize=256)
def _statements(sql: str, dialect: str | None, pastes_parameters: bool) -> tuple[Statements, str | None]:
    text = SqlText(sql, dialect, pastes_parameters)
    return Statements(text), text.problem


class Sql:
    """Links a step or entry to what its SQL reads and writes. `parameters` gives the fields for each `?`."""

    def __init__(
        self, user: Analysis, sql: str, parameters: Sequence[StreamField | None] = (), pastes_parameters: bool = False
    ) -> None:
        self.user, self.parameters, self.database = user, parameters, user.database()
        user.node.properties["query"] = sql if len(sql) <= MAX_LENGTH else None
        statements, problem = _statements(sql, self.database.dialect, pastes_parameters)
        self.result = statements.result
        if not statements.is_complete:
            user.assume(problem or "some of its SQL is not understood")
        if problem and not names_in(sql):
            user.report(f"{problem}.")
        self.tables = {table: user.source(**self.database.table_properties(*table)) for table in statements.read}
        for table, rows in statements.written:
            self._write(user.destination(**self.database.table_properties(*table)), rows)
        for kind, reference in statements.consulted:
            for node in self._nodes(reference):
                user.graph.link(user.node, "uses", node, kind=kind, assumed=reference.assumed)
        for left, right in statements.joined:
            user.join(*([node for each in side for node in self._nodes(each)] for side in (left, right)))

    def links(self, references: Sequence[Reference]) -> list[Link]:
        if doubtful := next((each for each in references if each.assumed), None):
            self.user.assume(f"only the database knows which table or column '{doubtful.column}' stands for")
        return [
            Link(node, each.operation, each.kind, each.assumed) for each in references for node in self._nodes(each)
        ]

    def add_result(self, step: StepAnalysis) -> None:
        """The query's columns become fields."""
        result, output = self.result, step.output
        if result is None:
            step.assume("it runs no query that is understood")
            output.supply = lambda _: []
            return
        for name, references in result.columns:
            step.add(name, self.links(references), operation="SQL expression")
        if result.rest:
            output.supply = lambda name: self.links(result.in_rest(name))
            if len(result.rest) == 1 or result.is_stacked:
                output.supplied_by = list(filter(None, map(self.tables.get, result.rest)))

    def _write(self, table: Datasource | None, rows: Relation) -> None:
        whole = [(UNDECLARED, rows.in_rest(UNDECLARED))] if rows.rest else []
        for name, references in (*rows.columns, *whole) if table else ():
            assert table
            output = OutputField(FieldHolder(name, STRING), False, self.links(references), "SQL expression")
            (node,) = place(self.user, output, "transient").nodes
            self.user.graph.link(node, "populates", table.column(name), kind="identity", step=self.user.node.id)

    def _nodes(self, reference: Reference) -> Sequence[Node]:
        if reference.table is None:
            number = int(reference.column)
            field = self.parameters[number] if number < len(self.parameters) else None
            return field.nodes if field else ()
        table = self._table(reference.table)
        return [table.column(reference.column)] if table else ()

    def _table(self, name: TableName) -> Datasource | None:
        """A table that is only changed is no source, but its columns can still be consulted."""
        if name not in self.tables:
            self.tables[name] = self.user.destination(**self.database.table_properties(*name))
        return self.tables[name]
