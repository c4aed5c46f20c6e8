"""Kettle's script functions, and JavaScript's own global ones."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.calendar import calendar_of
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import GENERAL_MASK, NumberFormat
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jdk.strings import case_language
from kettle_bridge.jdk.zones import DAY
from kettle_bridge.languages.javascript.compiler.strings import after, integer, piece, reopened, text_constant
from kettle_bridge.languages.javascript.compiler.values import (
    Kind,
    NotCompilableError,
    Row,
    Value,
    both,
    compared,
    double,
    number,
    require,
    string,
)
from kettle_bridge.languages.javascript.context import Surroundings
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import arithmetic, conversion, dates, java, javascript, regex, text
from kettle_bridge.plan.functions.logic import coalesce, is_not_null, is_null, negate
from kettle_bridge.values.types import DATE, INTEGER, NUMBER, STRING

_MILLISECONDS = {"ss": 1000, "mi": 60_000, "hh": 3_600_000}
_DECIMAL = r"-?[0-9]{1,30}(\.[0-9]{1,30})?"
# Before this instant, in the year 1653, months are not counted as they are today.
_GREGORIAN = -(10**13)


class Library:
    def __init__(self, row: Row, surroundings: Surroundings) -> None:
        self.row, self.surroundings = row, surroundings
        self.environment = environment = surroundings.environment
        self.zone = {"timezone": environment.timezone}
        language = case_language(environment.locale)
        unary = {"abs": arithmetic.absolute, "ceil": arithmetic.ceiling, "floor": arithmetic.floor}
        self.functions: dict[str, Callable[..., Value]] = {
            "trim": partial(self.changed_text, partial(text.trim, side="both")),
            "upper": partial(self.changed_text, partial(text.upper, language=language)),
            "lower": partial(self.changed_text, partial(text.lower, language=language)),
            "lpad": partial(self.padded, "left"),
            "rpad": partial(self.padded, "right"),
            "initCap": lambda value: self.changed_text(
                partial(text.init_cap, language=language), row.whole_characters(row.text(value))
            ),
            "substr": self.substr,
            "indexOf": self.index_of,
            "replace": self.replaced,
            **{name: partial(self.of_number, change, math.nan) for name, change in unary.items()},
            **{f"Math.{name}": partial(self.of_number, change, 0) for name, change in unary.items()},
            "Math.sqrt": partial(self.of_number, arithmetic.square_root, 0),
            "Math.round": partial(self.of_number, self.rounded, 0),
            "Math.max": partial(self.extreme, True),
            "Math.min": partial(self.extreme, False),
            "isNaN": lambda value: Value(Kind.BOOLEAN, compared("!=", *[row.stored(row.number(value))] * 2)),
            "String": row.text,
            "Number": partial(self.parsed, _DECIMAL),
            "parseFloat": partial(self.parsed, _DECIMAL),
            "parseInt": partial(self.parsed, r"-?(0|[1-9][0-9]{0,14})"),
            "num2str": self.num2str,
            "str2num": self.str2num,
            "date2str": self.date2str,
            "str2date": self.str2date,
            "year": partial(self.date_part, "year", 0),
            "month": partial(self.date_part, "month", -1),
            "quarter": partial(self.date_part, "quarter", 0),
            "week": self.week,
            "dateAdd": self.date_add,
            "dateDiff": self.date_difference,
            "getVariable": self.variable,
        }

    def changed_text(self, change: Callable[[Expression], Expression], value: Value) -> Value:
        source = self.row.text_or_null(value)
        return reopened(source.holding(change(source.expression)))

    def padded(self, side: str, value: Value, filler: Value, size: Value) -> Value:
        require(len(text_constant(filler)) == 1 and filler.constant.isascii())
        require(size.expression.type is INTEGER and 0 <= size.constant <= 1000)
        return self.changed_text(partial(text.pad, side=side, filler=filler.constant, size=size.constant), value)

    def substr(self, value: Value, start: Value, count: Value | None = None) -> Value:
        first, size = self.position(start), self.position(count or number(2**30))
        source = self.row.text_or_null(value)
        source = replace(source, expression=self.row.stored(source.expression))
        if not isinstance(first, Literal) or first.value:
            self.row.leave_to_engine(compared("<", text.length(source.expression), first))
        return piece(self.row, source, first, after(first, size))

    def position(self, value: Value) -> Expression:
        """Rows in which it is not a plain count are left to the engine."""
        if isinstance(value.expression, Literal):
            require(value.expression.type is INTEGER and 0 <= value.constant <= 2**30)
            return value.expression
        given, whole = self.row.stored(self.row.number(value, math.nan)), self.row.stored(integer(self.row, value))
        in_range = both(compared(">=", whole, 0), compared("<=", whole, 2**30))
        is_plain = self.row.stored(both(compared("==", given, whole), in_range))
        self.row.leave_to_engine(negate(is_plain))
        return self.row.stored(when(is_plain, whole, Literal(0, INTEGER)))

    def index_of(self, value: Value, part: Value) -> Value:
        texts = (self.row.whole_characters(self.row.text_or_null(each)).expression for each in (value, part))
        return number(coalesce(java.index_of(*texts), Literal(-1, INTEGER)))

    def replaced(self, value: Value, *pairs: Value) -> Value:
        require(pairs and len(pairs) % 2 == 0)
        source = self.row.whole_characters(self.row.text_or_null(value))
        for pattern, new in zip(*(map(text_constant, pairs[at::2]) for at in (0, 1)), strict=True):
            try:
                compiled = compile_java(pattern)
                compiled.template(new)
            except (RowError, UnsupportedError):
                raise NotCompilableError from None
            if compiled.plain_text and "$" not in new and "\\" not in new:
                source = source.holding(text.replace(source.expression, old=compiled.plain_text, new=new))
            else:  # Java's patterns can cut a character in two.
                source = self.row.whole_characters(replace(source, cut_from=(source.expression,)))
                source = source.holding(regex.replace_matches(source.expression, pattern=pattern, replacement=new))
        return source

    def of_number(self, change: Callable[[Expression], Expression], if_null: float, value: Value) -> Value:
        return number(change(double(self.row.number(value, if_null))))

    def rounded(self, value: Expression) -> Expression:
        """Halves go up. Rhino's result is no larger than a long."""
        value = self.row.stored(value)
        below, size = arithmetic.floor(value), arithmetic.absolute(value)
        nearest = when(compared(">=", arithmetic.subtract(value, below), 0.5), arithmetic.ceiling(value), below)
        limit = when(compared("<", value, 0), Literal(-(2.0**63), NUMBER), Literal(2.0**63, NUMBER))
        return when(both(compared(">", size, 2.0**63), compared("<", size, math.inf)), limit, nearest)

    def extreme(self, greatest: bool, left: Value, right: Value) -> Value:
        return number(java.extreme(*(double(self.row.number(side)) for side in (left, right)), greatest=greatest))

    def parsed(self, pattern: str, value: Value) -> Value:
        """Text in any form but the plainest is left to the engine."""
        source = self.row.stored(self.row.text(value).expression)
        is_plain = self.row.stored(regex.matches(source, pattern=pattern))
        self.row.leave_to_engine(negate(is_plain))
        if value.kind is Kind.NUMBER:  # As text, -0 has lost its sign.
            self.row.leave_to_engine(compared("==", value.expression, 0))
        return number(java.parse_double(when(is_plain, source, Literal(None, STRING))))

    def number_format(self, mask: Value | None) -> NumberFormat:
        format = NumberFormat(text_constant(mask) if mask else GENERAL_MASK, self.environment.locale)
        _require_valid(lambda: format.format(0))
        return format

    def date_format(self, mask: Value) -> DateFormat:
        environment = self.environment
        format = DateFormat(text_constant(mask), environment.locale, environment.timezone, True, environment.timezone)
        _require_valid(format.check_supported)
        return format

    def num2str(self, value: Value, mask: Value | None = None) -> Value:
        require(value.kind is Kind.NUMBER)
        source = self.row.stored(double(value.expression))
        self.row.leave_to_engine(compared("!=", source, source))
        made = conversion.format_number(source, format=self.number_format(mask))
        return Value(Kind.STRING, made, self.row.may_be_null(value))

    def read(self, parse: Callable[[Expression], Expression], value: Value) -> Expression:
        """Null for null. Text that cannot be read is left to the engine, which fails on it."""
        source = self.row.stored(
            self.row.if_reached(self.row.whole_characters(self.row.text_or_null(value)).expression)
        )
        made = self.row.stored(parse(source))
        self.row.leave_to_engine(both(is_not_null(source), is_null(made)))
        return made

    def str2num(self, value: Value, mask: Value | None = None) -> Value:
        require(mask is None or mask.constant != "null")
        made = self.read(partial(javascript.leading_number, format=self.number_format(mask)), value)
        return number(coalesce(made, Literal(math.nan, NUMBER)))

    def str2date(self, value: Value, mask: Value) -> Value:
        made = self.read(partial(javascript.leading_date, format=self.date_format(mask)), value)
        return Value(Kind.DATE, made, self.row.may_be_null(value))

    def date(self, value: Value) -> Expression:
        require(value.kind is Kind.DATE)
        return value.expression

    def date2str(self, value: Value, mask: Value) -> Value:
        made = conversion.format_date(self.row.if_reached(self.date(value)), format=self.date_format(mask))
        return Value(Kind.STRING, made, self.row.may_be_null(value))

    def nan_for_null(self, made: Expression, *arguments: Value) -> Value:
        is_known = not any(map(self.row.may_be_null, arguments))
        return number(double(made) if is_known else coalesce(double(made), Literal(math.nan, NUMBER)))

    def date_part(self, part: str, shift: int, value: Value) -> Value:
        made = dates.date_part(self.date(value), part=part, **self.zone)
        return self.nan_for_null(arithmetic.add(made, Literal(shift, INTEGER)) if shift else made, value)

    def week(self, value: Value) -> Value:
        calendar = calendar_of(self.environment)
        rules = {"first_weekday": calendar.first_weekday, "days_in_first_week": calendar.days_in_first_week}
        return self.nan_for_null(dates.week_of_year(self.date(value), **self.zone, **rules), value)

    def date_add(self, value: Value, unit: Value, amount: Value) -> Value:
        row, name = self.row, text_constant(unit).lower()
        start, count = row.stored(self.date(value)), row.stored(integer(row, amount))
        if isinstance(count, Literal):
            require(abs(count.value) < 10_000 or name in _MILLISECONDS)
        elif name not in _MILLISECONDS:
            row.leave_to_engine(compared(">=", arithmetic.absolute(count), 10_000))
        if name in _MILLISECONDS:
            made: Expression = dates.add_time(start, count, milliseconds=_MILLISECONDS[name])
        else:
            require(name in ("d", "w", "m", "y"))
            steps = arithmetic.multiply(count, Literal({"w": 7, "y": 12}[name], INTEGER)) if name in "wy" else count
            made = (dates.add_days if name in "dw" else dates.add_months)(start, steps, **self.zone)
        if name in ("m", "y"):
            row.leave_to_engine(compared("<", conversion.cast(start, source=DATE, target=INTEGER), _GREGORIAN))
            made = when(compared("==", count, 0), start, made)
        made = when(row.is_null(amount), Literal(None, DATE), made) if row.may_be_null(amount) else made
        return Value(Kind.DATE, made, row.may_be_null(value) or row.may_be_null(amount))

    def date_difference(self, first: Value, last: Value, unit: Value) -> Value:
        name, start, end = text_constant(unit).lower(), self.date(first), self.date(last)

        def between(part: str) -> Expression:
            return arithmetic.subtract(*(dates.date_part(each, part=part, **self.zone) for each in (end, start)))

        if name == "y":
            made = between("year")
        elif name == "m":
            made = arithmetic.add(arithmetic.multiply(between("year"), Literal(12, INTEGER)), between("month"))
        else:
            require(name != "wd" and (self.environment.get("KETTLE_DATEDIFF_DST_AWARE") or "N") == "N")
            size = (_MILLISECONDS | {"w": 7 * DAY}).get(name, DAY)
            made = dates.clock_difference(end, start, milliseconds=size, **self.zone)
        return self.nan_for_null(made, first, last)

    def variable(self, name: Value, otherwise: Value) -> Value:
        found = self.surroundings.variable(text_constant(name))
        # As a constant, a password would show in the plan.
        require(found is None or self.surroundings.redact(found) == found)
        return string(text_constant(otherwise) if found is None else found)


def _require_valid(check: Callable[[], object]) -> None:
    try:
        check()
    except (MalformedMaskError, UnsupportedError):
        raise NotCompilableError from None
