from kettle_bridge.documents.element import Element
from kettle_bridge.plan.conversion import as_compatible_string, as_string, convert
from kettle_bridge.plan.expressions import Column, Expression, Literal, can_fail, when
from kettle_bridge.plan.field_comparison import alike, present, sort_key
from kettle_bridge.plan.functions import aggregates
from kettle_bridge.plan.functions.counting import average, unrounded_average
from kettle_bridge.plan.functions.logic import greater_integer, is_not_null, same_integer
from kettle_bridge.plan.functions.ordering import caseless_key, is_same
from kettle_bridge.plan.functions.predicates import is_in
from kettle_bridge.plan.grouping import Measures, as_columns, keyed, widened
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.aggregation import NULL_IS_LEAST, code_of, is_set, or_zero
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.values.conversion import NUMERIC
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, STRING, TIMESTAMP

_AGGREGATIONS = ("COUNT_ALL", "MIN", "MAX", "SUM", "AVERAGE", "CONCAT_COMMA")


@step_type(
    "Denormaliser",
    "Row Denormaliser",
    limits="Refuses a concatenation into a field that is not text, and a sum or average into one that is not a number.",
)
def denormaliser(step: Step) -> Stream:
    rows, options = step.input, step.options
    key, entries = rows[options.text("key_field")], options.all("fields/field")
    used = {rows.position(entry.text("field_name")) for entry in entries}
    if rows.position(key.name) in used:
        raise step.error(f"field '{key.name}' is both its key and a value. Copy the field first.")
    rows, (key_text,) = as_columns(rows, [as_compatible_string(key)], key.name)
    groups = Measures(*keyed(rows, [rows[entry.text("name")] for entry in options.all("group/field")]))
    targets = []
    last_values = _shared_values(step, groups, entries, key_text)
    for entry in entries:
        wanted, holder = step.resolve(entry.text("key_value")), _target(step, entry)
        groups.label = holder.name
        if wanted is None:
            raise step.error(f"field '{holder.name}' has no key value. Give it one.")
        matching = is_same(key_text, Literal(wanted, STRING)) if wanted else Literal(False, BOOLEAN)
        groups.rows, (matches,) = as_columns(groups.rows, [matching])
        measure: Expression
        if entry in last_values:
            measure = groups.of(aggregates.last, last_values[entry], matches)
        else:
            measure = _measure(step, groups, entry, _source(step, entry, holder, matches), holder, matches)
        targets.append(Field(holder, or_zero(step, measure)))
    kept = [field for at, field in enumerate(rows.fields) if at not in used and at != rows.position(key.name)]
    return widened(groups.aggregate(last_row=True).select(kept), targets)


def _shared_values(step: Step, groups: Measures, entries: list[Element], key: Column) -> dict[Element, Column]:
    """Targets that keep the last value and differ only in name and key share one conversion, whatever their number."""
    alike: dict[object, list[Element]] = {}
    for entry in entries:
        if code_of(entry.text("target_aggregation_type")) not in _AGGREGATIONS:
            settings = (
                entry.text("field_name"),
                entry.text("target_null_string"),
                _target(step, entry).changed(name=""),
            )
            alike.setdefault(settings, []).append(entry)
    values: dict[Element, Column] = {}
    for first, *others in filter(lambda same: len(same) > 1, alike.values()):
        wanted = tuple(filter(None, (step.resolve(entry.text("key_value")) for entry in (first, *others))))
        target = _target(step, first)
        source = _source(step, first, target, is_in(key, values=wanted))
        groups.rows, (raw,) = as_columns(groups.rows, [source.value], source.name)
        groups.rows, (value,) = as_columns(groups.rows, [convert(Field(source.holder, raw), target)], source.name)
        values |= dict.fromkeys((first, *others), value)
    return values


def _target(step: Step, entry: Element) -> FieldHolder:
    kind = step.type_named(entry.text("target_type"))
    if kind is None:
        raise step.error(f"field '{entry.text('target_name')}' has no type. Give it one.")
    return step.new_field(
        entry.text("target_name"),
        kind,
        mask=entry.text("target_format"),
        length=entry.integer("target_length", -1),
        precision=entry.integer("target_precision", -1),
        decimal_symbol=entry.text("target_decimal_symbol"),
        grouping_symbol=entry.text("target_grouping_symbol"),
        currency_symbol=entry.text("target_currency_symbol"),
    )


def _source(step: Step, entry: Element, target: FieldHolder, matches: Expression) -> Field:
    """The value field, null in the rows of other keys."""
    field = step.input[entry.text("field_name")]
    value, nothing = field.value, Literal(None, field.type)
    if null_text := entry.text("target_null_string"):
        means_null = is_same(caseless_key(as_string(field)), caseless_key(Literal(null_text, STRING)))
        value = when(means_null, nothing, value)
    if target.type in (DATE, TIMESTAMP) and target.mask and field.type is STRING:
        field = field.changed(mask=target.mask, date_lenient=False, date_locale=None, date_timezone=None)
    return Field(field.holder, when(matches, value, nothing))


def _measure(
    step: Step, groups: Measures, entry: Element, source: Field, target: FieldHolder, matches: Column
) -> Expression:
    code = code_of(entry.text("target_aggregation_type"))
    if code == "COUNT_ALL":
        count = groups.of(aggregates.count, when(matches, matches, Literal(None, BOOLEAN)))
        return convert(Field(step.new_field(target.name, INTEGER), count), target)
    groups.rows, (raw,) = as_columns(groups.rows, [source.value], source.name)
    source = Field(source.holder, raw)
    value = convert(source, target)
    if code in ("MIN", "MAX"):
        return _extreme(step, groups, source, Field(target, value), matches, code == "MIN")
    if code in ("SUM", "AVERAGE") and target.type in NUMERIC:
        total = groups.of(aggregates.total, value)
        divide = unrounded_average if target.type is BIGNUMBER else average
        return total if code == "SUM" else divide(total, groups.of(aggregates.count, present(source)))
    if code == "SUM" and target.type is STRING:
        is_empty = same_integer(groups.of(aggregates.count, value), Literal(0, INTEGER))
        return when(is_empty, Literal(None, STRING), groups.of(aggregates.join_texts, value, separator=""))
    if code == "CONCAT_COMMA" and target.type is STRING:
        return groups.of(aggregates.join_with_nulls, value, matches, separator=",")
    if code in ("SUM", "AVERAGE", "CONCAT_COMMA"):
        raise step.unsupported(f"field '{target.name}': {code} into a {target.type} is not supported")
    return groups.of(aggregates.last, value, matches)


def _extreme(step: Step, groups: Measures, source: Field, result: Field, matches: Column, least: bool) -> Expression:
    """Kettle compares each value with the result so far, converted back from the target's type."""
    skips_nulls = least and not is_set(step, NULL_IS_LEAST)
    if source.holder.storage and least:
        raise step.unsupported(
            f"the minimum of '{source.name}' is not supported under lazy conversion. Switch that off"
        )
    if result.value is source.value and not source.holder.sorted_descending and least == skips_nulls:
        chosen = is_not_null(source.value if least else present(source))
        return groups.of(aggregates.minimum if least else aggregates.maximum, source.value, sort_key(source), chosen)
    new, kept = alike(source, result)
    if can_fail(kept.value):
        # A group's only value is never converted back.
        counting = Measures(groups.rows, groups.keys)
        count = counting.of(aggregates.count, when(matches, matches, Literal(None, BOOLEAN)))
        groups.rows, has_others = counting.window(), greater_integer(count, Literal(1, INTEGER))
        kept = Field(kept.holder, when(has_others, kept.value, Literal(None, kept.type)))
    return groups.of(
        aggregates.survivor,
        result.value,
        sort_key(new),
        sort_key(kept),
        is_not_null(source.value) if skips_nulls else matches,
        lower=least != new.holder.sorted_descending,
        fills=skips_nulls,
    )
