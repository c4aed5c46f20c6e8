"""Kettle's conversions between types."""

from kettle_bridge.engines.spark.sql import Sql, constant, text
from kettle_bridge.engines.spark.translations import parsing
from kettle_bridge.engines.spark.translations.arithmetic import FLOOR, TRUNCATE
from kettle_bridge.engines.spark.translations.dates import Moment
from kettle_bridge.engines.spark.translations.registry import Scope, require, templates, translation
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.strings import WHITESPACE
from kettle_bridge.plan.functions import conversion
from kettle_bridge.values.types import BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP, KettleType, ListOf

_WRITTEN_PARTS = {
    "y": "year",
    "M": "month",
    "d": "day",
    "H": "hour",
    "m": "minute",
    "s": "second",
    "S": "millisecond",
    "E": "day_of_week",
}
_CASTS = {
    (INTEGER, NUMBER): "CAST({0} AS DOUBLE)",
    (INTEGER, BOOLEAN): "{0} != 0",
    (INTEGER, DATE): "{0}",
    (NUMBER, BOOLEAN): f"{TRUNCATE} != 0",
    (NUMBER, DATE): TRUNCATE,
    (BOOLEAN, INTEGER): "CAST({0} AS BIGINT)",
    (BOOLEAN, NUMBER): "CAST({0} AS DOUBLE)",
    (DATE, INTEGER): "{0}",
    (DATE, NUMBER): "CAST({0} AS DOUBLE)",
    (TIMESTAMP, DATE): "unix_millis({0})",
}

templates(
    {
        conversion.is_empty: "{0} IS NULL OR {0} = ''",
        conversion.empty_to_null: "IF({0} = '', NULL, {0})",
        conversion.blank_to_null: f"IF(trim(LEADING {text(WHITESPACE)} FROM {{0}}) = '', NULL, {{0}})",
        conversion.parse_boolean: (
            f"IF({{0}} = '', NULL, translate({{0}}, {text('YESTRUſ')}, 'yestrus') IN ('y', 'yes', 'true', '1'))"
        ),
    }
)


@translation(conversion.parse_number)
def _parse_number(scope: Scope, value: Sql, *, format: NumberFormat, lenient: bool) -> Sql:
    return Sql(parsing.read_number(scope, value, format, lenient)[1], NUMBER)


@translation(conversion.parse_integer)
def _parse_integer(scope: Scope, value: Sql, *, format: NumberFormat, lenient: bool) -> str:
    return parsing.read_integer(scope, value, format, lenient)


@translation(conversion.parse_date)
def _parse_date(scope: Scope, value: Sql, *, format: DateFormat) -> Sql:
    return Sql(parsing.read_date(scope, value, format), DATE)


@translation(conversion.cast)
def _cast(scope: Scope, value: Sql, *, source: KettleType, target: KettleType) -> str:
    if (source, target) == (NUMBER, INTEGER):
        below = scope.bind(FLOOR.format(value))
        return TRUNCATE.format(scope.bind(f"IF({value} - {below} >= 0.5D, {below} + 1D, {below})"))
    require((source, target) in _CASTS, f"making a {target} of a {source}")
    return _CASTS[source, target].format(value)


@translation(conversion.format_boolean)
def _format_boolean(_: Scope, value: Sql, *, true: str, false: str) -> str:
    return f"CASE WHEN {value} THEN {text(true)} WHEN NOT {value} THEN {text(false)} END"


@translation(conversion.java_string)
def _java_string(_: Scope, value: Sql) -> str:
    # The digits of a double depend on Java's version.
    require(value.type is INTEGER, "writing a Number")
    return f"CAST({value} AS STRING)"


def _padded(digits: str, width: int) -> str:
    return digits if width < 2 else f"concat(repeat('0', {width} - length({digits})), {digits})"


@translation(conversion.format_number)
def _format_number(scope: Scope, value: Sql, *, format: NumberFormat) -> str:
    layout = format.layout
    require(value.type is INTEGER, f"writing a {value.type}")
    require(layout.multiplier == 1 and not layout.exponent_digits, f"the mask '{format.mask}'")
    digits = _padded(scope.bind(f"replace(CAST({value} AS STRING), '-', '')"), layout.least_integers)
    if layout.least_fractions and not layout.least_integers:
        digits = f"IF({value} = 0, '', {digits})"
    if layout.group_size:
        gaps = text(rf"(?<=\d)(?=(?:\d{{{layout.group_size}}})+\z)")
        digits = f"replace(regexp_replace({digits}, {gaps}, ','), ',', {text(format.separator)})"
    zeros = format.point + "0" * layout.least_fractions if layout.least_fractions or layout.always_shows_point else ""
    prefix, suffix = (
        f"IF({value} < 0, {text(minus)}, {text(plus)})" for plus, minus in zip(*format.affixes, strict=True)
    )
    return f"concat({prefix}, {digits}, {text(zeros)}, {suffix})"


@translation(conversion.format_date)
def _format_date(scope: Scope, instant: Sql, *, format: DateFormat) -> str:
    moment, pieces = Moment(scope, instant, format.timezone), [f"IF({instant} IS NULL, NULL, '')"]
    for part in format.parts:
        if not part.width:
            pieces.append(text(part.text))
            continue
        require(part.text in _WRITTEN_PARTS, f"writing a date with the mask '{format.mask}'")
        number = f"({moment.part(_WRITTEN_PARTS[part.text])})"
        if part.is_number:
            cut = f"{number} % 100" if part == ("y", 2) else number
            pieces.append(_padded(scope.bind(f"CAST({cut} AS STRING)"), part.width))
        else:
            pieces.append(f"get({constant(format.names_for(part), ListOf(STRING))}, CAST({number} AS INT) - 1)")
    return f"concat({', '.join(pieces)})"
