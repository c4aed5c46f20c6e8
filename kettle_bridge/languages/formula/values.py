"""A formula's values and their conversions.

Null stands for #N/A, which a null field raises. It ends the formula with a null result unless a function catches it.
A value's kind can differ from row to row, so it is a tree of choices whose leaves have one kind each.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.locales import default_masks
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.expressions import Call, Case, Expression, Literal, can_fail, when
from kettle_bridge.plan.functions import arithmetic, conversion, formula, formula_extras, java
from kettle_bridge.plan.functions.choice import refuse
from kettle_bridge.plan.functions.logic import any_of, fail, is_null
from kettle_bridge.plan.stream import Field
from kettle_bridge.values.fields import new_field
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, DataType, KettleType

ZERO = Literal(Decimal(0), BIGNUMBER)


class Kind(Enum):
    TEXT = "text"
    NUMBER = "number"  # an Integer, Number or BigNumber
    LOGICAL = "logical"
    DAY = "day"  # what DATE() gives
    MOMENT = "moment"  # what NOW() gives
    TIME = "time"  # what TIME() gives: an instant of which only the time of day counts
    # Fields of these types are of no type to LibFormula, which shows in how it converts them.
    BOOLEAN_FIELD = "Boolean field"
    DATE_FIELD = "Date field"
    NOTHING = "nothing"  # always #N/A or a failure


@dataclass(frozen=True)
class Plain:
    kind: Kind
    value: Expression


@dataclass(frozen=True)
class Choice:
    condition: Expression
    then: "Value"
    otherwise: "Value"


Value = Plain | Choice
NOT_AVAILABLE = Plain(Kind.NOTHING, Literal(None, STRING))


def failure(message: str) -> Plain:
    return Plain(Kind.NOTHING, fail(message=message, returns=STRING))


def nothing_as(plain: Plain, kind: DataType) -> Expression:
    """#N/A or a failure, where a value of that type is wanted."""
    nothing = Literal(None, kind)
    return nothing if isinstance(plain.value, Literal) else when(is_null(plain.value), nothing, nothing)


def leaves(value: Value) -> Iterator[Plain]:
    if isinstance(value, Plain):
        yield value
    else:
        yield from leaves(value.then)
        yield from leaves(value.otherwise)


def branch(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    """#N/A where the condition is."""
    later = otherwise if isinstance(otherwise, Case) else Case((), otherwise)
    return Case(((is_null(condition), Literal(None, then.type)), (condition, then), *later.branches), later.otherwise)


def choose(condition: Expression, then: Value, otherwise: Value) -> Value:
    if isinstance(then, Plain) and isinstance(otherwise, Plain):
        if then.kind is Kind.NOTHING:
            then = Plain(otherwise.kind, nothing_as(then, otherwise.value.type))
        elif otherwise.kind is Kind.NOTHING:
            otherwise = Plain(then.kind, nothing_as(otherwise, then.value.type))
        if (then.kind, then.value.type) == (otherwise.kind, otherwise.value.type):
            return Plain(then.kind, branch(condition, then.value, otherwise.value))
    return Choice(condition, then, otherwise)


def for_each_kind(value: Value, kind: DataType, convert: Callable[[Plain], Expression]) -> Expression:
    if isinstance(value, Choice):
        then, otherwise = (for_each_kind(side, kind, convert) for side in (value.then, value.otherwise))
        return branch(value.condition, then, otherwise)
    return nothing_as(value, kind) if value.kind is Kind.NOTHING else convert(value)


def given(value: Expression, result: Expression) -> Expression:
    """The result, unless the value is #N/A or fails."""
    if isinstance(value, Literal) and value.value is not None:
        return result
    return when(is_null(value), Literal(None, result.type), result)


def in_turn(function: Callable[..., Expression], *arguments: Expression) -> Expression:
    """A call whose arguments are evaluated from left to right, so that #N/A hides a later failure."""
    result = function(*arguments)
    failing = [at for at, argument in enumerate(arguments) if can_fail(argument)]
    before = arguments[: failing[-1]] if failing else ()
    earlier = [each for each in before if not isinstance(each, Literal) or each.value is None]
    if not earlier:
        return result
    if not any(map(can_fail, earlier)):
        return when(any_of(*map(is_null, earlier)), Literal(None, result.type), result)
    return Case(tuple((is_null(each), Literal(None, result.type)) for each in earlier), result)


def decimal(number: Expression) -> Expression:
    """Any number, or a boolean, as a BigNumber."""
    if number.type is BIGNUMBER:
        return number
    if number.type is NUMBER:
        return arithmetic.printed_bignumber(number)
    if number.type is BOOLEAN:
        return branch(number, Literal(Decimal(1), BIGNUMBER), ZERO)
    if isinstance(number, Literal) and number.value is not None:
        return Literal(Decimal(number.value), BIGNUMBER)
    return conversion.cast(number, source=INTEGER, target=BIGNUMBER)


def double(number: Expression) -> Expression:
    if isinstance(number, Call) and number.function is arithmetic.printed_bignumber:
        return number.arguments[0]
    return conversion.cast(number, source=BIGNUMBER, target=NUMBER)


def not_supported(what: str) -> UnsupportedError:
    return UnsupportedError(f"{what} is not supported in a formula", f"Formula: {what}")


def refusal(what: str, kind: KettleType) -> Expression:
    return refuse(reason=str(not_supported(what)), returns=kind)


class Conversions:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.timezone = environment.timezone

    def java_text(self, value: Expression) -> Expression:
        return java_text_of(Field(new_field("value", _kettle_type(value), self.environment), value))

    def text(self, value: Value) -> Expression:
        def convert(plain: Plain) -> Expression:
            if plain.kind is Kind.LOGICAL:
                return conversion.format_boolean(plain.value, true="TRUE", false="FALSE")
            if plain.kind not in (Kind.DAY, Kind.MOMENT, Kind.TIME):
                return self.java_text(plain.value)
            masks = default_masks(self.environment.locale)
            mask = {Kind.DAY: masks.dates[0], Kind.MOMENT: masks.date_times[0], Kind.TIME: masks.times[2]}[plain.kind]
            instant = formula_extras.moment_numbered(self.number_or_null(plain), timezone=self.timezone)
            return conversion.format_date(instant, format=DateFormat(mask, self.environment.locale, self.timezone))

        return for_each_kind(value, STRING, convert)

    def number_or_null(self, plain: Plain) -> Expression:
        """Also null for text that is no number."""
        if plain.kind is Kind.TEXT:
            return formula.number_in(plain.value, locale=self.environment.locale, timezone=self.timezone)
        if plain.value.type is not DATE:
            return decimal(plain.value)
        serial = formula.serial_of(plain.value, timezone=self.timezone)
        if plain.kind is Kind.TIME:
            return formula_extras.day_fraction(serial)
        return formula.whole_part(serial) if plain.kind is Kind.DAY else serial

    def number(self, value: Value, otherwise: Expression | None = None) -> Expression:
        """A BigNumber. Text that is no number fails, unless `otherwise` takes its place."""

        def convert(plain: Plain) -> Expression:
            number = self.number_or_null(plain)
            if plain.kind is not Kind.TEXT:
                return number
            instead = otherwise or fail(plain.value, message="this text is not a number: ", returns=BIGNUMBER)
            return given(plain.value, when(is_null(number), instead, number))

        return for_each_kind(value, BIGNUMBER, convert)

    def integer(self, value: Value) -> Expression:
        """As Java's `intValue`."""

        def convert(plain: Plain) -> Expression:
            if plain.value.type is NUMBER:
                return java.truncate_to_int(plain.value)
            return java.low_32_bits(conversion.cast(self.number(plain), source=BIGNUMBER, target=INTEGER))

        return for_each_kind(value, INTEGER, convert)

    def logical(self, value: Value) -> Expression:
        def convert(plain: Plain) -> Expression:
            if plain.value.type is BOOLEAN:
                return plain.value
            if plain.kind is Kind.TEXT:
                return formula.truth_in(plain.value)
            if plain.kind is Kind.NUMBER:
                return java.compare_numbers(double(decimal(plain.value)), Literal(0.0, NUMBER), operator="!=")
            return given(plain.value, Literal(False, BOOLEAN))

        return for_each_kind(value, BOOLEAN, convert)

    def day(self, value: Value) -> Expression:
        """The start of the day."""

        def convert(plain: Plain) -> Expression:
            if plain.value.type is DATE:
                return formula.day_of(plain.value, timezone=self.timezone)
            return formula.day_numbered(self.number(plain), timezone=self.timezone)

        return for_each_kind(value, DATE, convert)


def _kettle_type(value: Expression) -> KettleType:
    assert isinstance(value.type, KettleType)
    return value.type
