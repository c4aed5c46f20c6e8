"""Insert / Update."""

from kettle_bridge.connectors.database_writes.changes import Change
from kettle_bridge.connectors.database_writes.description import TableWrite
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import table_writes as common
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait


@step_type(
    "InsertUpdate",
    "Insert / Update",
    error_code="ISU001",
    limits=common.ERROR_LIMITS,
    written_fields=common.value_columns,
    traits=Trait.HAS_EFFECTS,
    resources=common.keyed_resource,
)
def insert_update(step: Step) -> Stream:
    if step.is_output:
        return common.as_written(step, common.value_columns(step))
    connection, arguments = common.database_of(step), common.Arguments(step)
    keys = common.lookup_keys(step, arguments, matches_nulls=True)
    columns = common.lookup_values(step, arguments, updates=False if step.options.flag("update_bypassed") else None)
    program = Change(
        origin=step.origin,
        connection=connection,
        target=TableWrite("upsert", connection.name, *common.required_table(step, "lookup/"), columns, keys),
        holders=arguments.holders,
        tolerance=common.tolerance(step, connection, "ISU001", common.commit_size(step) > 0),
        looks_up=True,
    )
    return common.reject(step, *arguments.apply(program, common.keyed_resource(step)))
