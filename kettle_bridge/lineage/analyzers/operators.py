"""Links fields to columns by what a plan's reading and writing operators say of themselves."""

from collections.abc import Sequence

from kettle_bridge.connectors.database_writes.inserts import Insert
from kettle_bridge.connectors.database_writes.program import TableProgram
from kettle_bridge.connectors.databases.lookups import TableLookup
from kettle_bridge.connectors.web.calls import HttpPost, WebCall
from kettle_bridge.lineage.analysis.datasources import Datasource
from kettle_bridge.lineage.analysis.locations import service_properties
from kettle_bridge.lineage.analysis.output_fields import Link
from kettle_bridge.lineage.analysis.step import StepAnalysis
from kettle_bridge.lineage.analyzers.planning import StepPlan
from kettle_bridge.lineage.analyzers.resources import name_of
from kettle_bridge.lineage.graph import UNDECLARED
from kettle_bridge.plan.expressions import Column, Literal
from kettle_bridge.plan.operators import External
from kettle_bridge.plan.row_program import RowProgram

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_RESPONSE = ("body", "code", "response_time", "response_header")

# For some of an operator's results, where each comes from.
ResultLinks = dict[Column, list[Link]]


def link_operator(
    step: StepAnalysis, plan: StepPlan, operator: External, read: Datasource | None, written: Datasource | None
) -> ResultLinks:
    program = operator.program
    if isinstance(program, TableProgram):
        return _table_write(step, plan, operator, program, read, written)
    if isinstance(program, TableLookup):
        return _table_lookup(step, plan, operator, program, read)
    if isinstance(program, RowProgram) and isinstance(program.action, WebCall):
        return _web_call(step, plan, operator, program.action)
    return {}


def _match(step: StepAnalysis, plan: StepPlan, table: Datasource | None, column: str, values: Sequence[Column]) -> None:
    fields, columns = plan.nodes_in(*values), [table.column(step.resolve(column))] if table and column else []
    step.record_use((*fields, *columns), "join")
    step.join(fields, columns)


def _table_write(
    step: StepAnalysis,
    plan: StepPlan,
    operator: External,
    program: TableProgram,
    read: Datasource | None,
    written: Datasource | None,
) -> ResultLinks:
    target, arguments, results = program.target, operator.arguments, list(operator.results)
    for key in target.keys:
        _match(step, plan, read or written, key.column, [arguments[at] for at in key.arguments])
    for assignment in target.columns:
        for field in plan.fields_in(arguments[assignment.argument]):
            if field.name == UNDECLARED:
                step.write_undeclared(written)
            step.populate(field, written, assignment.column)
    # Any other argument picks the table, or what is done with the row.
    named = {each.argument for each in target.columns}.union(*(key.arguments for key in target.keys))
    step.record_use(plan.nodes_in(*(each for at, each in enumerate(arguments) if at not in named)), "filter")
    if isinstance(program, Insert) and program.returns_keys:
        return {results[0]: []}  # a key that the database makes
    return {results[at]: [Link(read.column(column))] for at, column in target.returned if read}


def _table_lookup(
    step: StepAnalysis, plan: StepPlan, operator: External, lookup: TableLookup, table: Datasource | None
) -> ResultLinks:
    arguments = iter(operator.arguments)
    for condition in lookup.query.conditions:
        values = [each for _, each in zip(range(condition.marks), arguments, strict=False)]
        _match(step, plan, table, condition.column.strip('"`[]'), values)
    returned = zip(operator.results, lookup.results, strict=False)
    return {result: [Link(table.column(holder.name))] for result, holder in returned if table}


def _web_call(step: StepAnalysis, plan: StepPlan, operator: External, call: WebCall) -> ResultLinks:
    """A call that may change something writes to the service; any other reads from it."""
    _, chosen, body, *values = operator.arguments
    given = plan.derivations.expressions.get(chosen)
    usual = "POST" if isinstance(call, HttpPost) else "GET"
    method = str(given.value or usual).upper() if isinstance(given, Literal) else "request"
    properties = service_properties(name_of(step, operator.resources[0]))
    request = [Link(node, f"HTTP {method}", "conditional") for node in plan.nodes_in(*operator.arguments)]
    if method in _SAFE_METHODS:
        service = step.source(**properties)
        parts = zip(operator.results, _RESPONSE, strict=False)
        used = {source for field in plan.planned.written.fields for source in plan.derivations.of(field.column).sources}
        return {each: [Link(service.column(part)), *request] for each, part in parts if service and each in used}
    service, names = step.destination(**properties), [name for group in call.names for name in group]
    for name, value in zip((*names, "body"), (*values, body), strict=True):
        for field in plan.fields_in(value):
            step.populate(field, service, name or field.name)
    return dict.fromkeys(list(operator.results)[: len(_RESPONSE)], request)
