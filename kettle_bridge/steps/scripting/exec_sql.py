"""Execute SQL Script: once, before any step has a row, or for each row with its fields bound or pasted."""

from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.functions.sql_text import pasted
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.databases import (
    appended,
    resource,
    run_program,
    run_start_script,
    script_of,
    sql_of,
    start_script_of,
)
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import STRING


def _resources(step: Step) -> list[Resource]:
    return resource(step, Access.WRITE, "sql", sql_of(step, step.options.text("replace_variables") == "Y"))


@step_type(
    "ExecSQL",
    "Execute SQL Script",
    error_code="ExecSQL001",
    traits=Trait.HAS_EFFECTS,
    resources=_resources,
    before_planning=run_start_script,
)
def execute_sql(step: Step) -> Stream:
    options = step.options
    if not options.flag("execute_each_row"):
        script = start_script_of(step)
        rows, columns = run_program(step.constant_rows([], [()]), Write, script, [], _resources(step))
        return appended(rows, script.results, columns)
    rows, sql = step.input, _resources(step)[0].name
    fields = [rows[each.text("name")] for each in options.all("arguments/argument")]
    shared = {"single": options.flag("single_statement"), "catches": step.has_error_hop}
    if options.text("set_params") == "Y":
        script = script_of(step, sql=sql, arguments=[field.holder for field in fields], **shared)
        arguments = [field.value for field in fields]
    else:
        script, pieces = script_of(step, **shared), tuple(sql.split("?"))
        if len(pieces) - 1 > len(fields) and not rows.never_has_rows:
            raise step.error(f"its SQL has {len(pieces) - 1} marks (?), but it lists {len(fields)} fields. Add more.")
        fields = fields[: len(pieces) - 1]
        quoted = tuple(options.text("quoteString") == "Y" and field.type is STRING for field in fields)
        family = script.connection.dialect.family
        arguments = [pasted(*map(as_string, fields), pieces=pieces, quoted=quoted, family=family)]
    rows, columns = run_program(rows, Write, script, arguments, _resources(step))
    return appended(rows, script.results, columns)
