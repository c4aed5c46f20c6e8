"""The lineage of a step from what its type declares: its plan, its resources and its lists of fields."""

from collections.abc import Sequence
from contextlib import suppress

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.output_fields import Link, OutputField, OutputFields
from kettle_bridge.lineage.analysis.rows import StreamField
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.operators import ResultLinks, link_operator
from kettle_bridge.lineage.analyzers.planned import describe
from kettle_bridge.lineage.analyzers.planning import StepPlan, context_of
from kettle_bridge.lineage.analyzers.resources import declare
from kettle_bridge.lineage.analyzers.statements import Sql
from kettle_bridge.lineage.graph import UNDECLARED
from kettle_bridge.plan.expressions import Call, Column, Expression
from kettle_bridge.plan.functions.sql_text import pasted
from kettle_bridge.plan.operators import External
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.steps.common.file_input import file_entries
from kettle_bridge.steps.registry import StepType
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import RowMeta


class DeclaredStep:
    """Making one links the step to its tables and files. One of the two methods then describes its fields."""

    def __init__(self, step: StepAnalysis, kind: StepType) -> None:
        self.step, self.kind, self.context = step, kind, context_of(step)
        self.fetches = Trait.FETCHES_ROWS in kind.traits
        self.resources: list[Resource] = []
        self.declared = RowMeta()
        with suppress(KettleBridgeError):  # its plan fails for the same reason, and gives that
            self.resources = list(kind.resources(self.context)) if kind.resources else []
            self.declared = kind.declared_fields(self.context) if kind.declared_fields and self.fetches else RowMeta()
        moves_rows = bool(self.declared) or any(each.access is Access.WRITE for each in self.resources)
        masks = [entry.mask for entry in file_entries(self.context)] if self.fetches else []
        self.read, self.written = declare(step, self.resources, moves_rows, masks)
        self.sql = next((each for each in self.resources if each.kind == "sql"), None)
        if any(each.kind in ("command", "procedure") for each in self.resources):
            step.node.properties["opaque"] = True

    @property
    def needs_no_plan(self) -> bool:
        return bool(self.resources and (self.fetches or self.kind.written_fields))

    def describe_from(self, plan: StepPlan) -> None:
        step, results = self.step, ResultLinks()
        operators = [each for each in plan.derivations.accesses if isinstance(each, External)]
        for operator in operators:
            results |= link_operator(step, plan, operator, next(iter(self.read), None), next(iter(self.written), None))
        contents = {holder.name.lower() for holder in self.declared}

        def fetched_links(name: str, columns: Sequence[Column]) -> list[Link] | None:
            # A field whose name was taken has a number after it.
            listed = next((each for each in (name, name.rpartition("_")[0]) if each.lower() in contents), None)
            if listed:
                return [Link(file.column(listed)) for file in self.read]
            known = [results[column] for column in columns if column in results]
            return [link for links in known for link in links] if known else None

        describe(step, plan, fetched_links)
        self._use_naming_fields()
        if self.sql:
            if self.sql.access is Access.WRITE and not any(each.arguments for each in operators):
                self._pass_fields_on()
            values, is_pasted = _parameters(plan, operators)
            self._link_sql(self.sql, [next(iter(plan.fields_in(value)), None) for value in values], is_pasted)
        elif any(each.kind == "file" for each in self.resources):
            self._write_fields()

    def describe_without_plan(self, refusal: str) -> None:
        """For options that only PDI runs. The fields that a type lists say all, unless other fields take part."""
        step = self.step
        step.node.properties["analyzer"] = "built-in"
        self._use_naming_fields()
        if self.fetches:
            if not (step.hops and Trait.ONLY_ADDS_FIELDS in self.kind.traits):
                step.clear()
            if self.sql:
                self._link_sql(self.sql, step.input.fields, False)
            else:
                self._add_file_fields()
        else:
            self._write_fields()
            if self.written and step.options.has("lookup/key"):
                step.assume(refusal)

    def _pass_fields_on(self) -> None:
        """SQL that runs once drops the rows, but Spoon offers their fields to the steps after it."""
        made = [each for each in self.step.output.fields if not each.links]
        self.step.output = OutputFields.passing(self.step.input)
        for field in made:
            self.step.output.put(field)

    def _use_naming_fields(self) -> None:
        self.step.use(*(each.name for each in self.resources if each.from_field and self.step.input.find(each.name)))

    def _add_file_fields(self) -> None:
        for holder in self.declared:
            self.step.output.put(OutputField(holder, True, [Link(file.column(holder.name)) for file in self.read]))
        naming = [each.name for each in self.resources if each.from_field]
        for holder in self.kind.optional_fields(self.context) if self.kind.optional_fields else ():
            self.step.derive(holder.name, naming, "file property", type=str(holder.type))

    def _write_fields(self) -> None:
        for datasource in self.written if self.kind.written_fields else ():
            write_listed(self.step, self.kind, datasource)

    def _link_sql(self, resource: Resource, parameters: Sequence[StreamField | None], is_pasted: bool) -> None:
        step, is_query = self.step, resource.access is Access.READ
        text = step.resolve(resource.name)
        if resource.from_field:
            step.assume("its SQL comes from a field")
            text, parameters = step.option("sql"), []  # a template, if it has one
        elif is_query:
            nodes = (node for field in parameters if field for node in field.nodes)
            step.record_use(nodes, "filter" if self.fetches else "join")
        sql = Sql(step, text, parameters, is_pasted)
        if not is_query:
            return
        step.output.remove(self.declared.names)
        sql.add_result(step)
        for holder in self.declared:  # Spoon may have kept their types in the file
            known, supply = step.output.named(holder.name), step.output.supply
            links = known.links if known else supply(holder.name) if supply else []
            step.output.put(OutputField(holder, True, links, "SQL expression"), replaces=True)


def _parameters(plan: StepPlan, operators: Sequence[External]) -> tuple[Sequence[Expression], bool]:
    """The value for each `?`, and whether they are pasted into the text rather than bound."""
    arguments = operators[0].arguments if operators else ()
    made = plan.derivations.expressions.get(arguments[0]) if arguments else None
    return (
        (made.arguments, True) if isinstance(made, Call) and made.function.name == pasted.name else (arguments, False)
    )


def write_listed(step: StepAnalysis, kind: StepType, datasource: Datasource | None) -> None:
    assert kind.written_fields
    pairs = kind.written_fields(context_of(step), [*step.incoming, UNDECLARED])
    written = {name for name, _ in pairs}
    if UNDECLARED in written:
        step.write_all(datasource, but=[name for name in step.incoming if name not in written])
    else:
        for name, column in pairs:
            step.write(name, datasource, column)
