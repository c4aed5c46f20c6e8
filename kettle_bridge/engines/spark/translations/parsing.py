"""Java's reading of numbers and dates. Usual text takes a short way, and all other text a complete one."""

from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from kettle_bridge.engines.spark.sql import Sql, constant, interpreted, is_ascii, text
from kettle_bridge.engines.spark.translations.arithmetic import TRUNCATE
from kettle_bridge.engines.spark.translations.dates import Moment
from kettle_bridge.engines.spark.translations.regex import literally
from kettle_bridge.engines.spark.translations.registry import NoTranslationError, Scope, require
from kettle_bridge.engines.spark.translations.text import java_digits
from kettle_bridge.engines.spark.translations.zones import instant_of
from kettle_bridge.jdk.calendar import CUTOVER_YEAR
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.date_mask import Part
from kettle_bridge.jdk.locales import locale_named
from kettle_bridge.jdk.number_format import INFINITY, NumberFormat
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.zones import DAY, zone_named
from kettle_bridge.values.types import NUMBER

Mask = TypeVar("Mask")

# Up to 2 to the 30th.
_EXPONENT = (
    r"E-?0*(?:\d{1,9}|10[0-6]\d{7}|107[0-2]\d{6}|1073[0-6]\d{5}|10737[0-3]\d{4}|1073740\d{3}|1073741[0-7]\d\d"
    r"|10737418[01]\d|107374182[0-4])"
)
_DATE_NUMBER = rf"\A[ \t]*(?:-?(?:{INFINITY}|\d+(?:E-?\d{{1,9}})?)|\ufffd)"
# For each letter: the usual digits, which must be in range, and the value where the mask lacks it.
_DATE_FIELDS = {
    "y": (r"(?:1[6-9]|[2-9]\d)\d\d", "1970"),
    "M": (r"\d\d", "01"),
    "d": (r"\d\d", "01"),
    "H": (r"[01]\d|2[0-3]", "00"),
    "m": (r"[0-5]\d", "00"),
    "s": (r"[0-5]\d", "00"),
    "S": (r"\d\d\d", "000"),
}
_CLOCK = {"H": "hour", "m": "minute", "s": "second"}


def _let(name: str, value: str, body: str) -> str:
    """Unlike a column, this is computed only for the rows that get here."""
    return f"transform(array({value}), {name} -> {body})[0]"


def _western(value: object) -> str:
    others = java_digits()[10:]
    return f"translate({value}, {text(others)}, {text('0123456789' * (len(others) // 10))})"


def _exact_long(number: str) -> str:
    """The value of text such as `1.50E1` if that is whole, fits a long and is not zero."""
    digits = f"regexp_extract({number}, '^[^E]*', 0)"
    places = f"length(regexp_extract({number}, '[.]([0-9]*)', 1))"
    zeros = f"length({digits}) - length(trim(TRAILING '0.' FROM {digits}))"
    zeros += f" - IF(contains({digits}, '.') AND NOT contains(trim(TRAILING '0.' FROM {digits}), '.'), 1, 0)"
    exponent = f"coalesce(try_cast(regexp_extract({number}, 'E(.*)', 1) AS BIGINT), 0)"
    fits = f"abs(try_cast({number} AS DOUBLE)) BETWEEN 1 AND 1E19D AND {exponent} + {zeros} >= {places}"
    # Spark cannot read a decimal whose exponent is larger than its number of places.
    longer = f"replace({number}, 'E', concat(IF(contains({number}, '.'), '', '.'), '{'0' * 19}E'))"
    return f"IF({fits}, try_cast(try_cast({longer} AS DECIMAL(38)) AS BIGINT), NULL)"


def read_number(scope: Scope, value: Sql, format: NumberFormat, lenient: bool) -> tuple[str, str]:
    """The text as Java's own parser reads it, or null if it is not made of digits; and its value as a double."""
    layout = _parsed(lambda: format.layout)
    point, separator = format.point, format.separator if layout.group_size else format.point
    is_plain = format.affixes == (("", ""), ("-", "")) and layout.multiplier == 1
    symbols_are_plain = all(len(each) == 1 and not each.isalnum() and each != "-" for each in (point, separator))
    require(is_plain and symbols_are_plain and not lenient, f"reading a number with the mask '{format.mask}'")
    western = scope.bind(f"IF({is_ascii(value)}, {value}, {_western(value)})")
    dot, whole = literally(point), r"\d*+" if separator == point else rf"[\d{literally(separator)}]*+"
    shape = rf"\A-?{whole}(?:{dot}\d++|(?<=\d){dot}?)(?:{_EXPONENT})?\z"
    plain = western if separator == point else f"replace({western}, {text(separator)}, '')"
    plain = plain if point == "." else f"replace({plain}, {text(point)}, '.')"
    plain = scope.bind(f"IF({western} RLIKE {text(shape)}, {plain}, NULL)")
    named = {locale_named(format.locale).not_a_number: "nan", INFINITY: "inf", f"-{INFINITY}": "-inf"}
    by_name = ", ".join(f"{text(name)}, {constant(float(number), NUMBER)}" for name, number in named.items())
    number = scope.bind(f"coalesce(try_cast({plain} AS DOUBLE), try_element_at(map({by_name}), {value}))")
    _fail_if_unread(scope, value, number, "number", format.mask)
    return plain, number


def read_integer(scope: Scope, value: Sql, format: NumberFormat, lenient: bool) -> str:
    plain, number = read_number(scope, value, format, lenient)
    large = f"IF(abs({number}) < {2**53}D, NULL, {interpreted(_exact_long(plain))})"
    return f"coalesce({large}, {TRUNCATE.format(number)})"


def read_date(scope: Scope, value: Sql, format: DateFormat) -> str:
    parts = _parsed(lambda: format.parts)
    letters = [part.text for part in parts if part.width]
    is_plain = all(
        part.is_number and part.text in _DATE_FIELDS and (part.text != "y" or part.width > 2)
        if part.width
        else not any(char.isdecimal() or char == "E" for char in part.text)
        for part in parts
    )
    has_date = len(set(letters)) == len(letters) and set(letters) >= set("yMd")
    require(is_plain and has_date and not format.lenient, f"reading a date with the mask '{format.mask}'")
    given = scope.bind(f"IF({value} = '', NULL, {value})")
    wall_clock = scope.bind(
        f"coalesce({_usual_date(given, parts)}, IF({given} IS NULL, NULL, {_any_date(given, parts)}))"
    )
    instant = scope.bind(instant_of(scope, wall_clock, format.timezone))
    if zone_named(format.timezone).rules:
        # A time that the clocks skipped is wrong only if the mask would show another.
        shown, meant = Moment(scope, instant, format.timezone), Moment(scope, wall_clock, "UTC")
        agree = [f"{shown.part(name)} = {meant.part(name)}" for letter, name in _CLOCK.items() if letter in letters]
        instant = scope.bind(
            f"IF({' AND '.join([f'{shown.day_number} = {meant.day_number}', *agree])}, {instant}, NULL)"
        )
    _fail_if_unread(scope, value, instant, "date", format.mask)
    return instant


def _widths(parts: tuple[Part, ...]) -> list[int]:
    """For each part, how many characters it has if a number follows it directly; else 0."""
    return [part.width * following.is_number for part, following in pairwise((*parts, Part("", 0)))]


def _usual_date(value: str, parts: tuple[Part, ...]) -> str:
    """The wall clock, by way of Spark's own notation; null for any text that is in the least unusual."""
    fields = {letter: text(default) for letter, (_, default) in _DATE_FIELDS.items()}
    pattern, start = "", 1
    for part, width in zip(parts, _widths(parts), strict=True):
        size = len(_DATE_FIELDS[part.text][1]) if part.width else len(part.text)
        require(width in (0, size), "reading a date whose fields have unusual widths")
        if part.width:
            fields[part.text] = f"substring({value}, {start}, {size})"
        pattern += f"(?:{_DATE_FIELDS[part.text][0]})" if part.width else literally(part.text)
        start += size
    day = "{y}, '-', {M}, '-', {d}".format(**fields)
    if any(part.width and part.text in "HmsS" for part in parts):
        clock = "{H}, ':', {m}, ':', {s}, '.', {S}".format(**fields)
        wall_clock = f"unix_millis(try_cast(concat({day}, ' ', {clock}, 'Z') AS TIMESTAMP_LTZ))"
    else:
        wall_clock = f"unix_date(try_cast(concat({day}) AS DATE)) * {DAY}L"
    whole = text(rf"\A{pattern}\z")
    return f"IF({value} RLIKE {whole}, {wall_clock}, NULL)"


def _any_date(value: str, parts: tuple[Part, ...]) -> str:
    steps, letters, literal = [], [], ""
    for part, width in zip(parts, _widths(parts), strict=True):
        if part.width:
            steps.append(f"named_struct('lead', {text(literal)}, 'width', {width})")
            letters.append(part.text)
        literal = "" if part.width else literal + part.text
    rest = "IF(startswith(state.rest, step.lead), substring(state.rest, length(step.lead) + 1), '')"
    window = "CASE WHEN step.width = 0 THEN rest WHEN length(rest) < step.width THEN '' ELSE left(rest, step.width) END"
    advanced = "named_struct('rest', substring(rest, length(found) + 1), 'found', concat(state.found, array(found)))"
    step = _let("rest", rest, _let("found", f"regexp_extract({window}, {text(_DATE_NUMBER)}, 0)", advanced))
    start = f"named_struct('rest', {_western(value)}, 'found', CAST(array() AS ARRAY<STRING>))"
    finish = f"IF(startswith(state.rest, {text(literal)}), state.found, NULL)"
    found = f"aggregate(array({', '.join(steps)}), {start}, (state, step) -> {step}, state -> {finish})"
    # As `intValue()` of what NumberFormat read: a long wraps, and a double is cut. What does not fit is out of range.
    bare = f"replace(trim(LEADING {text(' ' + chr(9))} FROM each), {text(chr(0xFFFD))}, '0')"
    as_int = f"coalesce(shiftright(shiftleft({_exact_long('x')}, 32), 32), try_cast(try_cast(x AS DOUBLE) AS INT))"
    numbers = f"transform(transform({found}, each -> {bare}), x -> {as_int})"
    fields = {letter: f"get(n, {letters.index(letter)})" if letter in letters else "0L" for letter in _DATE_FIELDS}
    return interpreted(_let("n", numbers, _wall_clock(*fields.values())))


def _wall_clock(year: str, month: str, day: str, hour: str, minute: str, second: str, milli: str) -> str:
    """Null where a strict calendar, Julian at first, has no such time."""
    is_leap = f"{year} % 4 = 0 AND ({year} <= {CUTOVER_YEAR} OR {year} % 100 != 0 OR {year} % 400 = 0)"
    last_day = f"CASE WHEN {month} = 2 THEN IF({is_leap}, 29, 28) WHEN {month} IN (4, 6, 9, 11) THEN 30 ELSE 31 END"
    date = f"({year} * 10000 + {month} * 100 + {day})"
    ranges = ((month, 1, 12), (day, 1, last_day), (hour, 0, 23), (minute, 0, 59), (second, 0, 59), (milli, 0, 999))
    checks = [f"{value} BETWEEN {low} AND {high}" for value, low, high in ranges]
    exists = " AND ".join([f"{year} > 0", *checks, f"{date} NOT BETWEEN 15821005 AND 15821014"])
    years = f"({year} - IF({month} < 3, 1, 0))"
    days = f"{years} * 365 + {years} DIV 4 + (153 * pmod({month} - 3, 12) + 2) DIV 5 + {day}"
    days += f" + IF({date} < 15821015, -719471, {years} DIV 400 - {years} DIV 100 - 719469)"
    clock = f"(({hour} * 60 + {minute}) * 60 + {second}) * 1000 + {milli}"
    return f"IF({exists}, try_add(try_multiply({days}, {DAY}L), {clock}), NULL)"


def _parsed(read_mask: Callable[[], Mask]) -> Mask:
    try:
        return read_mask()
    except MalformedMaskError:
        raise NoTranslationError("a mask is malformed") from None


def _fail_if_unread(scope: Scope, value: Sql, result: str, kind: str, mask: str) -> None:
    advice = f"' as a {kind} with the mask '{mask}'. Correct the value or the mask."
    scope.fail(f"{result} IS NULL AND {value} != ''", "cannot read '", Sql(f"left({value}, 200)", value.type), advice)
