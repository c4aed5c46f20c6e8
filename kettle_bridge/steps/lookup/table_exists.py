"""Table Exists and Column Exists: whether the table or column that a field names can be selected."""

from kettle_bridge.connectors.databases.statements import Existence
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, Literal
from kettle_bridge.plan.operators import Lookup
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.databases import appended, qualified_name, resource, run_program, server_connection
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, STRING

_BY_METADATA = "KETTLE_COMPATIBILITY_USE_JDBC_METADATA"


def _names_table_by_field(step: Step) -> bool:
    return step.definition.type == "TableExists" or step.options.flag("istablenameInfield")


def _resources(step: Step) -> list[Resource]:
    if _names_table_by_field(step):
        return resource(step, Access.READ, "table", step.options.text("tablenamefield"), from_field=True)
    return resource(step, Access.READ, "table", qualified_name(step, "schemaname", "tablename"))


@step_type(
    "TableExists",
    "Table Exists",
    error_code="TableExistsO01",
    limits=f"Refuses {_BY_METADATA}=true.",
    traits=Trait.LOOKUP,
    resources=_resources,
)
def table_exists(step: Step) -> Stream:
    if step.settings.variables.get(_BY_METADATA) == "true":
        raise step.unsupported(f"{_BY_METADATA}=true is not supported")
    return _tested(step)


@step_type("ColumnExists", "Column Exists", error_code="ColumnExists001", traits=Trait.LOOKUP, resources=_resources)
def column_exists(step: Step) -> Stream:
    return _tested(step, as_string(step.input[step.options.text("columnnamefield")]))


def _tested(step: Step, *column: Expression) -> Stream:
    options, rows = step.options, step.input
    if _names_table_by_field(step):
        table = as_string(rows[options.text("tablenamefield")])
    elif options.text("tablename"):
        table = Literal(step.resolve(options.text("tablename")), STRING)
    else:
        raise step.error("it names no table. Name one.")
    test = Existence(
        origin=step.origin,
        connection=server_connection(step),
        results=[step.new_field(step.resolve(options.text("resultfieldname")), BOOLEAN)],
        schema=step.resolve(options.text("schemaname")),
    )
    rows, columns = run_program(rows, Lookup, test, [table, *column], _resources(step))
    return appended(rows, test.results, columns)
