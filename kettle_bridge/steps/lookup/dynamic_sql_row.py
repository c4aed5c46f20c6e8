"""Dynamic SQL Row: each row with the rows of the query that one of its fields holds."""

from kettle_bridge.connectors.databases.queries import DynamicQuery
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.operators import Lookup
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
    return resource(step, Access.READ, "sql", step.options.text("sql_fieldname"), from_field=True)


@step_type(
    "DynamicSQLRow",
    "Dynamic SQL Row",
    error_code="DynamicSQLRow001",
    limits="Refuses a negative row limit, a query that writes, a repeated result of several rows with "
    "'Query only on change', and rows that PDI rejects only because an earlier one failed.",
    traits=Trait.LOOKUP | Trait.OPENS_FOR_FIELDS,
    resources=_resources,
)
def dynamic_sql_row(step: Step) -> Stream:
    options, rows, connection = step.options, step.input, server_connection(step)
    if options.integer("rowlimit", 0) < 0:
        raise step.unsupported("a negative row limit is not supported")
    sql = as_string(rows[options.text("sql_fieldname")])
    query = DynamicQuery(
        origin=step.origin,
        connection=connection,
        results=query_fields(step, connection, sql_of(step, options.flag("replace_vars"))),
        catches=step.has_error_hop,
        variables=step.settings.variables if options.flag("replace_vars") else None,
        limit=options.integer("rowlimit", 0),
        keeps_unmatched=options.flag("outer_join"),
        only_on_change=options.flag("query_only_on_change"),
    )
    rows, columns = run_program(rows, Lookup, query, [sql], _resources(step), keeps_rows=False)
    return appended(rows, query.results, columns)
