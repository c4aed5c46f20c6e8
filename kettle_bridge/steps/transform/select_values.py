from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import quoted
from kettle_bridge.jdk.strings import to_units
from kettle_bridge.plan.conversion import convert, has_valid_mask
from kettle_bridge.plan.expressions import Case, Expression, Literal
from kettle_bridge.plan.functions.logic import any_of, is_not_null
from kettle_bridge.plan.functions.messages import describe_unreadable, refuse, stop_if_uncaught
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.fields import FieldHolder, new_field, position_of, retyped, unused_name
from kettle_bridge.values.java_messages import READABLE_TYPES
from kettle_bridge.values.types import BOOLEAN, INTEGER, STRING, TIMESTAMP

_ERROR_CODE = "SELECT001"
_UNCHANGED = -2
_SYMBOLS = ("encoding", "decimal_symbol", "grouping_symbol", "currency_symbol")


class _Conversion(NamedTuple):
    source: Field
    target: FieldHolder
    failed: Expression


@step_type(
    "SelectValues",
    "Select Values",
    error_code=_ERROR_CODE,
    limits="Storage as binary string or index",
    traits=Trait.ROW_BY_ROW,
)
def select_values(step: Step) -> Stream:
    selected, removed, changes = (step.options.all(f"fields/{tag}") for tag in ("field", "remove", "meta"))
    if not (selected or removed or changes):
        raise step.error("it selects, removes and changes nothing. Name a field, or remove the step.")
    _check_once(step, (entry.text("rename") or entry.text("name") for entry in selected))
    _check_once(step, (entry.text("name") for entry in changes))
    rows = _select(step.input, selected, step.options.flag("fields/select_unspecified")) if selected else step.input
    for entry in removed:
        rows = rows.remove(rows.position(entry.text("name")))
    return _change(step, rows, changes)


def _check_once(step: Step, names: Iterable[str | None]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise step.error(f"it names {quoted(repeated)} more than once. Remove or rename the others.")


def _select(rows: Stream, entries: list[Element], keeps_others: bool) -> Stream:
    positions = [rows.position(entry.text("name")) for entry in entries]
    fields = [
        rows.fields[at].changed(
            name=entry.text("rename") or rows.fields[at].name, was_timestamp=False, from_database=False, **_sizes(entry)
        )
        for at, entry in zip(positions, entries, strict=True)
    ]
    if keeps_others:
        others = [field for at, field in enumerate(rows.fields) if at not in positions]
        fields += sorted(others, key=lambda field: to_units(field.name))
    if len({field.name.lower() for field in fields}) == len(fields):
        return rows.select(fields)  # appending thousands one at a time is slow
    result = rows.select(())
    for field in fields:
        result = result.append(field.holder, field.value)
    return result


def _change(step: Step, rows: Stream, changes: list[Element]) -> Stream:
    positions = [rows.position(change.text("name")) for change in changes]
    holders = list(rows.meta)
    for change in changes:
        _change_holder(step, holders, change)
    values, conversions = [field.value for field in rows.fields], []
    for at, change in zip(positions, changes, strict=True):
        if step.type_named(change.text("type")) and values[at].type != holders[at].type:
            source, caught = rows[change.text("name")].changed(**_formats(change)), rows.problems
            rows, values[at] = rows.compute(convert(source, holders[at]), holders[at].name, blame=holders[at].name)
            if rows.problems and rows.problems != caught:
                conversions.append(_Conversion(source, holders[at], is_not_null(rows.problems[-1].message)))
    if len(set(positions)) < len(positions) or any(v.type != h.type for v, h in zip(values, holders, strict=True)):
        raise step.unsupported("changing the metadata of one field twice, or after renaming another to its name")
    rows = rows.select(map(Field, holders, values))
    return _reject(step, rows, conversions) if step.has_error_hop else rows


def _change_holder(step: Step, holders: list[FieldHolder], change: Element) -> None:
    """Kettle looks each field up again after the earlier ones were renamed."""
    at = position_of(change.text("name"), (holder.name for holder in holders))
    if at is None:
        return
    if (change.text("storage_type") or "").lower() in ("binary-string", "indexed"):
        raise step.unsupported(f"the storage type {change.text('storage_type')} is not supported")
    holder, kind = holders[at], step.type_named(change.text("type"))
    if holder.storage and change.text("encoding") not in (None, holder.encoding):
        raise step.unsupported(f"changing the encoding of '{holder.name}' is not supported under lazy conversion")
    if (change.text("storage_type") or "").lower() == "normal" or kind not in (None, holder.type):
        holder = holder.changed(storage=None)
    name, others = change.text("rename") or holder.name, [other.name for other in holders[:at] + holders[at + 1 :]]
    free_name = unused_name(name, others)
    if kind and kind != holder.type:
        uses_defaults = step.environment.flag("KETTLE_COMPATIBILITY_SELECT_VALUES_TYPE_CHANGE_USES_TYPE_DEFAULTS")
        holder = new_field(name, kind, step.environment) if uses_defaults else retyped(holder, kind)
        free_name = name if free_name == name else unused_name(name, [*others, free_name])
    # When the new name is taken, Kettle makes the other changes to a copy that it has thrown away.
    holders[at] = holder.changed(name=free_name, **(_sizes(change) | _formats(change) if free_name == name else {}))


def _sizes(entry: Element) -> dict[str, Any]:
    return {tag: size for tag in ("length", "precision") if (size := entry.integer(tag, _UNCHANGED)) != _UNCHANGED}


def _formats(change: Element) -> dict[str, Any]:
    given = {"mask": change.text("conversion_mask"), **{tag: change.text(tag) for tag in _SYMBOLS}}
    return {
        **{name: value for name, value in given.items() if value},
        "date_lenient": (change.text("date_format_lenient") or "").lower() == "true",
        "date_locale": change.text("date_format_locale"),
        "date_timezone": change.text("date_format_timezone"),
        "lenient_number": (change.text("lenient_string_to_number") or "").lower() == "true",
    }


def _reject(step: Step, rows: Stream, conversions: list[_Conversion]) -> Stream:
    def for_first_failure(values: Iterable[Expression], otherwise: Literal) -> Case:
        return Case(tuple(zip((each.failed for each in conversions), values, strict=True)), otherwise)

    bad, good = replace(rows, problems=None).split(any_of(*(each.failed for each in conversions)))
    if any(
        target.type is TIMESTAMP or not has_valid_mask(source.holder, target.type) for source, target, _ in conversions
    ):
        stops = (
            stop_if_uncaught(source.value, source=source.holder, target=target) for source, target, _ in conversions
        )
        bad, _ = bad.compute(for_first_failure(stops, Literal(True, BOOLEAN)))
        step.effects.append(bad.operator)
    nothing = Literal(None, STRING)
    step.reject(
        bad.select(step.input.fields),
        count=Literal(1, INTEGER),
        description=for_first_failure(map(_description, conversions), nothing),
        fields=for_first_failure((Literal(each.target.name, STRING) for each in conversions), nothing),
        codes=Literal(_ERROR_CODE, STRING),
    )
    return good


def _description(conversion: _Conversion) -> Expression:
    source, target, _ = conversion
    formats = target if target.type is TIMESTAMP else source.holder
    if source.type is STRING and target.type in READABLE_TYPES and has_valid_mask(formats, target.type):
        return describe_unreadable(source.value, source=source.holder, target=target)
    reason = f"Java's description of an error in converting {source.type} to {target.type} is not supported"
    return refuse(reason=reason, returns=STRING)
