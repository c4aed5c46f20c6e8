import re
from decimal import Decimal
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.numbers import parse_double, parse_long
from kettle_bridge.plan.conversion import as_compatible_string, convert
from kettle_bridge.plan.expressions import Column, Expression, Literal, when
from kettle_bridge.plan.field_comparison import hash_key, map_keys, sort_key
from kettle_bridge.plan.functions.counting import refuse
from kettle_bridge.plan.functions.logic import fail, is_null
from kettle_bridge.plan.grouping import Measures, as_columns, copies
from kettle_bridge.plan.operators import Join
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,9})?")


@step_type(
    "StreamLookup",
    "Stream Lookup",
    limits="Refuses a row that needs a default of another type than its field, a default date outside en_US, "
    "and new names that Kettle mixes up. An empty lookup stream does not change the fields' types.",
    traits=Trait.ORDERS_INPUTS,
)
def stream_lookup(step: Step) -> Stream:
    options = step.options
    lookup, rows = step.input_from(options.text("from")), step.input_except(options.text("from"))
    pairs = [(rows[key.text("name")], lookup[key.text("field")]) for key in options.all("lookup/key")]
    if not pairs:
        raise step.error("it has no keys to look up. Add one.")
    if len({field.name for field, _ in pairs}) < len(pairs):
        raise step.error("it uses one of its own fields for two keys. Copy that field first.")
    entries = options.all("lookup/value")
    values = _returned(step, lookup, entries)
    wanted, offered = [_in_type_of(step, *pair) for pair in pairs], [key for _, key in pairs]
    if options.flag("preserve_memory") and not options.flag("sorted_list") and options.flag("integer_pair"):
        if [field.type for field in (*offered, *values)] != [INTEGER, INTEGER] or len(values) != 1:
            raise step.error("an integer pair needs one Integer key and one Integer value. Turn that option off.")
        rows, lookup = _without_null(rows, wanted[0]), _without_null(_without_null(lookup, offered[0]), values[0])
    rows, left_keys = as_columns(rows, _keys(options, wanted))
    lookup, right_keys = as_columns(lookup, _keys(options, offered))
    lookup, is_there = (
        Measures(lookup, right_keys, adjacent=False).aggregate(last_row=True).compute(Literal(True, BOOLEAN))
    )
    added, right_columns = copies(values)
    found = Column(BOOLEAN)
    right_columns[found] = is_there
    rows = rows.on(Join(step.origin, rows.operator, lookup.operator, left_keys, right_keys, right_columns, True))
    for field, entry in zip(added, entries, strict=True):
        default = _default(step, entry, field)
        rows = rows.append(field.holder, field.value if default is None else when(is_null(found), default, field.value))
    return rows


def _returned(step: Step, lookup: Stream, entries: list[Element]) -> list[Field]:
    """Kettle renames each field in its copy of the lookup stream's list, and looks for the next one there."""
    listed, fields = list(lookup.fields), []
    for done, entry in enumerate(entries):
        earlier = [other.text("name") for other in entries[:done]]
        name, own = entry.text("name"), lookup.position(entry.text("name"))
        at = lookup.select(listed).position(name)
        listed[at] = listed[at].changed(name=entry.text("rename") or name)
        if at != own or (own in map(lookup.position, earlier) and entry.text("rename") not in (None, name)):
            raise step.unsupported(f"Kettle mixes up the names when it returns '{name}'; rename it in a later step")
        fields.append(listed[at])
    return fields


def _in_type_of(step: Step, field: Field, key: Field) -> Field:
    if field.type is key.type:
        return Field(key.holder, field.value)
    if key.type is TIMESTAMP:
        raise step.error(f"field '{field.name}' is a {field.type}, but its key a Timestamp. Convert it first.")
    return Field(key.holder, as_compatible_string(field) if key.type is STRING else convert(field, key.holder))


def _without_null(rows: Stream, field: Field) -> Stream:
    stop = fail(message="an integer pair cannot hold null. Turn that option off.", returns=BOOLEAN)
    return rows.compute(when(is_null(field.value), stop, Literal(True, BOOLEAN)), field.name)[0]


def _keys(options: Element, fields: list[Field]) -> list[Expression]:
    if not options.flag("preserve_memory"):
        return map_keys(fields)
    return [(sort_key if options.flag("sorted_list") else hash_key)(field) for field in fields]


def _default(step: Step, entry: Element, field: Field) -> Expression | None:
    kind, text = KettleType.named(entry.text("type")), entry.text("default") or ""
    if kind in (None, TIMESTAMP, BINARY) and text.strip():
        raise step.error(f"field '{field.name}' cannot have a default of type '{entry.text('type')}'. Change the type.")
    value = _short_date(step, text, field) if kind is DATE else _parsed(text, kind)
    if value is None:
        return None
    if kind is field.type:
        return Literal(value, field.type)
    if field.type is STRING and kind in (INTEGER, BOOLEAN):
        return Literal(str(value).lower(), STRING)
    message = f"field '{field.name}' is a {field.type}, but a row needs its default, a {kind}; make the types match"
    return refuse(message=message, returns=field.type)


def _short_date(step: Step, text: str, field: Field) -> int | None:
    """In the locale's short format for a date and a time of day, which always has five numbers."""
    if len(re.findall(r"\d+", text)) < 5:
        return None
    if step.environment.locale != "en_US":
        raise step.unsupported(f"field '{field.name}': a default date is supported only in the locale en_US")
    return DateFormat("M/d/yy h:mm a", "en_US", step.environment.timezone, lenient=True).parse(text)[0]


def _parsed(text: str, kind: KettleType | None) -> Any:
    """Null where Kettle cannot read it."""
    if kind is BOOLEAN:
        return text.upper() in ("TRUE", "Y")
    if kind is BIGNUMBER:
        return Decimal(text) if _DECIMAL.fullmatch(text) else None
    if kind in (INTEGER, NUMBER):
        try:
            return parse_long(text) if kind is INTEGER else parse_double(text)
        except RowError:
            return None
    return text if text and kind is STRING else None
