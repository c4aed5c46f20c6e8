"""Execute Row SQL Script: the SQL that a field holds, or that is in the file which it names."""

from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.databases import appended, resource, run_program, script_of
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


def _resources(step: Step) -> list[Resource]:
    name = step.options.text("sql_field") or ""
    file = [Resource(Access.READ, "file", name, from_field=True)] if step.options.flag("sqlFromfile") else []
    return [*resource(step, Access.WRITE, "sql", name, from_field=True), *file]


@step_type(
    "ExecSQLRow",
    "Execute Row SQL Script",
    error_code="ExecSQLRow001",
    limits="On PostgreSQL with a commit size, refuses the rows after a failed statement.",
    traits=Trait.HAS_EFFECTS | Trait.ONLY_ADDS_FIELDS,
    resources=_resources,
)
def execute_row_sql(step: Step) -> Stream:
    options, rows = step.options, step.input
    script = script_of(
        step,
        single=options.flag("sendOneStatement", default=True),
        from_file=options.flag("sqlFromfile"),
        in_transaction=options.integer("commit", 0) > 0,
        catches=step.has_error_hop,
    )
    rows, columns = run_program(rows, Write, script, [as_string(rows[options.text("sql_field")])], _resources(step))
    return appended(rows, script.results, columns)
