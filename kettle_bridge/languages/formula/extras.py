"""A formula's rarer functions."""

import re
from functools import partial

from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.locales import default_masks, java_locale_tag
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.zones import zone_ids
from kettle_bridge.languages.formula import operators
from kettle_bridge.languages.formula.functions import ANY_NUMBER, Functions, constant
from kettle_bridge.languages.formula.values import (
    ZERO,
    Kind,
    Plain,
    Value,
    double,
    for_each_kind,
    given,
    in_turn,
    not_supported,
    refusal,
)
from kettle_bridge.plan.expressions import Expression, Literal, when
from kettle_bridge.plan.functions import arithmetic, conversion, formula, formula_extras, java, random_values
from kettle_bridge.plan.functions.logic import fail
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, STRING


class AllFunctions(Functions):
    def add_extras(self) -> None:
        add, convert, zone = self.add_plain, self.convert, {"timezone": self.convert.timezone}
        for name in ("CODE", "UNICODE"):
            add(name, "t", formula_extras.first_code)
        add("UNICHAR", "i", formula_extras.character_with_code)
        add("CLEAN", "t", formula_extras.printable)
        add("ASC", "t", formula_extras.half_width)
        add("URLENCODE", "t", formula_extras.url_encoded)
        add("LIKE", "tt", formula_extras.is_like)
        self.add("DOLLAR", 1, 2, self.currency)
        self.add("MESSAGE", 1, ANY_NUMBER, self.message)
        self.add("ERROR", 1, 1, lambda why: Plain(Kind.NOTHING, _failing(convert.text(why))))

        self.add("VAR", 2, ANY_NUMBER, self.variance)
        self.add("COUNT", 1, ANY_NUMBER, self.count)
        self.add("COUNTA", 1, ANY_NUMBER, lambda *values: Plain(Kind.NUMBER, Literal(len(values), INTEGER)))
        self.add("COUNTBLANK", 1, 1, lambda value: Plain(Kind.NUMBER, given(self.presence(value), ZERO)))
        self.add("SUMA", 1, ANY_NUMBER, partial(self.of_any_type, "SUM"))
        self.add("AVERAGEA", 1, ANY_NUMBER, partial(self.of_any_type, "AVERAGE"))
        self.add("MAXA", 1, ANY_NUMBER, partial(self.of_any_type, "MAX"))
        self.add("MINA", 1, ANY_NUMBER, partial(self.of_any_type, "MIN"))

        def serial(text: Expression) -> Expression:
            return convert.number(Plain(Kind.TEXT, text))

        now = random_values.now
        add("YESTERDAY", "", lambda: formula_extras.day_before(now(), **zone))
        add("PREVWEEKDAY", "I", lambda kind=None: formula_extras.day_before(now(), kind or Literal(1, INTEGER), **zone))
        add("TIME", "iii", lambda *parts: formula_extras.time_on(now(), *parts, **zone), kind=Kind.TIME)
        add("DATETIMEVALUE", "t", lambda text: formula_extras.moment_numbered(serial(text), **zone), kind=Kind.MOMENT)
        add("TIMEVALUE", "t", lambda text: formula.time_numbered(serial(text), **zone), kind=Kind.TIME)
        self.add("PARSEDATE", 2, 4, self.parse_date)

    def currency(self, value: Value, places: Value | None = None) -> Value:
        locale = self.convert.environment.locale
        mask = default_masks(locale).currency
        if places is not None:
            count = constant(places, INTEGER, "DOLLAR")
            if count > 300:
                raise not_supported("DOLLAR with so many places")
            mask = re.sub(r"#0(\.[0#]+)?", "#0." + "0" * count if count else "#0", mask)
        return self.formatted(value, NumberFormat(mask, locale))

    def message(self, pattern: Value, *values: Value) -> Value:
        """Java's `MessageFormat`, with plain places such as {0}."""
        locale, masks = self.convert.environment.locale, default_masks(self.convert.environment.locale)

        def written(plain: Plain) -> Expression:
            if plain.kind is Kind.NUMBER:
                return conversion.format_number(plain.value, format=NumberFormat(masks.number, locale))
            if plain.value.type is DATE:
                format = DateFormat(masks.date_times[3], locale, self.convert.timezone)
                return conversion.format_date(plain.value, format=format)
            return self.convert.java_text(plain.value)

        texts = [for_each_kind(value, STRING, written) for value in values]
        pieces: list[Expression] = [given(text, Literal("", STRING)) for text in texts]
        for token in re.findall(r"(?s)''|'(?:[^']|'')*'?|\{\d{1,4}\}|\{|[^'{]+", constant(pattern, STRING, "MESSAGE")):
            if token == "{":
                raise not_supported("MESSAGE with a format inside braces")
            if token[0] == "{":
                at = int(token[1:-1])
                pieces.append(texts[at] if at < len(texts) else Literal(f"{{{at}}}", STRING))
            else:
                pieces.append(Literal(re.sub("'('?)", r"\1", token), STRING))
        return Plain(Kind.TEXT, operators.joined(Literal("", STRING), *pieces))

    def variance(self, *values: Value) -> Value:
        numbers = [double(self.convert.number(value)) for value in values]
        return Plain(Kind.NUMBER, arithmetic.exact_bignumber(in_turn(formula_extras.variance, *numbers)))

    def count(self, *values: Value) -> Value:
        """Of the values that can be read as numbers."""
        unusable = [self.attempt(Plain(Kind.NUMBER, self.convert.number(value)))[1] for value in values]
        ones = [Plain(Kind.NUMBER, when(each, Literal(0, INTEGER), Literal(1, INTEGER))) for each in unusable]
        return self.known["SUM"].build(*ones)

    def of_any_type(self, name: str, *values: Value) -> Value:
        """Text that is no number counts as zero. What a sum makes of a failure depends on how it was written."""
        numbers = [self.convert.number(value, ZERO) for value in values]
        if name in ("SUM", "AVERAGE"):
            refused = refusal(f"a failure inside {name}A", BIGNUMBER)
            numbers = [
                when(self.attempt(each)[0], refused, number) for each, number in zip(values, numbers, strict=True)
            ]
        return self.known[name].build(*(Plain(Kind.NUMBER, number) for number in numbers))

    def parse_date(self, value: Value, *settings: Value) -> Value:
        texts = [constant(each, STRING, "PARSEDATE") for each in settings]
        mask, locale, zone = texts + ["", "", self.convert.timezone][len(texts) :]
        if len(settings) == 3 and zone not in zone_ids():
            raise not_supported(f"PARSEDATE in the time zone '{zone}'")
        locale = java_locale_tag(locale.strip()) if locale else self.convert.environment.locale
        format, text = DateFormat(mask, locale, zone), self.convert.text(value)
        try:
            format.parse("")
        except MalformedMaskError:
            return Plain(Kind.NOTHING, given(text, _failing(Literal(f"the mask '{mask}' is malformed", STRING))))
        return Plain(Kind.MOMENT, java.read_date(text, format=format))


def _failing(why: Expression) -> Expression:
    return given(why, fail(why, message="", returns=STRING))
