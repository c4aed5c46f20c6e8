"""Database Join: each row with the rows of a query that takes its fields as parameters."""

from kettle_bridge.connectors.databases.queries import RowQuery
from kettle_bridge.plan.operators import Lookup, Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.databases import (
    appended,
    query_fields,
    resource,
    run_program,
    server_connection,
    sql_of,
)
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


def _resources(step: Step) -> list[Resource]:
    return resource(step, Access.READ, "sql", sql_of(step, step.options.flag("replace_vars")))


@step_type(
    "DBJoin",
    "Database Join",
    error_code="DBJOIN001",
    limits="Refuses a negative row limit. A query that cannot be prepared fails the step, even with an error hop.",
    traits=Trait.LOOKUP | Trait.OPENS_FOR_FIELDS,
    resources=_resources,
)
def database_join(step: Step) -> Stream:
    options, rows, connection = step.options, step.input, server_connection(step)
    if options.integer("rowlimit", 0) < 0:
        raise step.unsupported("a negative row limit is not supported")
    parameters = [rows[each.text("name")] for each in options.all("parameter/field")]
    sql, holders = sql_of(step, options.flag("replace_vars")), [field.holder for field in parameters]
    query = RowQuery(
        origin=step.origin,
        connection=connection,
        arguments=holders,
        results=query_fields(step, connection, sql, holders),
        catches=step.has_error_hop,
        sql=sql,
        limit=options.integer("rowlimit", 0),
        keeps_unmatched=options.flag("outer_join"),
        counts_queries=True,
    )
    kind, values = Lookup if query.row_by_row else Write, [field.value for field in parameters]
    keeps_rows = query.keeps_unmatched and query.limit == 1
    rows, columns = run_program(rows, kind, query, values, _resources(step), keeps_rows=keeps_rows)
    return appended(rows, query.results, columns)
