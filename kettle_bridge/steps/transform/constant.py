from dataclasses import replace
from typing import Any

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import RowError
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.locales import locale_named
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.numbers import parse_long
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.typed_constants import empty_text, named_fields, reading, required_type
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values import parsing
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType


@step_type("Constant", "Add Constants", limits="Empty text in a field that is not a String", traits=Trait.ROW_BY_ROW)
def constant(step: Step) -> Stream:
    rows, entries, reader = step.input, named_fields(step), _Reader(step.environment)
    if entries != step.options.all("fields/field")[: len(entries)]:
        raise step.unsupported("a constant without a name before others is not supported")
    for entry in entries:
        holder = step.new_field(
            entry.text("name"),
            step.type_named(entry.text("type")) or STRING,
            length=entry.integer("length", -1),
            precision=entry.integer("precision", -1),
            mask=entry.text("format"),
        )
        with reading(step, holder):
            is_empty = entry.flag("set_empty_string")
            value = empty_text(step, holder) if is_empty else reader.value(entry, required_type(step, entry))
        rows = rows.append(holder, Literal(value, holder.type))
    return rows


class _Reader:
    """This step reads with Java's own parsers. A Number or Date without a format takes that of the last one."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.number_format = NumberFormat(locale=environment.locale)
        self.date_mask: str | None = None

    def value(self, entry: Element, kind: KettleType) -> Any:
        text = entry.text("nullif")
        if not text or kind is STRING:
            return text
        if kind is NUMBER:
            return self._number(text, entry)
        if kind is DATE:
            locale, timezone = self.environment.locale, self.environment.timezone
            self.date_mask = entry.text("format") or self.date_mask or locale_named(locale).short_date_mask
            return parsing.read_date(text, DateFormat(self.date_mask, locale, timezone, lenient=True))
        if kind is INTEGER:
            return parse_long(text)
        if kind is BOOLEAN:
            return text.upper() in ("Y", "TRUE")
        if kind is BINARY:
            return text.encode()
        assert kind in (BIGNUMBER, TIMESTAMP)
        value = (
            parsing.plain_decimal(text) if kind is BIGNUMBER else parsing.sql_timestamp(text, self.environment.timezone)
        )
        if value is None:
            example = "1234.5" if kind is BIGNUMBER else "2020-12-31 23:59:59.5"
            raise RowError(f"{parsing.shown(text)} is not a {kind}. Write it as {example}.")
        return value

    def _number(self, text: str, entry: Element) -> float | None:
        last = self.number_format
        self.number_format = replace(
            last,
            mask=entry.text("format") or last.mask,
            decimal=(entry.text("decimal") or "")[:1] or last.decimal,
            grouping=(entry.text("group") or "")[:1] or last.grouping,
            currency=entry.text("currency") or last.currency,
        )
        return parsing.read_number(text, self.number_format, lenient=True)
