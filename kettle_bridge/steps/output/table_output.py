"""Table Output."""

from collections.abc import Sequence
from dataclasses import replace

from kettle_bridge.connectors.database_writes.description import Assignment, TableWrite
from kettle_bridge.connectors.database_writes.failures import Tolerance
from kettle_bridge.connectors.database_writes.inserts import Insert
from kettle_bridge.documents.database import Connection
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.plan.conversion import as_date, as_string
from kettle_bridge.plan.expressions import Expression, when
from kettle_bridge.plan.functions.aggregates import last
from kettle_bridge.plan.functions.conversion import format_date
from kettle_bridge.plan.functions.logic import fail, is_not_null, is_null
from kettle_bridge.plan.resources import Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common import table_writes as common
from kettle_bridge.steps.common.databases import connection_of
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import unused_name
from kettle_bridge.values.types import DATE, INTEGER, STRING, TIMESTAMP


def _columns(step: Step, names: Sequence[str]) -> common.Pairs:
    options = step.options
    if options.flag("specify_fields"):
        listed = [(each.text("stream_name") or "", each.text("column_name")) for each in options.all("fields/field")]
        return [(field, column or field) for field, column in listed]
    hides_table_name = options.flag("tablename_in_field") and not options.flag("tablename_in_table")
    hidden = (step.resolve(options.text("tablename_field")) or "").lower() if hides_table_name else None
    return [(name, name) for name in names if name.lower() != hidden]


def _resources(step: Step) -> list[Resource]:
    return common.table_resource(step, suffix="_*" * step.options.flag("partitioning_enabled"))


@step_type(
    "TableOutput",
    "Table Output",
    error_code="TOP001",
    limits="An error hop on SQLite, which PDI takes for a plain hop. Ignoring a failed row on PostgreSQL, "
    "where PDI loses other rows with it.",
    written_fields=_columns,
    traits=Trait.HAS_EFFECTS,
    resources=_resources,
)
def table_output(step: Step) -> Stream:
    if step.is_output:
        return common.as_written(step, _columns(step, step.input.names))
    options, connection, arguments = step.options, connection_of(step), common.Arguments(step)
    columns: list[Assignment] = []
    taken: set[str] = set()
    for field, column in _columns(step, arguments.rows.names):
        free = unused_name(column, taken) if column.lower() in taken else column
        taken.add(free.lower())
        columns.append(Assignment(free, arguments.named(field)))
    if not columns and not arguments.rows.never_has_rows and not step.may_have_more_fields:
        raise step.error("it has no field to write. Give it one.")
    names = _table_names(step, arguments.rows)
    schema, table = common.table_name(step) if names else common.required_table(step)
    key_field = step.resolve(options.text("return_field")) if options.flag("return_keys") else None
    commit = common.commit_size(step, None)
    tolerance = _tolerance(step, connection, commit, one_table=names is None)
    target = TableWrite(
        "insert",
        connection.name,
        schema,
        table,
        tuple(columns),
        truncate=options.flag("truncate") and names is None,
        table_argument=arguments.computed(names, "table") if names else None,
        plain=not (names or key_field or tolerance),
    )
    if not target.plain:
        common.refuse_catalog(step, connection)
    program = Insert(
        origin=step.origin,
        connection=connection,
        target=target,
        holders=arguments.holders,
        tolerance=tolerance,
        returns_keys=bool(key_field),
        one_transaction=common.is_transactional(step),
        commit_size=commit,
    )
    rows, results = arguments.apply(program, _resources(step), [INTEGER] * (bool(key_field) or program.numbers_batches))
    if program.numbers_batches:
        # The JDBC driver reports the last failure in a batch for all that failed in it.
        rows, failed = rows.compute(is_not_null(results[-3]))
        rows, description = rows.window(last(results[-2], failed), [results[0]])
        return common.reject(step, rows, results, description)
    rows = common.reject(step, rows, results)
    return rows.append(step.new_field(key_field, INTEGER), results[0]) if key_field else rows


def _table_names(step: Step, rows: Stream) -> Expression | None:
    """Each row's table, unless there is only one."""
    options = step.options
    if options.flag("tablename_in_field"):
        return as_string(rows[step.resolve(options.text("tablename_field"))])
    if not options.flag("partitioning_enabled"):
        return None
    daily, name = options.flag("partitioning_daily"), step.resolve(options.text("partitioning_field"))
    if not name or not (daily or options.flag("partitioning_monthly")):
        raise step.error("it is partitioned over tables, but not by a field's month or day. Choose both.")
    field, prefix = rows[name], f"{common.required_table(step)[1]}_".replace("'", "''")
    missing = fail(message=f"field '{name}' must have a date in each row, to choose its table", returns=STRING)
    if field.type not in (DATE, TIMESTAMP):
        return when(is_null(field.value), missing, missing)
    mask = f"'{prefix}'yyyyMM{'dd' * daily}"
    format = DateFormat(mask, step.environment.locale, step.environment.timezone, True)
    return when(is_null(field.value), missing, format_date(as_date(field), format=format))


def _tolerance(step: Step, connection: Connection, commit: int, one_table: bool) -> Tolerance | None:
    options, dialect = step.options, connection.dialect
    if step.has_error_hop and dialect.id == "SQLITE":
        raise step.unsupported(
            "on SQLite, PDI takes its error hop for a plain one; remove it", "an error hop on SQLite"
        )
    in_batches = options.flag("use_batch") and commit > 0
    in_batches = in_batches and not options.flag("return_keys") and not common.is_transactional(step)
    found = common.tolerance(step, connection, "TOP001", in_transaction=False)
    if found is None:
        ignores = options.flag("ignore_errors") and not in_batches
        return Tolerance(None, refusal=common.lost_rows_refusal(step, connection, commit >= 0)) if ignores else None
    if dialect.family == "POSTGRESQL" or not in_batches:
        return found
    rewrites = "rewritebatchedstatements" in f"{connection.url} {list(connection.options)}".lower()
    is_exact = one_table and not rewrites and dialect.id in ("MYSQL", "MARIADB", "H2")
    refusal = "" if is_exact else "With batch updates PDI would reject other rows with it here. Switch them off."
    return replace(found, code="TOP0002", in_jdbc_batch=True, refusal=refusal)
