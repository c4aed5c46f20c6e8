"""What the steps that write to a table share: their arguments, keys, error hop and operator."""

from collections.abc import Sequence
from dataclasses import replace

from kettle_bridge.connectors.database_writes.description import Assignment, Key
from kettle_bridge.connectors.database_writes.failures import Tolerance
from kettle_bridge.connectors.database_writes.program import TableProgram
from kettle_bridge.connectors.database_writes.technical_keys import KeySource
from kettle_bridge.documents.database import Connection
from kettle_bridge.documents.element import to_int
from kettle_bridge.plan.expressions import Column, Expression, Literal, when
from kettle_bridge.plan.functions.logic import fail, is_not_null
from kettle_bridge.plan.operators import Lookup, Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.databases import connection_of
from kettle_bridge.steps.context import Step
from kettle_bridge.values.fields import FieldHolder, unused_name
from kettle_bridge.values.types import INTEGER, STRING, DataType, KettleType

Pairs = list[tuple[str, str]]  # fields, each with the column that it is written to

ERROR_LIMITS = (
    "On PostgreSQL, going on after a database error is refused unless the commit size is 0, since PDI then loses rows."
)


class Arguments:
    """The values that a program gets, each once."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.rows = replace(step.input, problems=None)
        self.fields: list[Field] = []
        self._positions: dict[Field, int] = {}

    @property
    def holders(self) -> tuple[FieldHolder, ...]:
        return tuple(field.holder for field in self.fields)

    def add(self, field: Field) -> int:
        if field not in self._positions:
            self._positions[field] = len(self.fields)
            self.fields.append(field)
        return self._positions[field]

    def named(self, name: str | None) -> int:
        return self.add(self.rows[name])

    def computed(self, value: Expression, name: str) -> int:
        assert isinstance(value.type, KettleType)
        return self.add(Field(self.step.new_field(name, value.type), value))

    def apply(
        self, program: TableProgram, resources: Sequence[Resource], results: Sequence[DataType] = ()
    ) -> tuple[Stream, list[Column]]:
        """The rows after the program, and its results. With an error hop, `reject` takes the last three."""
        kinds = [*results, *[STRING] * (3 * self.step.has_error_hop)]
        values, operator = [field.value for field in self.fields], Lookup if program.row_by_row else Write
        return self.rows.external(operator, program, values, kinds, resources=tuple(resources))


def reject(step: Step, rows: Stream, results: Sequence[Column], description: Column | None = None) -> Stream:
    """Send the rows that the program rejected down the error hop, and give the others."""
    if not step.has_error_hop:
        return rows
    code, own_description, fields = results[-3:]
    bad, good = rows.split(is_not_null(code))
    facts = {"description": description or own_description, "fields": fields, "codes": code}
    step.reject(bad.select(step.input.fields), count=Literal(1, INTEGER), **facts)
    return good


def tolerance(step: Step, connection: Connection, code: str, in_transaction: bool) -> Tolerance | None:
    """For a step that sets no savepoint before each row."""
    if not step.has_error_hop:
        return None
    handling = step.definition.error_handling
    describes = bool(handling and step.resolve(handling.text("descriptions_valuename")))
    return Tolerance(code, describes, refusal=lost_rows_refusal(step, connection, in_transaction))


def lost_rows_refusal(step: Step, connection: Connection, in_transaction: bool) -> str:
    if connection.dialect.family != "POSTGRESQL" or not in_transaction:
        return ""
    advice = "Give it an error hop" if not step.has_error_hop else "Set its commit size to 0"
    return f"PDI would fail on every later row too, and quietly lose the rows since its last commit. {advice}."


def commit_size(step: Step, default: str | None = "0") -> int:
    """It decides how PDI handles errors and batches. Here the run commits once."""
    text = step.resolve(step.options.text("commit") or default)
    size = to_int(text, -(2**31))
    if size == -(2**31):
        raise step.error(f"its commit size is '{text or ''}'. Give a whole number.")
    return size


def is_transactional(step: Step) -> bool:
    return step.document.root.flag("info/unique_connections")


def table_name(step: Step, below: str = "") -> tuple[str | None, str | None]:
    return step.resolve(step.options.text(f"{below}schema")), step.resolve(step.options.text(f"{below}table"))


def required_table(step: Step, below: str = "") -> tuple[str | None, str]:
    schema, table = table_name(step, below)
    if not table:
        raise step.error("it names no table. Give it one.")
    return schema, table


def table_resource(step: Step, below: str = "", access: Access = Access.WRITE, suffix: str = "") -> list[Resource]:
    connection = step.options.text("connection")
    if step.options.flag("tablename_in_field"):
        return [Resource(access, "table", step.options.text("tablename_field") or "", connection, from_field=True)]
    return [Resource(access, "table", ".".join(filter(None, table_name(step, below))) + suffix, connection)]


def keyed_resource(step: Step) -> list[Resource]:
    return table_resource(step, "lookup/")


def refuse_catalog(step: Step, connection: Connection) -> None:
    if connection.protocol == "spark":
        raise step.unsupported(
            f"connection '{connection.name}' is a Spark catalog, whose tables can only be appended to or overwritten",
            f"{step.definition.type} on a Spark catalog",
        )


def database_of(step: Step) -> Connection:
    """The connection of a step that needs a real database."""
    connection = connection_of(step)
    refuse_catalog(step, connection)
    return connection


def check_bulk_load(step: Step, connection: Connection, protocol: str) -> None:
    if connection.protocol not in (protocol, "spark"):
        message = f"connection '{connection.name}' does not go through the Python driver for {protocol}"
        raise step.unsupported(f"{message}; use Table Output", "a bulk loader on another kind of connection")
    if not step.options.all("mapping"):
        raise step.error("it has no field to load. Give it one.")


def unless_null(field: Field, message: str) -> Expression:
    """Text that is null, in a run that fails on any value of the field."""
    return when(is_not_null(field.value), fail(message=message, returns=STRING), Literal(None, STRING))


def natural_keys(step: Step, arguments: Arguments, condition: str) -> tuple[Key, ...]:
    elements = step.options.all("fields/key")
    if not elements:
        raise step.error("it has no key to find rows by. Give it one.")
    return tuple(Key(key.text("lookup") or "", condition, (arguments.named(key.text("name")),)) for key in elements)


def lookup_keys(step: Step, arguments: Arguments, matches_nulls: bool = False) -> tuple[Key, ...]:
    keys = []
    for element in step.options.all("lookup/key"):
        condition = (element.text("condition") or "=").upper()
        if condition == "= ~NULL" and not matches_nulls:
            raise step.error("PDI knows the comparator = ~NULL only in Update and Insert/Update. Use = or IS NULL.")
        count = 0 if condition in ("IS NULL", "IS NOT NULL") else 2 if condition == "BETWEEN" else 1
        names = [element.text("name"), element.text("name2")]
        for name in filter(arguments.rows.has, filter(None, names[count:])):
            raise step.error(
                f"the comparator {condition} has no use for field '{name}', on which PDI fails. Remove it."
            )
        keys.append(Key(element.text("field") or "", condition, tuple(map(arguments.named, names[:count]))))
    if not keys:
        raise step.error("it has no key to find rows by. Give it one.")
    return tuple(keys)


def lookup_values(step: Step, arguments: Arguments, updates: bool | None = None) -> tuple[Assignment, ...]:
    """`updates` says whether all columns are updated or none; else each says so itself."""
    pairs, elements = value_columns(step), step.options.all("lookup/value")
    columns = [column.lower() for _, column in pairs]
    if not columns:
        raise step.error("it has no field to write. Give it one.")
    if step.definition.type != "Update" and len(set(columns)) < len(columns):
        raise step.error(f"it writes column '{max(columns, key=columns.count)}' twice. Remove one.")
    return tuple(
        Assignment(column, arguments.named(name), element.flag("update", True) if updates is None else updates)
        for (name, column), element in zip(pairs, elements, strict=True)
    )


def value_columns(step: Step, names: Sequence[str] = ()) -> Pairs:
    elements = step.options.all("lookup/value")
    return [(each.text("rename") or each.text("name") or "", each.text("name") or "") for each in elements]


def key_columns(step: Step, names: Sequence[str] = ()) -> Pairs:
    keys = step.options.all("lookup/key")
    return [(name, key.text("field") or name) for key in keys for name in (key.text("name"), key.text("name2")) if name]


def mapped_columns(step: Step, names: Sequence[str]) -> Pairs:
    """A bulk loader's; all fields if it lists none."""
    listed = [(each.text("field_name"), each.text("stream_name")) for each in step.options.all("mapping")]
    pairs = [(field or column or "", column or field or "") for field, column in listed]
    return pairs or [(name, name) for name in names]


def as_written(step: Step, pairs: Pairs) -> Stream:
    """For a step that is named as the output: it writes nothing, and gives the rows that it would have written."""
    rows, fields = step.input, []  # type: ignore[var-annotated]
    for source, name in pairs:
        free = unused_name(name, (field.name for field in fields))
        fields.append(rows.fields[rows.position(source)].changed(name=free))
    return rows.select(fields)


def key_source(step: Step, connection: Connection, method: str | None) -> KeySource:
    """A method that the database lacks gives way to the table's maximum."""
    column, dialect = step.options.text("fields/return/name"), connection.dialect
    if not column:
        raise step.error("it names no technical key. Name that column.")
    if method == "autoinc" and dialect.auto_increment:
        if dialect.family == "INFORMIX":
            raise step.unsupported("auto-increment keys on Informix are not supported")
        return KeySource(method, column)
    if method == "sequence" and dialect.next_value:
        return KeySource(method, column, connection.table(table_name(step)[0], step.options.text("sequence")))
    return KeySource("tablemax", column)
