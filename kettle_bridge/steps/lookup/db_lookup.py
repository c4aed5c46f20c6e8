"""Database Lookup: values from the first row of a table that matches a row's keys."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kettle_bridge.connectors.databases.key_queries import Condition, KeyQuery
from kettle_bridge.connectors.databases.loaded_table import COMPARISONS
from kettle_bridge.connectors.databases.lookups import TableLookup
from kettle_bridge.documents.database import Connection
from kettle_bridge.documents.element import Element
from kettle_bridge.errors import RowError, quoted
from kettle_bridge.plan.conversion import convert
from kettle_bridge.plan.expressions import Case, Column, Expression, Literal, when
from kettle_bridge.plan.functions.counting import refuse
from kettle_bridge.plan.functions.dates import start_of_day
from kettle_bridge.plan.functions.logic import any_of, fail, greater_integer, is_not_null, negate, same_integer
from kettle_bridge.plan.operators import Lookup
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.databases import connection_of, planning_database, qualified_name, resource
from kettle_bridge.steps.common.replaced_tables import Comparison, first_matches, replacement_rows
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.conversion import convert_value
from kettle_bridge.values.fields import FieldHolder, RowMeta, retyped
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, STRING, KettleType

# The masks in Spoon's list that have no time of day. A key with one of them is cut to its day.
_DAY_MASKS = "yyyy/MM/dd yyyy-MM-dd yyyyMMdd MM/dd/yyyy MM-dd-yyyy MM/dd/yy MM-dd-yy dd/MM/yyyy dd-MM-yyyy".split()
_KEEP_CHOSEN_TYPES = "KETTLE_COMPATIBILITY_DB_LOOKUP_USE_FIELDS_RETURN_TYPE_CHOSEN_IN_UI"
_SEVERAL = "Only 1 row was expected as a result of a lookup, and at least 2 were found!"


def _resources(step: Step) -> list[Resource]:
    return resource(step, Access.READ, "table", qualified_name(step, "lookup/schema", "lookup/table"))


@step_type(
    "DBLookup",
    "Database Lookup",
    error_code="DBLOOKUPD001",
    limits="Refuses, with all data in the cache, conditions in an order that PDI mixes up. An error of the database "
    "fails the step, even with an error hop.",
    traits=Trait.LOOKUP,
    resources=_resources,
)
def database_lookup(step: Step) -> Stream:
    options = step.options
    keys, values = options.all("lookup/key"), options.all("lookup/value")
    if not keys or not values or not options.text("lookup/table"):
        raise step.error("it needs a table, a key and a value to return. Add what is missing.")
    schema, name = (step.resolve(options.text(f"lookup/{tag}")) for tag in ("schema", "table"))
    expected: dict[str, Any] = {value.text("name") or "": _chosen_type(step, value) for value in values}
    for key in keys:
        column, field_name = key.text("field") or "", key.text("name")
        expected.setdefault(column, step.input[field_name].type if step.input.has(field_name) else None)
    if table := replacement_rows(step, schema, name or "", _resources(step), expected):
        rows, holders, found, matches = _in_replacement(step, table, keys, values)
    else:
        rows, holders, found, matches = _in_database(step, connection_of(step), schema, name, keys, values)
    rows, matches = _without_failures(step, rows, matches)
    is_missing = same_integer(matches, Literal(0, INTEGER))
    for entry, holder, field in zip(values, holders, found, strict=True):
        value, default = (
            field.value if field.type is holder.type else convert(field, holder),
            _default(step, entry, holder),
        )
        rows = replace(rows, problems=None).append(holder, when(is_missing, default, value) if default else value)
    return rows


def _loads_table(step: Step) -> bool:
    has_like = any(_comparator(key).upper() == "LIKE" for key in step.options.all("lookup/key"))
    return step.options.flag("cache") and step.options.flag("cache_load_all") and not has_like


def _comparator(key: Element) -> str:
    return key.text("condition") or "="


def _in_database(
    step: Step, connection: Connection, schema: str | None, name: str | None, keys: list[Element], values: list[Element]
) -> tuple[Stream, list[FieldHolder], list[Field], Column]:
    options, loads = step.options, _loads_table(step)
    conditions = tuple(Condition(connection.quote(key.text("field")), _comparator(key)) for key in keys)
    selected = ", ".join(_selected(connection, value, renames=not loads) for value in values)
    query = KeyQuery(connection.table(schema, name), conditions, selected, options.text("lookup/orderby") or "")
    if step.offline:
        columns, returned = (
            RowMeta(),
            [step.new_field(value.text("name"), _chosen_type(step, value) or STRING) for value in values],
        )
    else:
        with planning_database(step, connection) as database:
            columns = database.table_fields(query.table)
            returned = list(database.describe(f"SELECT {selected} FROM {query.table} WHERE 1 = 0"))
    wanted = [_key_fields(step, key, columns) for key in keys]
    _check_values(step, conditions, wanted, loads)
    holders = [_result_holder(step, value, columns) for value in values]
    if loads and any(got.type is not holder.type for got, holder in zip(returned, holders, strict=True)):
        raise step.unsupported("with all data in the cache, a returned value must have the type of its column")
    arguments = [field for fields in wanted for field in fields]
    caches = options.flag("cache") and all(each.comparator.upper() in ("=", "IS NULL") for each in conditions)
    lookup = TableLookup(
        origin=step.origin,
        connection=connection,
        arguments=[field.holder for field in arguments],
        results=returned,
        query=query,
        counts_matches=options.flag("lookup/fail_on_multiple"),
        cache_size=max(0, options.integer("cache_size", 0)) if caches else None,
        loads_table=loads,
    )
    kinds = [*(holder.type for holder in returned), INTEGER]
    rows, results = step.input.external(
        Lookup, lookup, [field.value for field in arguments], kinds, resources=tuple(_resources(step))
    )
    return rows, holders, [Field(*pair) for pair in zip(returned, results, strict=False)], results[-1]


def _in_replacement(
    step: Step, table: Stream, keys: list[Element], values: list[Element]
) -> tuple[Stream, list[FieldHolder], list[Field], Column]:
    for name in (entry.text(tag) for entries, tag in ((keys, "field"), (values, "name")) for entry in entries):
        _column(step, name, table.meta)
    wanted = [_key_fields(step, key, table.meta) for key in keys]
    _check_values(step, [Condition("", _comparator(key)) for key in keys], wanted, loads=False)
    comparisons = [
        Comparison(table[key.text("field")], _comparator(key).upper(), fields)
        for key, fields in zip(keys, wanted, strict=True)
    ]
    returned, order = [table[value.text("name")] for value in values], step.options.text("lookup/orderby") or ""
    rows, found, matches = first_matches(step, table, comparisons, returned, order, null_matches=_loads_table(step))
    return rows, [_result_holder(step, value, table.meta) for value in values], found, matches


def _selected(connection: Connection, value: Element, renames: bool) -> str:
    name, rename = value.text("name") or "", value.text("rename")
    has_alias = renames and rename and rename.lower() != name.lower()
    return connection.quote(name) + (f" AS {connection.quote(rename)}" if has_alias else "")


def _column(step: Step, name: str | None, columns: RowMeta) -> FieldHolder:
    if (at := columns.position(name)) is None:
        where = f"{_resources(step)[0]} has no column '{name or ''}'"
        raise step.error(f"{where}; it has {quoted(columns.names)}. Correct the name.")
    return columns[at]


def _key_fields(step: Step, key: Element, columns: RowMeta) -> list[Field]:
    """The values that a condition takes from the row, converted to the type of its column."""
    rows, needed, fields = step.input, Condition("", _comparator(key)).marks, []
    for at, name in enumerate((key.text("name"), key.text("name2"))):
        if at < needed or (name and rows.has(name)):
            field = rows[name]
            kind = field.type if step.offline and not columns else _column(step, key.text("field"), columns).type
            assert isinstance(kind, KettleType)
            holder = retyped(field.holder, kind)
            value = field.value if field.type is kind else convert(field, holder)
            if at == 0 and field.type is DATE and field.holder.mask in _DAY_MASKS:
                if kind is not DATE:
                    raise step.unsupported(
                        f"PDI fails to compare '{field.name}', a Date with the mask of a day, with a {kind}; "
                        "give it a mask with a time",
                        "a day as the key for another type",
                    )
                value, holder = (
                    start_of_day(value, timezone=step.environment.timezone),
                    holder.changed(was_timestamp=False),
                )
            fields.append(Field(holder, value))
    return fields


def _check_values(step: Step, conditions: Sequence[Condition], wanted: Sequence[Sequence[Field]], loads: bool) -> None:
    comparators = [condition.comparator.upper() for condition in conditions]
    if not loads:
        for condition, fields in zip(conditions, wanted, strict=True):
            if len(fields) > condition.marks:
                raise step.error(
                    f"its condition {condition.comparator} has no use for '{fields[-1].name}'. Remove that."
                )
    elif unknown := set(comparators) - {*COMPARISONS, "BETWEEN", "IS NULL", "IS NOT NULL"}:
        raise step.unsupported(f"with all data in the cache, the condition {quoted(unknown)} is not supported")
    elif not set(comparators) <= {"=", "IS NULL"} and not step.offline:
        # Kettle takes each condition's value by position, so it may get another condition's.
        kinds = [field.type for fields in wanted for field in fields]
        for at, (comparator, fields) in enumerate(zip(comparators, wanted, strict=True)):
            start = at + comparators[:at].count("BETWEEN") * (comparator == "BETWEEN")
            taken = kinds[start : start + conditions[at].marks]
            if any(kind is not fields[0].type for kind in taken):
                raise step.unsupported(
                    "with all data in the cache, PDI mixes up these keys; put BETWEEN and IS NULL last"
                )


def _chosen_type(step: Step, value: Element) -> KettleType | None:
    return step.type_named(value.text("type"))


def _result_holder(step: Step, value: Element, columns: RowMeta) -> FieldHolder:
    """The chosen type, unless the column has another: then the column's field, with its length."""
    name, chosen, at = (
        value.text("rename") or value.text("name"),
        _chosen_type(step, value),
        columns.position(value.text("name")),
    )
    keeps_chosen = step.settings.variables.get(_KEEP_CHOSEN_TYPES, "").upper() in ("Y", "YES", "TRUE", "1")
    if at is not None and not keeps_chosen and columns[at].type is not chosen:
        return columns[at].changed(name=name)
    if chosen is None and not step.offline:
        raise step.unsupported(f"the returned value '{name}' has no type; choose one")
    holder = step.new_field(name, chosen or STRING)
    if at is None or chosen is not DATE:
        return holder
    return holder.changed(was_timestamp=columns[at].was_timestamp, from_database=columns[at].from_database)


def _default(step: Step, value: Element, holder: FieldHolder) -> Literal | None:
    if not (text := value.text("default")):
        return None
    try:
        return Literal(convert_value(text, step.new_field("default", STRING), holder), holder.type)
    except RowError as error:
        if step.offline:  # the column may have another type
            return None
        raise step.error(f"the default of '{holder.name}' is no {holder.type}: {error}. Correct it.") from None


def _without_failures(step: Step, rows: Stream, matches: Column) -> tuple[Stream, Column]:
    """The rows that go on. The others are dropped, stop the run or go down the error hop."""
    options, never = step.options, Literal(False, BOOLEAN)
    checks = options.flag("lookup/fail_on_multiple") and not _loads_table(step)
    several: Expression = greater_integer(matches, Literal(1, INTEGER)) if checks else never
    missing = same_integer(matches, Literal(0, INTEGER))
    unreadable = any_of(*(is_not_null(problem.message) for problem in rows.problems or ()))
    rows = replace(rows, problems=None)
    if step.has_error_hop:
        failed = any_of(unreadable, several)
        rejected, rows = rows.split(failed if options.flag("lookup/eat_row_on_failure") else any_of(failed, missing))
        message = (
            "a key could not be converted, and the error hop's description field holds Java's own message for that"
        )
        reasons = ((unreadable, refuse(message=message, returns=STRING)), (several, Literal(f"\n{_SEVERAL}\n", STRING)))
        describes = step.definition.error_handling and step.definition.error_handling.text("descriptions_valuename")
        step.reject(
            rejected,
            count=Literal(1, INTEGER),
            description=Case(reasons if describes else (), Literal("No lookup found", STRING)),
            fields=Literal(None, STRING),
            codes=when(failed, Literal("DBLOOKUPD001", STRING), Literal("DBL001", STRING)),
        )
    elif checks:
        names = [key.text("name") for key in options.all("lookup/key") if rows.has(key.text("name"))]
        message = f"it is set to fail on multiple results, and {_resources(step)[0]} has several for "
        stop = fail(*(rows[name].value for name in names), message=message, returns=BOOLEAN)
        rows = rows.compute(when(several, stop, never))[0]
    return rows.where(negate(missing)) if options.flag("lookup/eat_row_on_failure") else rows, matches
