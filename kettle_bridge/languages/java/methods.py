"""The methods, constructors and constants that a Java expression may use."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from kettle_bridge.errors import RowError
from kettle_bridge.jdk import numbers
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jdk.strings import case_language
from kettle_bridge.languages.java.typed import BOXES, NUMERIC, Typed, not_supported
from kettle_bridge.plan.expressions import Expression, Literal
from kettle_bridge.plan.functions import arithmetic, conversion, dates, java, predicates, random_values, regex, text
from kettle_bridge.plan.functions.logic import all_of
from kettle_bridge.plan.functions.ordering import is_before, is_same, scaled_key
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, KettleType

_ROUNDING = ("UP", "DOWN", "CEILING", "FLOOR", "HALF_UP", "HALF_DOWN", "HALF_EVEN", "UNNECESSARY")
CONSTANTS = {
    "Math.PI": Typed(Literal(math.pi, NUMBER), "double"),
    "Math.E": Typed(Literal(math.e, NUMBER), "double"),
    "Double.NaN": Typed(Literal(math.nan, NUMBER), "double"),
    "Integer.MAX_VALUE": Typed(Literal(numbers.INT_MAX, INTEGER), "int"),
    "Integer.MIN_VALUE": Typed(Literal(numbers.INT_MIN, INTEGER), "int"),
    "Long.MAX_VALUE": Typed(Literal(numbers.LONG_MAX, INTEGER), "long"),
    "Long.MIN_VALUE": Typed(Literal(numbers.LONG_MIN, INTEGER), "long"),
    "Boolean.TRUE": Typed(Literal(True, BOOLEAN), "Boolean"),
    "Boolean.FALSE": Typed(Literal(False, BOOLEAN), "Boolean"),
    **{
        f"BigDecimal.{name}": Typed(Literal(Decimal(value), BIGNUMBER), "BigDecimal")
        for name, value in (("ZERO", 0), ("ONE", 1), ("TEN", 10))
    },
    **{f"BigDecimal.ROUND_{name}": Typed(Literal(mode, INTEGER), "int") for mode, name in enumerate(_ROUNDING)},
    **{f"RoundingMode.{name}": Typed(Literal(mode, INTEGER), "RoundingMode") for mode, name in enumerate(_ROUNDING)},
}
_OWN_DIGITS = ("ar", "hi", "th")
_DATE_PARTS = {
    "getYear": ("year", 1900),
    "getMonth": ("month", 1),
    "getDate": ("day", 0),
    "getDay": ("day_of_week", 1),
    "getHours": ("hour", 0),
    "getMinutes": ("minute", 0),
    "getSeconds": ("second", 0),
}


class _Method(NamedTuple):
    parameters: list[str]
    returns: str
    build: Callable[..., Expression]


class Methods:
    """Names are `Class.method` if static, `Class#method` if not, and `Class.new`. Overloads go narrowest first."""

    def __init__(self, environment: Environment, keep_whole: bool) -> None:
        self.environment = environment
        self.known: dict[str, list[_Method]] = {}
        self.add_text_methods(keep_whole)
        self.add_number_methods()
        self.add_decimal_methods()
        self.add_date_methods()

    def add(self, names: str, parameters: str, returns: str, build: Callable[..., Expression]) -> None:
        for name in names.split():
            self.known.setdefault(name, []).append(_Method(parameters.split(), returns, build))

    def call(self, name: str, target: Typed | None, arguments: list[Typed]) -> Typed:
        if special := self.on_any_object(name, target, arguments):
            return special
        own = [target.present()] if target else []
        for boxing in (False, True):
            for method in self.known.get(name, ()):
                pairs = list(zip(arguments, method.parameters, strict=False))
                if len(arguments) == len(method.parameters) and all(_fits(*pair, boxing) for pair in pairs):
                    values = [given.converted(kind) if kind in NUMERIC else given.present() for given, kind in pairs]
                    return Typed(method.build(*own, *values), method.returns)
        raise not_supported(f"{name.replace('#', '.')}({', '.join(argument.type for argument in arguments)})")

    def on_any_object(self, name: str, target: Typed | None, arguments: list[Typed]) -> Typed | None:
        """The methods that take any type, or null."""
        method = name.partition("#")[2]
        if name == "String.valueOf" and len(arguments) == 1 and arguments[0].type != "null":
            return Typed(arguments[0].text(self.environment), "String")
        if name == "String.format" and arguments:
            return self.formatted(*arguments)
        if target is None or target.is_primitive:
            return None
        own = Typed(target.present(), target.type)
        if method == "toString" and not arguments:
            return Typed(own.text(self.environment), "String")
        if len(arguments) != 1:
            return None
        other, kind = arguments[0].value, BOXES.get(arguments[0].type, arguments[0].type)
        if name == "String#equalsIgnoreCase" and kind == "String":
            return Typed(all_of(java.same_ignoring_case(own.value, other)), "boolean")
        if method != "equals" or not {kind, own.type} <= {*BOXES.values(), "String", "Date", "BigDecimal", "null"}:
            return None
        if kind != own.type:
            return Typed(
                all_of(is_same(own.value, own.value), is_same(other, other), Literal(False, BOOLEAN)), "boolean"
            )
        keys = [scaled_key(side) if kind == "BigDecimal" else side for side in (own.value, other)]
        return Typed(is_same(*keys), "boolean")

    def add_text_methods(self, keep_whole: bool) -> None:
        add, language = self.add, case_language(self.environment.locale)
        add("String.new", "String", "String", _same)
        add("String#length", "", "int", text.length)
        add("String#isEmpty", "", "boolean", conversion.is_empty)
        add("String#trim", "", "String", java.trim_controls)
        add("String#toUpperCase", "", "String", partial(text.upper, language=language))
        add("String#toLowerCase", "", "String", partial(text.lower, language=language))
        add("String#concat", "String", "String", text.concat)
        add("String#contains", "String", "boolean", predicates.contains)
        add("String#startsWith", "String", "boolean", predicates.starts_with)
        add("String#endsWith", "String", "boolean", predicates.ends_with)
        add("String#compareTo", "String", "int", java.order_of)
        add("String#hashCode", "", "int", java.hash_code)
        add("String#charAt", "int", "char", java.unit_at)
        add("String#matches", "String", "boolean", _matches)
        add("String#replace", "String String", "String", _replace)
        add("String#replace", "char char", "String", lambda own, *units: _replace(own, *map(java.unit_text, units)))
        add("String#replaceAll", "String String", "String", _replace_all)
        add("String#replaceFirst", "String String", "String", partial(java.replace_pattern, first_only=True))
        for more in ("", " int"):
            add("String#substring", f"int{more}", "String", partial(java.cut, keep_whole=keep_whole))
            add("String#split", f"String{more}", "String[]", java.split_by_pattern)
            add("String#indexOf", f"String{more}", "int", java.index_of)
            add("String#indexOf", f"char{more}", "int", partial(_with_unit, java.index_of))
        add("String#lastIndexOf", "String", "int", java.last_index_of)
        add("String#lastIndexOf", "char", "int", partial(_with_unit, java.last_index_of))

    def add_number_methods(self) -> None:
        add = self.add
        for kind, parse in (
            ("int", partial(java.parse_long, bits=32)),
            ("long", partial(java.parse_long, bits=64)),
            ("double", java.parse_double),
        ):
            box = BOXES[kind]
            add(f"{box}.valueOf {box}.new", kind, box, _same)
            add(f"{box}.valueOf {box}.new", "String", box, parse)
            add(f"{box}.parse{kind.capitalize()}", "String", kind, parse)
            add(f"{box}.toString", kind, "String", conversion.java_string)
            for other in NUMERIC[1:]:
                add(f"{box}#{other}Value", "", other, partial(_converted, kind, other))
            add("Math.abs", kind, kind, _absolute_int if kind == "int" else arithmetic.absolute)
            add("Math.max", f"{kind} {kind}", kind, partial(java.extreme, greatest=True))
            add("Math.min", f"{kind} {kind}", kind, partial(java.extreme, greatest=False))
        add("Long#compareTo", "Long", "int", java.order_of)
        add("Boolean.valueOf Boolean.new", "boolean", "Boolean", _same)
        add("Boolean#booleanValue", "", "boolean", _same)
        for name, parameters in (("Double.isNaN", "double"), ("Double#isNaN", "")):
            add(name, parameters, "boolean", lambda number: is_same(number, Literal(math.nan, NUMBER)))
        add("Math.floor", "double", "double", arithmetic.floor)
        add("Math.ceil", "double", "double", arithmetic.ceiling)
        add("Math.rint", "double", "double", java.round_half_even)
        add("Math.sqrt", "double", "double", arithmetic.square_root)
        add("Math.pow", "double double", "double", java.power)
        add("Math.round", "long", "int", java.round_as_float)
        add("Math.round", "double", "long", _cast(NUMBER, INTEGER))

    def add_decimal_methods(self) -> None:
        add = self.add
        add("BigDecimal.valueOf BigDecimal.new", "long", "BigDecimal", _cast(INTEGER, BIGNUMBER))
        add("BigDecimal.valueOf", "double", "BigDecimal", arithmetic.printed_bignumber)
        add("BigDecimal.new", "double", "BigDecimal", arithmetic.exact_bignumber)
        add("BigDecimal.new", "String", "BigDecimal", java.parse_decimal)
        for operation in (arithmetic.add, arithmetic.subtract, arithmetic.multiply):
            add(f"BigDecimal#{operation.name}", "BigDecimal", "BigDecimal", operation)
        add("BigDecimal#abs", "", "BigDecimal", arithmetic.absolute)
        add("BigDecimal#negate", "", "BigDecimal", partial(arithmetic.multiply, Literal(Decimal(-1), BIGNUMBER)))
        add("BigDecimal#compareTo", "BigDecimal", "int", java.order_of)
        add("BigDecimal#signum", "", "int", lambda own: java.order_of(own, Literal(Decimal(0), BIGNUMBER)))
        add("BigDecimal#doubleValue", "", "double", _cast(BIGNUMBER, NUMBER))
        add("BigDecimal#longValue", "", "long", _cast(BIGNUMBER, INTEGER))
        add("BigDecimal#intValue", "", "int", lambda own: java.low_32_bits(_cast(BIGNUMBER, INTEGER)(own)))
        one = Literal(Decimal(1), BIGNUMBER)
        for mode in ("int", "RoundingMode"):
            add("BigDecimal#divide", f"BigDecimal int {mode}", "BigDecimal", java.divide_to_scale)
            add(
                "BigDecimal#setScale",
                f"int {mode}",
                "BigDecimal",
                lambda own, *how: java.divide_to_scale(own, one, *how),
            )

    def add_date_methods(self) -> None:
        add = self.add
        add("Date.new", "long", "Date", _cast(INTEGER, DATE))
        add("Date.new", "", "Date", random_values.now)
        add("System.currentTimeMillis", "", "long", lambda: _cast(DATE, INTEGER)(random_values.now()))
        add("Date#getTime", "", "long", _cast(DATE, INTEGER))
        add("Date#before", "Date", "boolean", is_before)
        add("Date#after", "Date", "boolean", lambda own, other: is_before(other, own))
        add("Date#compareTo", "Date", "int", java.order_of)
        for name, (part, first) in _DATE_PARTS.items():
            add(f"Date#{name}", "", "int", partial(self.date_part, part, first))
        add("SimpleDateFormat.new", "String", "SimpleDateFormat", _same)
        add(
            "SimpleDateFormat#format",
            "Date",
            "String",
            lambda mask, date: conversion.format_date(date, format=self.date_format(mask)),
        )
        add(
            "SimpleDateFormat#parse",
            "String",
            "Date",
            lambda mask, value: java.read_date(value, format=self.date_format(mask)),
        )

    def date_part(self, part: str, first: int, date: Expression) -> Expression:
        number = dates.date_part(date, part=part, timezone=self.environment.timezone)
        return arithmetic.subtract(number, Literal(first, INTEGER)) if first else number

    def date_format(self, mask: Expression) -> DateFormat:
        if not isinstance(mask, Literal):
            raise not_supported("a date mask that is not constant")
        format = DateFormat(mask.value, self.environment.locale, self.environment.timezone, True)
        try:
            format.format(0)
        except MalformedMaskError:
            raise not_supported(f"the malformed mask '{mask.value}'") from None
        return format

    def formatted(self, template: Typed, *values: Typed) -> Typed:
        """`String.format`, for text and whole numbers."""
        if template.type != "String" or not isinstance(template.value, Literal) or not values:
            raise not_supported("String.format without values and a constant format")
        pieces: list[Expression] = []
        remaining = iter(values)
        for piece in re.findall("%%|%[^a-zA-Z%]*.?|[^%]+", template.value.value):
            if piece[0] != "%" or piece == "%%":
                pieces.append(Literal(piece.replace("%%", "%"), STRING))
                continue
            value, whole = next(remaining, None), re.fullmatch("%(?:0([1-9][0-9]?))?d", piece)
            if value and value.type not in ("null", "String[]") and piece == "%s":
                pieces.append(value.text(self.environment))
            elif (
                value
                and whole
                and value.primitive_type in ("int", "long")
                and self.environment.locale[:2] not in _OWN_DIGITS
            ):
                pieces.append(java.zero_padded(value.value, width=int(whole[1] or 1)))
            else:
                raise not_supported(f"{piece} in String.format")
        if not pieces or next(remaining, None):
            raise not_supported("String.format with spare values")
        return Typed(text.concat(Literal("", STRING), *pieces), "String")


def _fits(argument: Typed, parameter: str, boxing: bool) -> bool:
    given = argument.primitive_type if boxing and parameter in (*NUMERIC, "boolean") else argument.type
    if given in NUMERIC and parameter in NUMERIC:
        return NUMERIC.index(given) <= NUMERIC.index(parameter)
    return parameter in (given, BOXES.get(given) if boxing else None)


def _same(value: Expression) -> Expression:
    return value


def _cast(source: KettleType, target: KettleType) -> Callable[[Expression], Expression]:
    return partial(conversion.cast, source=source, target=target)


def _converted(source: str, target: str, value: Expression) -> Expression:
    return Typed(value, source).converted(target)


def _absolute_int(number: Expression) -> Expression:
    return java.low_32_bits(arithmetic.absolute(number))


def _with_unit(search: Callable[..., Expression], own: Expression, unit: Expression, *rest: Expression) -> Expression:
    return search(own, java.unit_text(unit), *rest)


def _is_valid(pattern: Expression, replacement: Expression | None = None) -> bool:
    """Whether both are constant, and such that no row can fail on them."""
    if not isinstance(pattern, Literal) or not isinstance(replacement, Literal | None):
        return False
    try:
        compile_java(pattern.value).template(replacement.value if replacement else "")
    except RowError:
        return False
    return True


def _matches(own: Expression, pattern: Expression) -> Expression:
    if isinstance(pattern, Literal) and _is_valid(pattern):
        return regex.matches(own, pattern=pattern.value)
    return predicates.matches_given(own, pattern, like=False)


def _replace(own: Expression, old: Expression, new: Expression) -> Expression:
    if isinstance(old, Literal) and isinstance(new, Literal) and old.value:
        return text.replace(own, old=old.value, new=new.value)
    return java.replace_text(own, old, new)


def _replace_all(own: Expression, pattern: Expression, replacement: Expression) -> Expression:
    if isinstance(pattern, Literal) and isinstance(replacement, Literal) and _is_valid(pattern, replacement):
        return regex.replace_matches(own, pattern=pattern.value, replacement=replacement.value)
    return java.replace_pattern(own, pattern, replacement, first_only=False)
