"""What the steps that compute fields, mostly from text, have in common."""

from dataclasses import replace
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import conversion, text
from kettle_bridge.plan.functions.logic import fail, is_null
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.values.types import STRING, KettleType

NULL_TEXT = Literal(None, STRING)


def constant(value: str | None) -> Literal:
    return Literal(value, STRING)


def joined(*parts: Expression | str) -> Expression:
    """One after the other; null if any is."""
    values = [constant(part) if isinstance(part, str) else part for part in parts if part != ""]
    return text.concat(*values) if len(values) > 1 else values[0] if values else constant("")


def unless_empty(value: Expression, changed: Expression) -> Expression:
    """Null and empty text stay as they are."""
    return when(conversion.is_empty(value), value, changed)


def failing_unless_null(value: Expression, message: str, kind: KettleType) -> Expression:
    return when(is_null(value), Literal(None, kind), fail(message=message, returns=kind))


def required(value: Expression, name: str) -> Expression:
    if isinstance(value, Literal) and value.value is not None:
        return value
    return when(is_null(value), fail(message=f"'{name}' is null or empty", returns=value.type), value)


def uncaught(stream: Stream) -> Stream:
    """For failures that Kettle's step does not expect, and so does not send down its error hop."""
    return replace(stream, problems=None)


def input_or_one_row(step: Step) -> Stream:
    """For a step that makes a row of its own if no hop leads to it."""
    return step.input if step.incoming else step.constant_rows([], [()])


def text_field(step: Step, stream: Stream, name: str | None) -> Field:
    field = stream[name]
    if field.type is not STRING:
        raise step.error(
            f"field '{field.name}' has the type {field.type}, not String. Convert it with Select Values first."
        )
    return field


def trim_side(code: str | None) -> str:
    return side if (side := (code or "").lower()) in ("left", "right", "both") else "none"


def trimmed(value: Expression, side: str) -> Expression:
    return value if side == "none" else text.trim(value, side=side)


def formats_in(options: Element) -> dict[str, Any]:
    """The formats of a `<field>`, under the tags that most steps use."""
    return {
        "length": options.integer("length", -1),
        "precision": options.integer("precision", -1),
        "mask": options.text("format"),
        "decimal_symbol": options.text("decimal"),
        "grouping_symbol": options.text("group"),
        "currency_symbol": options.text("currency"),
    }
