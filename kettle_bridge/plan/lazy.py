"""Kettle's lazy conversion: a field keeps the file's text, and each step that needs its value converts that.

In a plan a lazy field is an ordinary typed column, whose holder has a `storage` and whose `Compute` names the text.
"""

from collections.abc import Iterator
from dataclasses import replace

from kettle_bridge.errors import Origin, UnsupportedError
from kettle_bridge.jdk.locales import locale_named
from kettle_bridge.plan.conversion import as_string, convert
from kettle_bridge.plan.expressions import Call, Case, Column, Expression, Literal, when
from kettle_bridge.plan.functions import text as text_functions
from kettle_bridge.plan.functions.conversion import empty_to_null, parse_bignumber
from kettle_bridge.plan.functions.logic import coalesce, is_not_null
from kettle_bridge.plan.functions.messages import refuse
from kettle_bridge.plan.operators import Compute, Grouped, Join, Operator, Union
from kettle_bridge.plan.programs import Reader
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.values.fields import FieldHolder, RowMeta, precision_of
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, NUMBER, STRING, TIMESTAMP

# Measures that pick one of a group's values, which is their first argument.
_PICKS = ("first", "last", "minimum", "maximum", "shifted")


class _Untraceable(Exception):
    """The value may be the file's text, but the plan no longer has that."""


def converted(text: Expression, storage: FieldHolder, holder: FieldHolder) -> Expression:
    """Kettle's `convertBinaryStringToNativeType`."""
    keeps_empty = holder.type in (INTEGER, NUMBER, BIGNUMBER, DATE) or not holder.environment.empty_is_null
    value = convert(Field(storage, text if keeps_empty else empty_to_null(text)), holder)
    if isinstance(value, Call) and value.function is parse_bignumber and parses_doubles(holder, storage):
        return replace(value, options={**value.options, "as_double": True})
    return value


def lazy_field(rows: Stream, holder: FieldHolder, text: Column, catches: bool = False) -> tuple[Stream, Field]:
    """The text is converted, and can fail, only if something reads the field."""
    assert holder.storage
    value = converted(text, holder.storage, holder.changed(storage=None))
    if catches:
        caught, problem = Column(holder.type, holder.name), Column(STRING, "problem")
        rows = rows.on(Compute(rows.origin, rows.operator, caught, value, problem))
        reason = f"a bad value in '{holder.name}' under lazy conversion cannot go down the error hop. Switch that off"
        value = when(is_not_null(problem), refuse(reason=reason, returns=holder.type), caught)
    column = Column(holder.type, holder.name)
    return rows.on(Compute(rows.origin, rows.operator, column, value, stored=text)), Field(holder, column)


def put_lazy(rows: Stream, position: int, holder: FieldHolder, text: Expression) -> Stream:
    """`Stream.put`, for a lazy field of this text."""
    rows, column = rows.compute(text)
    rows, field = lazy_field(rows, holder, column)
    return rows.put(position, holder, field.value)


def converted_again(rows: Stream, origin: Origin, catches: bool) -> Stream:
    """For the next step, so that it converts only the rows that reach it, and is the one to fail."""
    if not any(field.holder.storage for field in rows.fields):
        return rows
    tracer, fields, rows = _Tracer(rows.operator), [], replace(rows, origin=origin, problems=None)
    for field in rows.fields:
        try:
            text = tracer.text_of(field.column) if field.holder.storage else None
            if text is None:
                field = field.changed(storage=None) if field.holder.storage else field
            elif field.type is not STRING:
                rows, column = rows.compute(text)
                rows, field = lazy_field(rows, field.holder, column, catches)
        except _Untraceable:
            pass
        fields.append(field)
    return rows.select(fields)


def stored_text(rows: Stream, field: Field) -> Expression | None:
    """The field's text as the file had it, for the steps that see it; None if the field is not lazy."""
    if not field.holder.storage:
        return None
    try:
        text = _Tracer(rows.operator).text_of(field.column)
    except _Untraceable:
        raise UnsupportedError(
            f"'{field.name}' was read with lazy conversion and then changed, so Kettle may show the file's text here. "
            "Switch lazy conversion off",
            "lazy conversion",
        ) from None
    reason = (
        f"'{field.name}' holds bytes that are not text in its encoding, which lazy conversion passes on as they are. "
        "Name the file's encoding"
    )
    return text and when(text_functions.contains(text, part="\ufffd"), refuse(reason=reason, returns=STRING), text)


def with_texts(rows: Stream) -> tuple[RowMeta, list[Expression]]:
    """For rows that go to another transformation: the values of their fields, then the texts of the lazy ones."""
    texts = [_text_if_known(rows, field) for field in rows.fields]
    holders = (holder if text else holder.changed(storage=None) for holder, text in zip(rows.meta, texts, strict=True))
    return RowMeta(holders), [*(field.value for field in rows.fields), *filter(None, texts)]


def scan_with_texts(origin: Origin, reader: Reader, meta: RowMeta) -> Stream:
    """The reverse, for a reader of those columns."""
    rows = Stream.scan(origin, reader, [*meta, *(holder.storage for holder in meta if holder.storage)])
    fields, texts = list(rows.fields[: len(meta)]), iter(rows.fields[len(meta) :])
    for at, holder in enumerate(meta):
        if holder.storage:
            rows, fields[at] = lazy_field(rows, holder, next(texts).column)
    return rows.select(fields)


def is_traceable(rows: Stream, field: Field) -> bool:
    """Whether the field is lazy, and `stored_text` can give its text."""
    return _text_if_known(rows, field) is not None


def holds_object(rows: Stream, field: Field) -> Expression:
    """Java's `value != null`, which some steps ask in place of Kettle's own test. It is true of empty lazy text."""
    return is_not_null(_text_if_known(rows, field) or field.value)


def as_java_appends(rows: Stream, field: Field, text: Expression) -> Expression:
    return with_blank_as("null", rows, field, text)


def with_blank_as(filler: str, rows: Stream, field: Field, text: Expression) -> Expression:
    """The field's `text`, but `filler` where it is null only once it is converted."""
    if not is_traceable(rows, field):
        return text
    return when(holds_object(rows, field), coalesce(text, Literal(filler, STRING)), Literal(None, STRING))


def _text_if_known(rows: Stream, field: Field) -> Expression | None:
    try:
        return _Tracer(rows.operator).text_of(field.column) if field.holder.storage else None
    except _Untraceable:
        return None


def in_storage_of(lazy: FieldHolder, other: Field) -> Expression:
    """Kettle compares a value with a lazy field by writing it as text, and reading that with the field's formats."""
    storage = lazy.storage
    assert storage
    if other.holder.storage:
        if not stored_alike(lazy, other.holder):
            raise UnsupportedError(
                f"comparing '{lazy.name}' and '{other.name}', which have different formats, is not supported under "
                "lazy conversion. Switch that off",
                "lazy conversion",
            )
        return other.value
    written = other.changed(mask=storage.mask) if storage.mask and other.type is not NUMBER else other
    return convert(Field(storage, as_string(written)), lazy)


def stored_alike(one: FieldHolder, other: FieldHolder) -> bool:
    """Whether neither field is lazy, or both read their text with the same formats."""
    first, second = (each.storage and each.storage.changed(name="") for each in (one, other))
    return first == second


def has_stored_format(holder: FieldHolder) -> bool:
    """Whether Kettle writes a lazy field's text as it is, rather than format its value."""
    storage = holder.storage
    if storage is None or holder.trim != "none":
        return False
    if holder.type in (DATE, TIMESTAMP):
        return (holder.mask or None) == (storage.mask or None)
    if holder.type not in (INTEGER, NUMBER, BIGNUMBER):
        return True
    return bool(holder.mask) and parses_doubles(holder, storage) and _symbols(holder) == _symbols(storage)


def parses_doubles(number: FieldHolder, storage: FieldHolder) -> bool:
    """Whether a number is so like its text that Kettle makes Java formats to compare the two.

    Those formats parse doubles, and Kettle goes on using them for a BigNumber.
    """
    if number.trim != "none" or number.length != storage.length or precision_of(number) != -1:
        return False
    same_grouping = bool(number.grouping_symbol) and number.grouping_symbol == storage.grouping_symbol
    return (number.mask or None) == (storage.mask or None) and (same_grouping or not number.mask)


def _symbols(holder: FieldHolder) -> tuple[str, str]:
    locale = locale_named(holder.environment.locale)
    return (holder.decimal_symbol or locale.decimal)[0], holder.currency_symbol or locale.currency


class _Tracer:
    """Follows a column back to its text. Operators that give columns new names are made to carry the text too."""

    def __init__(self, last: Operator) -> None:
        self.makers = {column: operator for operator in _upstream(last) for column in operator.sources()}

    def text_of(self, column: Column) -> Expression | None:
        maker = self.makers.get(column)
        if isinstance(maker, Compute):
            return maker.stored or self._of_choice(maker.expression)
        if isinstance(maker, Union):
            texts = [self.text_of(source) for source in maker.columns[column]]
            return self._carried(maker.columns, tuple(map(_column, texts))) if any(texts) else None
        if isinstance(maker, Join):
            text = self.text_of(maker.right_columns[column])
            return text and self._carried(maker.right_columns, _column(text))
        if isinstance(maker, Grouped) and (call := maker.measures[column]).function.name in _PICKS:
            text = self.text_of(_column(call.arguments[0]))
            picked = text and replace(call, arguments=(_column(text), *call.arguments[1:]), type=STRING)
            return picked and self._carried(maker.measures, picked)
        return None

    def _of_choice(self, value: Expression) -> Expression | None:
        if isinstance(value, Column):
            return self.text_of(value)
        if isinstance(value, Call) and value.function in (coalesce, empty_to_null):
            if any(map(self._of_choice, value.arguments)):
                raise _Untraceable
        elif isinstance(value, Case):
            results = [*(result for _, result in value.branches), value.otherwise]
            texts = [self._of_choice(result) for result in results]
            if not any(texts):
                return None
            if not all(text or _is_null(result) for text, result in zip(texts, results, strict=True)):
                raise _Untraceable
            *chosen, otherwise = (text or Literal(None, STRING) for text in texts)
            return Case(tuple(zip((condition for condition, _ in value.branches), chosen, strict=True)), otherwise)
        return None

    def _carried(self, added: object, source: object) -> Column:
        """Nothing that was planned before reads the new column, so adding it changes nothing for them."""
        assert isinstance(added, dict)
        column = next((column for column, other in added.items() if other == source), Column(STRING, "stored"))
        added[column] = source
        return column


def _column(text: Expression | None) -> Column:
    if not isinstance(text, Column):
        raise _Untraceable
    return text


def _is_null(value: Expression) -> bool:
    return isinstance(value, Literal) and value.value is None


def _upstream(last: Operator) -> Iterator[Operator]:
    seen, pending = {last}, [last]
    while pending:
        yield (operator := pending.pop())
        pending += [feeder for feeder in operator.inputs if feeder not in seen]
        seen.update(operator.inputs)
