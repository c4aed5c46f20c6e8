"""Combination Lookup/Update."""

from kettle_bridge.connectors.database_writes.combination import Combination
from kettle_bridge.connectors.database_writes.description import Assignment, TableWrite
from kettle_bridge.connectors.database_writes.statements import NULL_SAFE
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import table_writes as common
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import INTEGER


def _resources(step: Step) -> list[Resource]:
    return [*common.table_resource(step, access=Access.READ), *common.table_resource(step)]


@step_type(
    "CombinationLookup",
    "Combination Lookup/Update",
    error_code="CBL001",
    limits=f"{common.ERROR_LIMITS} The error hop's description, which is a Java stack trace.",
    traits=Trait.HAS_EFFECTS,
    resources=_resources,
)
def combination_lookup(step: Step) -> Stream:
    options, connection, arguments = step.options, common.database_of(step), common.Arguments(step)
    keys = common.natural_keys(step, arguments, NULL_SAFE)
    source = common.key_source(step, connection, options.text("fields/return/creation_method"))
    columns = tuple(Assignment(key.column, key.arguments[0]) for key in keys)
    tolerance = common.tolerance(step, connection, "CBL001", options.integer("commit", 0) > 0)
    if tolerance and tolerance.describes:
        raise step.unsupported("the error hop's description field holds a Java stack trace; remove that field")
    if options.flag("crc") and not options.text("crcfield"):
        raise step.error("it uses a hash code, but names no column for it. Name one.")
    program = Combination(
        origin=step.origin,
        connection=connection,
        target=TableWrite(
            "combination", connection.name, *common.required_table(step), columns, keys, returned=((0, source.column),)
        ),
        holders=arguments.holders,
        tolerance=tolerance,
        keys=source,
        hash_column=options.text("crcfield") if options.flag("crc") else None,
        date_column=options.text("last_update_field"),
        cache_size=options.integer("cache_size", 0),
        preloads=options.flag("preloadCache"),
    )
    rows, results = arguments.apply(program, _resources(step), [INTEGER])
    rows = common.reject(step, rows, results)
    rows = rows.append(step.new_field(source.column, INTEGER, length=10, precision=0), results[0])
    replaced = {holder.name for holder in arguments.holders} if options.flag("replace") else ()
    return rows.select(field for field in rows.fields if field.name not in replaced)
