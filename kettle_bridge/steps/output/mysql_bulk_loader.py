"""MySQL Bulk Loader."""

from pathlib import Path

from kettle_bridge.connectors.database_writes.bulk_load import BulkLoad, Cell
from kettle_bridge.connectors.database_writes.description import Assignment, TableWrite
from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions.logic import is_null
from kettle_bridge.plan.lazy import has_stored_format, stored_text, with_blank_as
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common import table_writes as common
from kettle_bridge.steps.common.databases import connection_of
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BIGNUMBER, BINARY, DATE, INTEGER, NUMBER, STRING, TIMESTAMP

_MASKS = {"DATE": "yyyy-MM-dd", "TIMESTAMP": "yyyy-MM-dd HH:mm:ss"}


@step_type(
    "MySQLBulkLoader",
    "MySQL Bulk Loader",
    limits="A connection through a JDBC jar.",
    written_fields=common.mapped_columns,
    traits=Trait.HAS_EFFECTS,
    resources=common.table_resource,
)
def mysql_bulk_loader(step: Step) -> Stream:
    options, pairs = step.options, common.mapped_columns(step, step.input.names)
    if step.is_output:
        return common.as_written(step, pairs)
    connection, arguments = connection_of(step), common.Arguments(step)
    common.check_bulk_load(step, connection, "mysql")
    delimiter, enclosure, escape = (options.text(tag) or "" for tag in ("delimiter", "enclosure", "escape_char"))
    if not delimiter or not escape:
        raise step.error("it needs a delimiter and an escape character. Use a tab and \\.")
    columns = tuple(Assignment(column, arguments.named(field)) for field, column in pairs)
    forms = [(mapping.text("field_format_ok") or "").upper() for mapping in options.all("mapping")]
    cells = [_cell(step, arguments, arguments.rows[name], form) for (name, _), form in zip(pairs, forms, strict=True)]
    schema, table = common.required_table(step)
    duplicates = "REPLACE" if options.flag("replace") else "IGNORE" if options.flag("ignore") else ""
    encoding, backslash = options.text("encoding"), "\\"
    clauses = [
        f"{duplicates} INTO TABLE {connection.table(schema, table)}",
        f"CHARACTER SET {encoding}" if encoding else "",
        f"FIELDS TERMINATED BY '{delimiter}'",
        f"OPTIONALLY ENCLOSED BY '{enclosure}'" if enclosure else "",
        f"ESCAPED BY '{escape * 2 if escape == backslash else escape}'",
        f"({', '.join(connection.quote(column) for _, column in pairs)})",
    ]
    is_local, pipe = options.flag("local"), step.resolve(options.text("fifo_file_name")) or ""
    program = BulkLoad(
        origin=step.origin,
        connection=connection,
        target=TableWrite("insert", connection.name, schema, table, columns, plain=not duplicates),
        holders=arguments.holders,
        cells=tuple(cells),
        delimiter=step.resolve(delimiter),
        null="NULL",
        before_file=f"LOAD DATA {'LOCAL ' * is_local}INFILE",
        after_file=" ".join(clauses),
        rows_per_load=to_int(step.resolve(options.text("bulk_size")), 0, bits=64),
        server_folder=None if is_local else str(Path(pipe).parent),
    )
    if duplicates:
        common.refuse_catalog(step, connection)
    return arguments.apply(program, common.table_resource(step))[0]


def _cell(step: Step, arguments: common.Arguments, field: Field, form: str) -> Cell:
    def add(text: Expression) -> int:
        """Blank lazy text is written as nothing, and not as NULL."""
        return arguments.computed(with_blank_as("", arguments.rows, field, text), field.name)

    enclosure, escape = step.options.text("enclosure") or "", step.options.text("escape_char") or ""
    if field.type is STRING:
        escapes = form == "STRING_ESC"
        replacements = ((escape, escape * 2), (enclosure, escape + enclosure))[: escapes * (1 + bool(enclosure))]
        stored = None if escapes else stored_text(arguments.rows, field)
        return Cell(add(stored or as_string(field)), step.resolve(enclosure), replacements)
    if field.type in (TIMESTAMP, BINARY):  # PDI writes nothing for these
        return Cell(add(when(is_null(field.value), Literal(None, STRING), Literal("", STRING))))
    if field.type is DATE and form in _MASKS:
        return Cell(add(as_string(Field(step.new_field(field.name, DATE, mask=_MASKS[form]), field.value))))
    if form == "NUMBER" and field.type in (INTEGER, BIGNUMBER):
        return Cell(add(common.unless_null(field, f"field '{field.name}' is no Number, so it cannot have that format")))
    written = field
    if form == "NUMBER" and field.type is NUMBER:
        holder = step.new_field(field.name, NUMBER, mask="#.#", decimal_symbol=".", grouping_symbol=",")
        written = Field(holder, field.value)
    elif stored := stored_text(arguments.rows, field):
        is_bare = field.type in (NUMBER, BIGNUMBER) or has_stored_format(field.holder)
        return Cell(add(stored if is_bare else as_string(field)))
    if field.type is NUMBER:  # PDI drops the mask when it writes a value in the first row
        return Cell(add(as_string(written.changed(mask=None))), if_first_is_null=add(as_string(written)))
    return Cell(add(as_string(field)))
