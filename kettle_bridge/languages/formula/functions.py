"""A formula's functions."""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import partial, reduce
from typing import Any, NamedTuple

from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.strings import case_language
from kettle_bridge.languages.formula import operators
from kettle_bridge.languages.formula.values import (
    NOT_AVAILABLE,
    ZERO,
    Conversions,
    Kind,
    Plain,
    Value,
    branch,
    choose,
    decimal,
    double,
    failure,
    for_each_kind,
    given,
    in_turn,
    not_supported,
    refusal,
)
from kettle_bridge.plan.expressions import Case, Expression, Literal
from kettle_bridge.plan.functions import arithmetic, conversion, dates, formula, java, predicates, random_values, text
from kettle_bridge.plan.functions.logic import is_null, negate
from kettle_bridge.plan.functions.ordering import is_same
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, STRING

# LibFormula has these too. Any other name is a mistake.
REFUSED = frozenset(
    """
    ACOS ACOSH ASIN ATAN ATAN2 COS EXP LN LOG LOG10 SIN URLBUILDER HASCHANGED INDEX CSVTEXT CSVARRAY NORMALIZEARRAY
    SEQUENCEQUOTER ARRAYCONCATENATE ARRAYCONTAINS ARRAYLEFT ARRAYMID ARRAYRIGHT
    """.split()
)
ANY_NUMBER = 10_000
_ONE = Literal(Decimal(1), BIGNUMBER)
_RESULT_KINDS: dict[object, Kind] = {STRING: Kind.TEXT, BOOLEAN: Kind.LOGICAL, DATE: Kind.DAY}

# Evaluates a value apart. Gives whether it fails, and whether it is #N/A or fails.
Attempt = Callable[[Value], tuple[Expression, Expression]]
# Gives the same value, from a column if it has grown too deep.
Shallow = Callable[[Expression], Expression]


class Function(NamedTuple):
    fewest: int
    most: int
    build: Callable[..., Value]


def logical(value: bool | Expression) -> Plain:
    return Plain(Kind.LOGICAL, Literal(value, BOOLEAN) if isinstance(value, bool) else value)


class Functions:
    def __init__(self, convert: Conversions, attempt: Attempt, shallow: Shallow, keep_whole: bool) -> None:
        self.convert, self.attempt, self.shallow = convert, attempt, shallow
        self.known: dict[str, Function] = {}
        self.add_logic()
        self.add_information()
        self.add_math()
        self.add_text(keep_whole)
        self.add_dates()

    def add(self, name: str, fewest: int, most: int, build: Callable[..., Value]) -> None:
        self.known[name] = Function(fewest, most, build)

    def add_plain(
        self, name: str, parameters: str, build: Callable[..., Expression], order: str = "", kind: Kind | None = None
    ) -> None:
        """A function of converted arguments: `t` is text, `n` a number, `i` an int and `d` a day.

        A capital may be left out. `order` gives the positions in the order of evaluation, if that is another.
        """
        converters = {
            "t": self.convert.text,
            "n": self.convert.number,
            "i": self.convert.integer,
            "d": self.convert.day,
        }

        def call(*values: Value) -> Value:
            arguments = [converters[letter](value) for letter, value in zip(parameters.lower(), values, strict=False)]
            result = in_turn(build, *([arguments[int(at)] for at in order] or arguments))
            return Plain(kind or _RESULT_KINDS.get(result.type, Kind.NUMBER), result)

        self.add(name, sum(map(str.islower, parameters)), len(parameters), call)

    def add_logic(self) -> None:
        truth = self.convert.logical
        self.add("TRUE", 0, 0, lambda: logical(True))
        self.add("FALSE", 0, 0, lambda: logical(False))
        self.add("IF", 2, 3, lambda test, then, other=None: choose(truth(test), then, other or logical(False)))
        self.add("NOT", 1, 1, lambda value: logical(given(test := truth(value), negate(test))))
        self.add("AND", 1, ANY_NUMBER, lambda *values: _first_that_is(False, list(map(truth, values))))
        self.add("OR", 1, ANY_NUMBER, lambda *values: _first_that_is(True, list(map(truth, values))))
        self.add("XOR", 1, ANY_NUMBER, self.odd_one_out)
        self.add("IFNA", 2, 2, lambda value, other: choose(is_null(self.presence(value)), other, value))
        self.add("IN", 2, ANY_NUMBER, self.is_among)
        self.add("EQUALS", 2, 2, self.is_among)
        self.add("CHOOSE", 3, 200, self.pick)

    def presence(self, value: Value) -> Expression:
        """Null where the value is #N/A."""
        return for_each_kind(value, BOOLEAN, lambda plain: given(plain.value, Literal(True, BOOLEAN)))

    def odd_one_out(self, *values: Value) -> Value:
        return logical(reduce(lambda *pair: self.shallow(_differ(*pair)), map(self.convert.logical, values)))

    def is_among(self, value: Value, *others: Value) -> Value:
        return _first_that_is(True, [operators.comparison(self.convert, "==", value, other) for other in others])

    def pick(self, index: Value, *values: Value) -> Value:
        number = self.convert.integer(index)
        chosen: Value = failure(f"CHOOSE needs a number from 1 to {len(values)}")
        for at, value in reversed(list(enumerate(values, 1))):
            chosen = choose(given(number, is_same(number, Literal(at, INTEGER))), value, chosen)
        return chosen

    def add_information(self) -> None:
        def is_of(*kinds: Kind) -> Callable[[Value], Plain]:
            def answer(plain: Plain) -> Expression:
                return given(plain.value, Literal(plain.kind in kinds, BOOLEAN))

            return lambda value: logical(for_each_kind(value, BOOLEAN, answer))

        def is_not_available(value: Value) -> Value:
            fails, lacks = self.attempt(value)
            return logical(Case(((fails, Literal(False, BOOLEAN)),), lacks))

        def is_text(value: Value) -> Expression:
            return Case(((self.attempt(value)[1], Literal(False, BOOLEAN)),), is_of(Kind.TEXT)(value).value)

        self.add("NA", 0, 0, lambda: NOT_AVAILABLE)
        self.add("NULL", 0, 0, lambda: NOT_AVAILABLE)
        self.add("ISNA", 1, 1, is_not_available)
        self.add("ISBLANK", 1, 1, is_not_available)
        self.add("ISERR", 1, 1, lambda value: logical(self.attempt(value)[0]))
        self.add("ISERROR", 1, 1, lambda value: logical(self.attempt(value)[1]))
        self.add("ISTEXT", 1, 1, lambda value: logical(is_text(value)))
        self.add("ISNONTEXT", 1, 1, lambda value: logical(negate(is_text(value))))
        self.add("ISNUMBER", 1, 1, is_of(Kind.NUMBER))
        self.add("ISLOGICAL", 1, 1, is_of(Kind.LOGICAL, Kind.BOOLEAN_FIELD))
        self.add_plain("ISODD", "i", formula.is_odd)
        self.add_plain("ISEVEN", "i", lambda number: given(number, negate(formula.is_odd(number))))
        self.add_plain("VALUE", "t", lambda value: self.convert.number(Plain(Kind.TEXT, value)))

    def add_math(self) -> None:
        def over_all(combine: Callable[..., Expression], *values: Value) -> Expression:
            return reduce(lambda *pair: self.shallow(in_turn(combine, *pair)), map(self.convert.number, values))

        def total(*values: Value) -> Expression:
            return over_all(arithmetic.add, Plain(Kind.NUMBER, ZERO), *values)

        def average(*values: Value) -> Expression:
            return formula.divide(total(*values), decimal(Literal(len(values), INTEGER)))

        for name, build in (
            ("MAX", partial(over_all, partial(java.extreme, greatest=True))),
            ("MIN", partial(over_all, partial(java.extreme, greatest=False))),
            ("SUM", total),
            ("AVERAGE", average),
        ):
            self.add(name, 1, ANY_NUMBER, lambda *values, build=build: Plain(Kind.NUMBER, build(*values)))
        self.add("N", 1, 1, lambda value: Plain(Kind.NUMBER, self.convert.number(value, ZERO)))
        self.add_plain("ABS", "n", arithmetic.absolute)
        self.add_plain("INT", "n", formula.whole_part)
        self.add_plain("MOD", "nn", formula.modulo)
        self.add_plain("EVEN", "n", partial(formula.away_from_zero, odd=False))
        self.add_plain("ODD", "n", partial(formula.away_from_zero, odd=True))
        self.add_plain("PI", "", lambda: Literal(Decimal(math.pi), BIGNUMBER))
        self.add_plain("SQRT", "n", lambda number: arithmetic.exact_bignumber(arithmetic.square_root(double(number))))
        self.add_plain("POWER", "nn", lambda *numbers: arithmetic.exact_bignumber(java.power(*map(double, numbers))))

    def add_text(self, keep_whole: bool) -> None:
        add, language = self.add_plain, case_language(self.convert.environment.locale)
        add("LEN", "t", text.length)
        add("UPPER", "t", partial(text.upper, language=language))
        add("LOWER", "t", partial(text.lower, language=language))
        add("TRIM", "t", formula.squeeze)
        add("PROPER", "t", formula.capitalise)
        add("LEFT", "tN", lambda value, length=_ONE: formula.middle(value, _ONE, length, keep_whole=keep_whole))
        add("RIGHT", "tN", lambda value, length=_ONE: formula.rightmost(value, length, keep_whole=keep_whole))
        add("MID", "tnn", partial(formula.middle, keep_whole=keep_whole))
        add("FIND", "ttN", partial(formula.position, wildcards=False))
        add("SEARCH", "ttN", partial(formula.position, wildcards=True))
        add("REPLACE", "tnnt", formula.overwrite, order="3012")
        add("REPT", "tn", formula.repeated, order="10")
        add("STRINGCOUNT", "tt", formula.occurrences)
        add(
            "EXACT",
            "tt",
            partial(formula.exactly_alike, locale=self.convert.environment.locale, timezone=self.convert.timezone),
        )
        add("CHAR", "i", formula.character)
        add("CONTAINS", "tt", predicates.contains)
        add("BEGINSWITH", "tt", predicates.starts_with)
        add("ENDSWITH", "tt", predicates.ends_with)
        self.add("SUBSTITUTE", 3, 4, self.substitute)
        self.add("CONCATENATE", 1, ANY_NUMBER, self.concatenate)
        self.add("TEXT", 1, 2, self.as_text)
        self.add("FIXED", 1, 3, self.fixed)
        self.add("T", 1, 1, lambda value: Plain(Kind.TEXT, for_each_kind(value, STRING, _text_or_empty)))

    def concatenate(self, *values: Value) -> Value:
        return Plain(Kind.TEXT, operators.joined(*map(self.convert.text, values)))

    def substitute(self, *values: Value) -> Value:
        """If there is nothing to look for, the later arguments are not even evaluated."""
        whole, old, new = map(self.convert.text, values[:3])
        if (
            isinstance(old, Literal)
            and isinstance(new, Literal)
            and old.value
            and new.value is not None
            and not values[3:]
        ):
            return Plain(Kind.TEXT, text.replace(whole, old=old.value, new=new.value))
        changed = in_turn(formula.substitute, whole, old, new, *map(self.convert.number, values[3:]))
        return Plain(Kind.TEXT, given(whole, branch(given(old, conversion.is_empty(old)), whole, changed)))

    def as_text(self, value: Value, mask: Value | None = None) -> Value:
        if mask is None:
            return Plain(Kind.TEXT, self.convert.text(value))
        locale, pattern = self.convert.environment.locale, str(constant(mask, STRING, "TEXT"))

        def written(plain: Plain) -> Expression:
            if plain.kind is not Kind.NUMBER and plain.value.type is not DATE:
                return given(plain.value, refusal(f"TEXT of a {plain.kind.value} with a mask", STRING))
            is_date = plain.value.type is DATE
            format = DateFormat(pattern, locale, self.convert.timezone) if is_date else NumberFormat(pattern, locale)
            try:
                format.format(0)
            except MalformedMaskError:
                return given(plain.value, failure(f"the mask '{pattern}' is malformed").value)
            return (conversion.format_date if is_date else conversion.format_number)(plain.value, format=format)

        return Plain(Kind.TEXT, for_each_kind(value, STRING, written))

    def fixed(self, value: Value, places: Value | None = None, ungrouped: Value | None = None) -> Value:
        count = None if places is None else constant(places, INTEGER, "FIXED")
        if not isinstance(count, int | None) or (count or 0) > 300:
            raise not_supported("FIXED with so many places")
        mask = "#0" if ungrouped and constant(ungrouped, BOOLEAN, "FIXED") else "#,##0"
        mask += ".###" if count is None else "." + "0" * count if count else ""
        return self.formatted(value, NumberFormat(mask, self.convert.environment.locale))

    def formatted(self, value: Value, format: NumberFormat) -> Value:
        def written(plain: Plain) -> Expression:
            number = plain.value if plain.kind is Kind.NUMBER else self.convert.number(plain)
            return conversion.format_number(number, format=format)

        return Plain(Kind.TEXT, for_each_kind(value, STRING, written))

    def add_dates(self) -> None:
        add, zone = self.add_plain, {"timezone": self.convert.timezone}
        for part in ("year", "month", "day"):
            add(part.upper(), "d", partial(dates.date_part, part=part, **zone))
        for part in ("hour", "minute", "second"):
            self.add(part.upper(), 1, 1, partial(self.clock_part, part))
        add("DATE", "nnn", partial(formula.make_day, **zone))
        add("DATEVALUE", "t", lambda value: self.convert.day(Plain(Kind.TEXT, value)))
        add("TODAY", "", lambda: formula.day_of(random_values.now(), **zone))
        self.add("NOW", 0, 0, lambda: Plain(Kind.MOMENT, formula.whole_seconds(random_values.now())))
        add("MONTHEND", "d", partial(formula.month_end, **zone))
        add("DAYS", "dd", partial(formula.days_between, **zone))
        add("DATEDIF", "ddt", partial(formula.date_difference, **zone), order="201")
        weekday = partial(dates.date_part, part="day_of_week", **zone)
        add("WEEKDAY", "dI", lambda day, *kind: formula.weekday_number(weekday(day), *kind))

    def clock_part(self, part: str, value: Value) -> Value:
        def of_date(plain: Plain) -> Expression:
            timezone = self.convert.timezone
            is_date = plain.value.type is DATE
            instant = plain.value if is_date else formula.time_numbered(self.convert.number(plain), timezone=timezone)
            return formula.clock_part(instant, part=part, timezone=timezone)

        return Plain(Kind.NUMBER, for_each_kind(value, INTEGER, of_date))


def _first_that_is(wanted: bool, conditions: list[Expression]) -> Plain:
    """Goes through the conditions until one is as wanted, or #N/A."""
    branches: list[tuple[Expression, Expression]] = []
    for condition in conditions:
        branches.append((is_null(condition), Literal(None, BOOLEAN)))
        branches.append((condition if wanted else negate(condition), Literal(wanted, BOOLEAN)))
    return logical(Case(tuple(branches), Literal(not wanted, BOOLEAN)))


def _differ(left: Expression, right: Expression) -> Expression:
    return given(left, given(right, negate(is_same(left, right))))


def _text_or_empty(plain: Plain) -> Expression:
    return plain.value if plain.kind is Kind.TEXT else given(plain.value, Literal("", STRING))


def constant(value: Value, kind: object, function: str) -> Any:
    literal = value.value if isinstance(value, Plain) else None
    if isinstance(literal, Literal) and literal.type is kind and literal.value is not None:
        return literal.value
    raise not_supported(f"{function} with a format that is not constant")
