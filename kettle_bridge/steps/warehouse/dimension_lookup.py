"""Dimension Lookup/Update."""

from collections.abc import Sequence
from typing import Any

from kettle_bridge.connectors.database_writes.description import Assignment, Key, TableWrite
from kettle_bridge.connectors.database_writes.dimension import Dimension
from kettle_bridge.connectors.database_writes.dimension_batch import Attribute, DimensionLayout
from kettle_bridge.connectors.database_writes.preloaded_dimension import PreloadedDimension
from kettle_bridge.documents.connections import find_connection
from kettle_bridge.documents.database import Connection
from kettle_bridge.jdk.calendar import day_number_of
from kettle_bridge.jdk.zones import DAY, zone_named
from kettle_bridge.plan.conversion import as_date, as_integer, convert
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions.logic import coalesce, fail, is_null
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common import table_writes as common
from kettle_bridge.steps.common.databases import planning_database
from kettle_bridge.steps.common.replaced_tables import Comparison, first_matches, replacement_rows
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import DATE, INTEGER, STRING, TIMESTAMP

_YEAR_ONE = -62_135_596_800_000
# Older files have Spoon's English label in place of the code.
_KINDS = {
    **{kind.lower(): kind for kind in ("Update", "Punch through", "DateInsertedOrUpdated", "DateInserted")},
    **{kind.lower(): kind for kind in ("DateUpdated", "LastVersion")},
    "y": "Punch through",
    "date of last insert or update (without stream field as source)": "DateInsertedOrUpdated",
    "date of last insert (without stream field as source)": "DateInserted",
    "date of last update (without stream field as source)": "DateUpdated",
    "last version (without stream field as source)": "LastVersion",
}
_START_CHOICES = {
    **{choice: choice for choice in ("sysdate", "trans_start", "null", "column_value")},
    "system date": "sysdate",
    "start date of transformation": "trans_start",
    "empty (null) value": "null",
    "a column value": "column_value",
}


def _resources(step: Step) -> list[Resource]:
    accesses = (Access.READ, Access.WRITE) if step.options.flag("update") else (Access.READ,)
    return [resource for access in accesses for resource in common.table_resource(step, access=access)]


@step_type(
    "DimensionLookup",
    "Dimension Lookup/Update",
    limits="A preloaded cache where versions overlap, or where several keys go with returned fields.",
    traits=Trait.HAS_EFFECTS | Trait.OPENS_FOR_FIELDS,
    resources=_resources,
)
def dimension_lookup(step: Step) -> Stream:
    options, arguments = step.options, common.Arguments(step)
    updates, (schema, table) = options.flag("update"), common.required_table(step)
    if not updates and (replacement := replacement_rows(step, schema, table, _resources(step), _expected(step))):
        return _in_replacement(step, replacement)
    connection = common.database_of(step)
    keys = common.natural_keys(step, arguments, "=")
    layout = _layout(step, connection, arguments)
    returned = [] if updates else _returned_fields(step, connection, connection.table(schema, table))
    preloads = options.flag("preload_cache") and not updates
    if preloads and returned and len(keys) > 1:
        raise step.unsupported(
            "with several keys, PDI's preloaded cache returns the keys in place of the fields; switch it off",
            "a preloaded dimension with several keys",
        )
    columns = [Assignment(key.column, key.arguments[0]) for key in keys]
    columns += [Assignment(column, at, True) for column, _, at in layout.attributes if at is not None]
    if (start := layout.date_argument if layout.start_argument is None else layout.start_argument) is not None:
        columns.append(Assignment(layout.start, start))
    date = () if layout.date_argument is None else (layout.date_argument,)
    target = TableWrite(
        "dimension" if updates else "lookup",
        connection.name,
        schema,
        table,
        tuple(columns) if updates else (),
        (*keys, Key(layout.start, "<=", date), Key(layout.end, ">", date)),
        returned=tuple(enumerate([layout.key, *(each.column for each in layout.attributes if not updates)])),
    )
    program = (PreloadedDimension if preloads else Dimension)(
        origin=step.origin,
        connection=connection,
        target=target,
        holders=arguments.holders,
        layout=layout,
        cache_size=options.integer("cache_size", -1),
        returned=tuple(returned),
    )
    rows, results = arguments.apply(program, _resources(step), [INTEGER, *(holder.type for holder in returned)])
    return _with_results(step, rows, returned, results)


def _with_results(step: Step, rows: Stream, returned: Sequence[FieldHolder], results: Sequence[Expression]) -> Stream:
    name = step.options.text("fields/return/rename") or step.options.text("fields/return/name")
    key = step.new_field(name, INTEGER, length=9, precision=0)
    rows = rows.select(field.changed(trim="none", storage=None) for field in rows.fields)
    for holder, result in zip((key, *returned), results, strict=True):
        rows = rows.append(holder, result)
    return rows


def _expected(step: Step) -> dict[str, Any]:
    """The columns that a lookup uses, each with its likely type."""
    options, rows = step.options, step.input
    columns: dict[str | None, Any] = {options.text("fields/return/name"): INTEGER}
    columns |= {options.text(f"fields/date/{tag}"): DATE for tag in ("from", "to")}
    columns |= {each.text("lookup"): step.type_named(each.text("update")) for each in options.all("fields/field")}
    columns |= {key.text("lookup"): rows[key.text("name")].type for key in options.all("fields/key")}
    return {name or "": kind for name, kind in columns.items()}


def _in_replacement(step: Step, table: Stream) -> Stream:
    """A join with the rows of `tables=` or of a Spark catalog."""
    options, rows = step.options, step.input
    date = Field(step.new_field("date", DATE), Literal(step.started, DATE))
    if rows.has(name := options.text("fields/date/name")):
        missing = fail(message=f"a row has no date in field '{name}' to look up", returns=DATE)
        date = Field(date.holder, when(is_null(rows[name].value), missing, as_date(rows[name])))
    start, end = (Field(date.holder, as_date(table[options.text(f"fields/date/{tag}")])) for tag in ("from", "to"))
    if _start_may_be_null(step):
        start = Field(date.holder, coalesce(start.value, Literal(_YEAR_ONE, DATE)))
    comparisons = [Comparison(start, "<=", [date]), Comparison(end, ">", [date])]
    for key in options.all("fields/key"):
        column, field = table[key.text("lookup")], rows[key.text("name")]
        value = field.value if field.type is column.type else convert(field, column.holder)
        comparisons.append(Comparison(column, "=", [Field(column.holder, value)]))
    fields = options.all("fields/field")
    returned = [table[name] for name in (options.text("fields/return/name"), *(each.text("lookup") for each in fields))]
    rows, (technical_key, *found), _ = first_matches(step, table, comparisons, returned, "", null_matches=False)
    is_generated = options.text("fields/return/creation_method") == "autoinc"
    unknown = (
        find_connection(step.document, step.settings, options.text("connection")).dialect.unknown_keys[True]
        if is_generated
        else 0
    )
    holders = [
        field.holder.changed(name=each.text("name") or field.name) for field, each in zip(found, fields, strict=True)
    ]
    results = [coalesce(as_integer(technical_key), Literal(unknown, INTEGER)), *(field.value for field in found)]
    return _with_results(step, rows, holders, results)


def _start_choice(step: Step, even_if_off: bool = False) -> str:
    is_on = even_if_off or step.options.flag("use_start_date_alternative")
    return _START_CHOICES.get((step.options.text("start_date_alternative") or "").lower(), "none") if is_on else "none"


def _start_may_be_null(step: Step) -> bool:
    return _start_choice(step) == "null" or _start_choice(step, even_if_off=True) == "column_value"


def _layout(step: Step, connection: Connection, arguments: common.Arguments) -> DimensionLayout:
    options, attributes = step.options, []
    for element in options.all("fields/field"):
        kind = _KINDS.get((element.text("update") or "").lower(), "Insert")
        has_field = options.flag("update") and kind in ("Insert", "Update", "Punch through")
        argument = arguments.named(element.text("name")) if has_field else None
        attributes.append(Attribute(element.text("lookup") or "", kind, argument))
    first_keys = later_keys = common.key_source(step, connection, options.text("fields/return/creation_method"))
    if not first_keys.is_generated:  # for later versions, PDI takes any sequence that is named
        later_keys = common.key_source(step, connection, "sequence" if options.text("sequence") else None)
    choice = _start_choice(step)
    if choice == "trans_start" and step.document.root.text("info/log/trans-log-table/table"):
        raise step.unsupported("a start date from the transformation's log table is not supported")
    date, zone = options.text("fields/date/name"), zone_named(step.environment.timezone)
    earliest = day_number_of(options.integer("min_year", 1900), 1, 1) * DAY
    latest = day_number_of(options.integer("max_year", 2199) + 1, 1, 1) * DAY - 1
    has_date = date and (arguments.rows.has(date) or step.may_have_more_fields)
    return DimensionLayout(
        version=options.text("fields/return/version") or "",
        start=options.text("fields/date/from") or "",
        end=options.text("fields/date/to") or "",
        attributes=tuple(attributes),
        first_keys=first_keys,
        later_keys=later_keys,
        earliest=earliest - zone.offset_at_wall_clock(earliest),
        latest=latest - zone.offset_at_wall_clock(latest),
        started=step.started,
        date_argument=_date(arguments, date) if has_date else None,
        start_choice=choice,
        start_argument=_date(arguments, options.text("start_date_field_name")) if choice == "column_value" else None,
        start_may_be_null=_start_may_be_null(step),
    )


def _date(arguments: common.Arguments, name: str | None) -> int:
    field = arguments.rows[name]
    return arguments.add(field) if field.type in (DATE, TIMESTAMP) else arguments.computed(as_date(field), field.name)


def _returned_fields(step: Step, connection: Connection, table: str) -> list[FieldHolder]:
    """They have the table's types, whatever the step says."""
    elements = step.options.all("fields/field")
    if step.offline or not elements:
        step.fields_unknown = bool(elements)
        return [step.new_field(each.text("name"), step.type_named(each.text("update")) or STRING) for each in elements]
    with planning_database(step, connection) as database:
        columns = database.table_fields(table)
    holders = []
    for element in elements:
        column, name = element.text("lookup"), element.text("name")
        position = columns.position(column)
        if position is None or not name:
            problem = f"table {table} has no column '{column}'" if name else f"column '{column}' has no new name"
            raise step.error(f"connection '{connection.name}': {problem}. Correct the step's fields.")
        holders.append(columns[position].changed(name=name))
    return holders
