"""Synchronize After Merge."""

from kettle_bridge.connectors.database_writes.description import TableWrite
from kettle_bridge.connectors.database_writes.synchronize import Synchronize
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.grouping import sort
from kettle_bridge.plan.operators import SortKey
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import table_writes as common
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import DATE, INTEGER, NUMBER

# There an error hop does not switch batch updates off.
_BATCHES_DESPITE_ERROR_HOP = ("POSTGRESQL", "ORACLE", "EXASOL4")


@step_type(
    "SynchronizeAfterMerge",
    "Synchronize After Merge",
    error_code="SUYNC001",
    limits="Going on after a database error on PostgreSQL, where PDI then loses rows. "
    "An error hop with batch updates on PostgreSQL and Oracle.",
    written_fields=common.value_columns,
    traits=Trait.HAS_EFFECTS,
    resources=common.keyed_resource,
)
def synchronize_after_merge(step: Step) -> Stream:
    if step.is_output:
        return common.as_written(step, common.value_columns(step))
    options, connection, arguments = step.options, common.database_of(step), common.Arguments(step)
    keys, columns = common.lookup_keys(step, arguments), common.lookup_values(step, arguments)
    rows, commit, looks_up = arguments.rows, common.commit_size(step, None), options.flag("perform_lookup")
    for holder in (arguments.holders[each.argument] for each in columns if each.updated and looks_up):
        if holder.storage and holder.type in (NUMBER, DATE):
            message = f"field '{holder.name}' was read with lazy conversion, so PDI compares it through its mask"
            raise step.unsupported(f"{message}; switch lazy conversion off", "lazy conversion")
    in_batches = options.flag("use_batch") and commit > 0
    if in_batches and step.has_error_hop and connection.dialect.family in _BATCHES_DESPITE_ERROR_HOP:
        raise step.unsupported("an error hop is not supported with batch updates; switch them off")
    if options.flag("tablename_in_field"):
        table = arguments.computed(as_string(rows[options.text("tablename_field")]), "table")
        place = common.table_name(step, "lookup/")
    else:
        table, place = None, common.required_table(step, "lookup/")
    operation = rows[options.text("operation_order_field")]
    operation_argument = arguments.computed(as_string(operation), operation.name)
    insert, update, delete = (step.resolve(options.text(f"order_{each}")) for each in ("insert", "update", "delete"))
    program = Synchronize(
        origin=step.origin,
        connection=connection,
        target=TableWrite("synchronize", connection.name, *place, columns, keys, table_argument=table),
        holders=arguments.holders,
        tolerance=common.tolerance(step, connection, "SUYNC001", commit > 0),
        looks_up=looks_up,
        jdbc_batch=commit if in_batches and not step.has_error_hop else 0,
        sends_at_once=common.is_transactional(step),
        operation_argument=operation_argument,
        orders=(insert, update, delete),
    )
    rows, results = arguments.apply(program, common.keyed_resource(step), [INTEGER] * bool(program.jdbc_batch))
    if program.jdbc_batch:
        return sort(rows, [SortKey(results[0])]) if step.document.next(step.name) else rows
    common.reject(step, rows, results)
    return rows  # the rejected ones too, as in PDI
