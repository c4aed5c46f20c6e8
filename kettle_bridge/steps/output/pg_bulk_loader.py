"""PostgreSQL Bulk Loader."""

from dataclasses import replace
from urllib.parse import quote, urlsplit

from kettle_bridge.connectors.database_writes.bulk_load import BulkLoad, Cell
from kettle_bridge.connectors.database_writes.description import Assignment, TableWrite
from kettle_bridge.documents.database import Connection
from kettle_bridge.plan.conversion import as_compatible_string, as_date, as_integer, as_string
from kettle_bridge.plan.expressions import Expression
from kettle_bridge.plan.functions.conversion import java_string
from kettle_bridge.plan.functions.text import bignumber_text
from kettle_bridge.plan.lazy import stored_text
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common import table_writes as common
from kettle_bridge.steps.common.databases import connection_of
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, STRING, TIMESTAMP

_MASKS = {"DATE": "yyyy-MM-dd", "DATETIME": "yyyy-MM-dd HH:mm:ss.SSS"}


@step_type(
    "PGBulkLoader",
    "PostgreSQL Bulk Loader",
    limits="A connection through a JDBC jar.",
    written_fields=common.mapped_columns,
    traits=Trait.HAS_EFFECTS,
    resources=common.table_resource,
)
def pg_bulk_loader(step: Step) -> Stream:
    options, pairs = step.options, common.mapped_columns(step, step.input.names)
    if step.is_output:
        return common.as_written(step, pairs)
    connection, arguments = _in_own_database(step, connection_of(step)), common.Arguments(step)
    common.check_bulk_load(step, connection, "postgresql")
    delimiter, enclosure = (step.resolve(options.text(tag)) or "" for tag in ("delimiter", "enclosure"))
    if len(delimiter) != 1 or len(enclosure) != 1:
        raise step.error('its delimiter and its enclosure must each be one character. Use ; and ".')
    columns = tuple(Assignment(column, arguments.named(field)) for field, column in pairs)
    cells = []
    for (name, _), mapping in zip(pairs, options.all("mapping"), strict=True):
        field = arguments.rows[name]
        text = arguments.computed(_text(step, arguments.rows, field, mapping.text("date_mask")), name)
        cells.append(Cell(text, enclosure, ((enclosure, enclosure * 2),)) if field.type is STRING else Cell(text))
    schema, table = common.required_table(step)
    truncates = (step.resolve(options.text("load_action")) or "").lower() == "truncate"
    names = ", ".join(connection.quote(column) for _, column in pairs)
    form = "CSV DELIMITER AS '{}' QUOTE AS '{}'".format(*(mark.replace("'", "''") for mark in (delimiter, enclosure)))
    program = BulkLoad(
        origin=step.origin,
        connection=connection,
        target=TableWrite("insert", connection.name, schema, table, columns, truncate=truncates, plain=True),
        holders=arguments.holders,
        cells=tuple(cells),
        delimiter=delimiter,
        null="",
        before_file=f"COPY {connection.table(schema, table)} ({names}) FROM STDIN WITH {form}",
    )
    return arguments.apply(program, common.table_resource(step))[0]


def _in_own_database(step: Step, connection: Connection) -> Connection:
    name = (step.resolve(step.options.text("dbname_override")) or "").strip()
    if not name or connection.protocol != "postgresql":
        return connection
    parts = urlsplit(connection.url.removeprefix("jdbc:"))
    return replace(connection, url=f"jdbc:{parts._replace(path=quote(f'/{name}')).geturl()}")


def _text(step: Step, rows: Stream, field: Field, mask: str | None) -> Expression:
    if field.type is BINARY:
        return common.unless_null(field, f"field '{field.name}' is Binary, which this step cannot load")
    if field.type in (DATE, TIMESTAMP) and mask in _MASKS:
        return as_string(Field(step.new_field(field.name, DATE, mask=_MASKS[mask]), as_date(field)))
    if field.type is not STRING and (stored := stored_text(rows, field)):
        return stored
    if field.type is BOOLEAN:
        return java_string(as_integer(field))
    if field.type is BIGNUMBER:
        return bignumber_text(field.value)
    return as_string(field) if field.type in (STRING, DATE, TIMESTAMP) else as_compatible_string(field)
