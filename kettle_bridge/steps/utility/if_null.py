from typing import NamedTuple

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import quoted
from kettle_bridge.plan.conversion import is_missing
from kettle_bridge.plan.expressions import Expression, Literal, can_fail, when
from kettle_bridge.plan.functions.conversion import empty_to_null
from kettle_bridge.plan.functions.logic import coalesce
from kettle_bridge.plan.functions.messages import refuse
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.typed_constants import replacement
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import DATE, STRING, TIMESTAMP, KettleType

_TYPE_NAMES = (*map(str, KettleType), "-", "Serializable", "Internet Address")


class _Rule(NamedTuple):
    text: str | None
    mask: str | None
    is_empty: bool


@step_type(
    "IfNull",
    "If Field Value Is Null",
    error_code="IFNULL001",
    limits="Empty text for a null of another type",
    traits=Trait.ROW_BY_ROW,
)
def if_null(step: Step) -> Stream:
    rows = step.input
    for name, rule in _rules(step):
        field = rows[name]
        value = _filled(field, _filler(field, rule))
        if step.has_error_hop and can_fail(value) and rows.fields != step.input.fields:
            raise step.unsupported(f"rejecting half-changed rows: the value for '{name}' is not a {field.type}")
        rows = rows.put(rows.position(name), field.holder, value)
    return rows


def _rules(step: Step) -> list[tuple[str | None, _Rule]]:
    options, fields = step.options, step.input.fields
    if options.flag("selectFields") and options.flag("selectValuesType"):
        raise step.unsupported("selecting both fields and value types is not supported")
    if options.flag("selectFields"):
        return _listed(step, options.all("fields/field"), "set_empty_string")
    if options.flag("selectValuesType"):
        by_type = dict(_listed(step, options.all("valuetypes/valuetype"), "set_type_empty_string"))
        if unknown := [name for name in by_type if name not in _TYPE_NAMES]:
            raise step.error(f"there is no type {quoted(unknown)}; use one of {quoted(KettleType)}.")
        return [(field.name, by_type[str(field.type)]) for field in fields if str(field.type) in by_type]
    text = step.resolve(options.text("replaceAllByValue"))
    for_dates = _Rule(text, step.resolve(options.text("replaceAllMask")), False)
    for_others = _Rule(text, None, options.flag("setEmptyStringAll"))
    return [(field.name, for_dates if field.type in (DATE, TIMESTAMP) else for_others) for field in fields]


def _listed(step: Step, entries: list[Element], empty_tag: str) -> list[tuple[str | None, _Rule]]:
    if not entries:
        raise step.error("it selects fields or types, but lists none. Add one.")
    return [
        (
            each.text("name"),
            _Rule(step.resolve(each.text("value")), step.resolve(each.text("mask")), each.flag(empty_tag)),
        )
        for each in entries
    ]


def _filler(field: Field, rule: _Rule) -> Expression:
    if not rule.is_empty:
        return replacement(rule.text, field.holder, rule.mask)
    reason = f"empty text for a null in the {field.type} field '{field.name}' is not supported"
    return Literal("", STRING) if field.type is STRING else refuse(reason=reason, returns=field.type)


def _filled(field: Field, filler: Expression) -> Expression:
    if not isinstance(filler, Literal):
        return when(is_missing(field), filler, field.value)
    present = (
        empty_to_null(field.value) if field.type is STRING and field.holder.environment.empty_is_null else field.value
    )
    return present if filler.value is None else coalesce(present, filler)
