"""Table Input: the rows of a query, whose parameters may come from another step."""

from collections.abc import Sequence

from kettle_bridge.connectors.databases.queries import CollectedQuery, QueryReader, RowQuery, may_write
from kettle_bridge.connectors.databases.splits import SplitColumn, split_column
from kettle_bridge.documents.connections import replacement_for
from kettle_bridge.documents.database import Connection
from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.functions.logic import greater_integer, negate
from kettle_bridge.plan.functions.windows import row_number
from kettle_bridge.plan.lazy import put_lazy
from kettle_bridge.plan.operators import Lookup, Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.databases import (
    appended,
    catalog_of,
    connection_of,
    marks_in,
    query_fields,
    resource,
    run_program,
    server_connection,
    sql_of,
)
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, RowMeta
from kettle_bridge.values.types import INTEGER, STRING

_SPLIT_BY = "KETTLE_BRIDGE_SPLIT_BY"


def _sql(step: Step) -> str:
    return sql_of(step, step.options.text("variables_active") == "Y")


def _resources(step: Step) -> list[Resource]:
    return resource(step, Access.READ, "sql", _sql(step))


def _saved_fields(step: Step) -> RowMeta:
    """A query declares fields only where Spoon was told to keep them in the file."""
    saved = step.options.all("row-meta/value-meta") if step.options.text("cached_row_meta_active") == "Y" else []
    return RowMeta(
        step.new_field(
            element.text("name"),
            step.type_named(element.text("type")) or STRING,
            length=element.integer("length", -1),
            precision=element.integer("precision", -1),
            mask=element.text("conversion_Mask"),
            decimal_symbol=element.text("decimal_symbol"),
            grouping_symbol=element.text("grouping_symbol"),
            currency_symbol=element.text("currency_symbol"),
            trim=trim if (trim := (element.text("trim_type") or "").lower()) in ("left", "right", "both") else "none",
            case_insensitive=element.flag("case_insensitive"),
            output_padding=element.flag("output_padding"),
            date_lenient=element.flag("date_format_lenient"),
            date_locale=element.text("date_format_locale"),
            date_timezone=element.text("date_format_timezone"),
            lenient_number=element.flag("lenient_string_to_number"),
        )
        for element in saved
    )


@step_type(
    "TableInput",
    "Table Input",
    limits="Refuses a column of type inet, and one whose type changes with its values, as can happen in SQLite.",
    declared_fields=_saved_fields,
    traits=Trait.FETCHES_ROWS | Trait.OPENS_FOR_FIELDS,
    resources=_resources,
)
def table_input(step: Step) -> Stream:
    options = step.options
    limit, for_each_row = (
        max(0, to_int(step.resolve(options.text("limit")), 0)),
        options.text("execute_each_row") == "Y",
    )
    if step.document.find(options.text("lookup")):
        rows = _with_parameters(step, step.input_from(options.text("lookup")), limit, for_each_row)
    else:
        rows = _without_parameters(step, connection_of(step), limit, for_each_row)
    if options.text("lazy_conversion_active") == "Y":
        for at, field in enumerate(rows.fields):
            if field.type is STRING:
                holder = field.holder.changed(storage=step.new_field(field.name, STRING), stored_mask="")
                rows = put_lazy(rows, at, holder, field.value)
    return rows


def _fields(step: Step, connection: Connection, parameters: Sequence[FieldHolder] = ()) -> RowMeta:
    fields = query_fields(step, connection, _sql(step), parameters, connection.dialect.family == "MYSQL")
    return _saved_fields(step) if step.offline else fields


def _without_parameters(step: Step, connection: Connection, limit: int, for_each_row: bool) -> Stream:
    sql, catalog = _sql(step), catalog_of(step, connection)
    if catalog is not None and not step.offline:
        table = catalog.query(sql, connection.dialect.family)
        rows = Stream.scan(
            step.origin, table.reader(step.environment), table.fields(step.environment), _resources(step)
        )
        if limit or for_each_row:
            rows, number = rows.window(row_number())
            return rows.where(negate(greater_integer(number, Literal(0 if for_each_row else limit, INTEGER))))
        return rows
    fields = _fields(step, connection)
    if for_each_row:  # no row comes, so the query never runs
        return step.constant_rows(list(fields), [])
    if may_write(sql, connection):
        return _for_each_row(step, step.constant_rows([], [()]), connection, fields, limit)
    reader = QueryReader(step.origin, connection, sql, fields, limit, _split_column(step, connection, fields, limit))
    return Stream.scan(step.origin, reader, fields, _resources(step))


def _split_by(step: Step) -> str | None:
    """The variable lists `STEP=COLUMN`, with `;` between."""
    entries = [
        entry.rpartition("=") for entry in step.settings.variables.get(_SPLIT_BY, "").split(";") if entry.strip()
    ]
    if not all(name for name, _, _ in entries):
        raise step.error(f"the variable {_SPLIT_BY} must name the step too. Write it as '{step.name}=COLUMN'.")
    return replacement_for({name.strip(): column.strip() for name, _, column in entries}, step.name)


def _split_column(step: Step, connection: Connection, fields: RowMeta, limit: int) -> SplitColumn | None:
    name = _split_by(step)
    if name and limit:
        raise step.error("it has a limit, so it cannot be split. Remove the limit, or read it whole.")
    return split_column(name, _sql(step), fields, connection) if name and not step.offline else None


def _with_parameters(step: Step, source: Stream, limit: int, for_each_row: bool) -> Stream:
    connection = server_connection(step)
    if _split_by(step):
        raise step.error("it takes parameters, so it cannot be split. Use variables instead, or read it whole.")
    fields = _fields(step, connection, [source[name].holder for name in source.names])
    if for_each_row:
        return (
            _for_each_row(step, source, connection, fields, limit)
            if source.fields
            else step.constant_rows(list(fields), [])
        )
    sql = _sql(step)
    query = CollectedQuery(
        origin=step.origin,
        connection=connection,
        arguments=source.meta,
        results=fields,
        sql=sql,
        marks=marks_in(sql, connection),
        limit=limit,
    )
    kind, values = Write if may_write(sql, connection) else Lookup, [field.value for field in source.fields]
    rows, columns = run_program(source, kind, query, values, _resources(step), keeps_rows=False, rows_at_end=True)
    return appended(rows.select(()), fields, columns)


def _for_each_row(step: Step, source: Stream, connection: Connection, fields: RowMeta, limit: int) -> Stream:
    query = RowQuery(
        origin=step.origin, connection=connection, arguments=source.meta, results=fields, sql=_sql(step), limit=limit
    )
    kind, values = Lookup if query.row_by_row else Write, [field.value for field in source.fields]
    rows, columns = run_program(source, kind, query, values, _resources(step), keeps_rows=False)
    return appended(rows.select(()), fields, columns)
