"""The Java classes that a script may name, and the work that Python does for them."""

import re
import time
import unicodedata
import uuid
from collections.abc import Callable
from typing import Any
from urllib.parse import quote_plus, unquote_plus

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.jdk.calendar import calendar_for, days_in_month
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.hash_order import hash_map_order
from kettle_bridge.jdk.locales import locale_named
from kettle_bridge.jdk.number_format import NumberFormat
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.jdk.zones import zone_named
from kettle_bridge.plan.functions.java import read_date
from kettle_bridge.values.conversion import codec_for

_CALENDAR = """getInstance YEAR MONTH WEEK_OF_YEAR WEEK_OF_MONTH DATE DAY_OF_MONTH DAY_OF_YEAR DAY_OF_WEEK AM_PM HOUR
    HOUR_OF_DAY MINUTE SECOND MILLISECOND SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY JANUARY FEBRUARY
    MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"""
# Each class with its static members. runtime/java_*.js define them.
CLASSES = {
    name: frozenset(members.split())
    for name, members in {
        "java.lang.Boolean": "parseBoolean valueOf TRUE FALSE",
        "java.lang.Double": "parseDouble valueOf toString isNaN",
        "java.lang.Integer": "parseInt valueOf toString toHexString toBinaryString MAX_VALUE MIN_VALUE",
        "java.lang.Long": "parseLong valueOf toString",
        "java.lang.Math": "abs ceil floor max min random round sqrt PI",
        "java.lang.String": "valueOf",
        "java.lang.StringBuffer": "",
        "java.lang.StringBuilder": "",
        "java.lang.System": "currentTimeMillis out err",
        "java.lang.Thread": "sleep",
        "java.net.URLDecoder": "decode",
        "java.net.URLEncoder": "encode",
        "java.sql.Timestamp": "",
        "java.text.DecimalFormat": "",
        "java.text.DecimalFormatSymbols": "",
        "java.text.Normalizer": "normalize Form",
        "java.text.SimpleDateFormat": "",
        "java.util.ArrayList": "",
        "java.util.Calendar": _CALENDAR,
        "java.util.Date": "",
        "java.util.GregorianCalendar": _CALENDAR,
        "java.util.HashMap": "",
        "java.util.HashSet": "",
        "java.util.LinkedHashMap": "",
        "java.util.Locale": "getDefault ENGLISH US UK FRENCH FRANCE GERMAN GERMANY ITALIAN ITALY",
        "java.util.TimeZone": "getDefault getTimeZone",
        "java.util.UUID": "randomUUID",
        "java.util.regex.Pattern": "compile matches CASE_INSENSITIVE MULTILINE DOTALL",
        "org.pentaho.di.core.util.StringUtil": "generateRandomString",
    }.items()
}
IMPURE_SERVICES = ("java_uuid", "java_sleep")


def unsupported_part(path: list[str]) -> str | None:
    """For a name such as `Packages.java.util.Date`, split at its dots."""
    path = path[1:] if path[0] == "Packages" and len(path) > 1 else path
    for size in range(len(path), 0, -1):
        if (members := CLASSES.get(".".join(path[:size]))) is not None:
            return None if size == len(path) or path[size] in members else ".".join(path[: size + 1])
    size = next((at + 1 for at, name in enumerate(path) if name[:1].isupper()), len(path))
    return ".".join(path[:size])


def java_services(environment: Environment) -> dict[str, Callable[..., Any]]:
    def date_format(mask: str, locale: str, zone: str, lenient: bool) -> DateFormat:
        return DateFormat(mask, locale, zone, lenient, environment.timezone)

    return {
        "java_zone": lambda name: zone_named(environment.timezone if name is None else name).id,
        "java_locale": lambda tag: locale_named(tag).tag,
        "java_format_date": lambda instant, *format: date_format(*format).format(instant),
        "java_parse_date": lambda text, *format: read_date.exact(text, format=date_format(*format)),
        "java_format_number": lambda number, kind, *format: NumberFormat(*format).format(
            (int if kind == "Integer" else float)(number)
        ),
        "java_parse_number": _parse_number,
        "java_calendar": _calendar_fields,
        "java_instant": lambda locale, zone, *fields: calendar_for(locale, zone).instant(*fields),
        "java_add": lambda locale, zone, *change: calendar_for(locale, zone).add(*change),
        "java_matches": _matches,
        "java_replace": lambda text, fresh, first_only, *pattern: compile_java(*pattern).replace_all(
            text, fresh, first_only
        ),
        "java_hash_order": hash_map_order,
        "java_normalize": unicodedata.normalize,
        "java_url_encode": lambda text, name: quote_plus(text, "*", codec_for(name), "replace").replace("~", "%7E"),
        "java_url_decode": _url_decode,
        "java_uuid": lambda: str(uuid.uuid4()),
        "java_sleep": lambda milliseconds: time.sleep(milliseconds / 1000),
    }


def _parse_number(text: str, *format: Any) -> list[str]:
    """Java gives a Long where the value is one, else a Double."""
    number, _ = NumberFormat(*format).parse(text)
    if number is None:
        raise RowError(f"{text!r} is not a number of the form {format[0]}")
    if number != number or abs(float(number)) >= 2**53:
        raise UnsupportedError(f"reading {text!r} with DecimalFormat is not supported", "JavaScript: DecimalFormat")
    is_whole = number == int(number) and not (number == 0 and "-" in text)
    return [str(int(number)), "Integer"] if is_whole else [repr(float(number)), "Number"]


def _calendar_fields(locale: str, zone: str, instant: int) -> dict[str, int]:
    calendar = calendar_for(locale, zone)
    now = calendar.moment(instant)
    return {
        **{name: getattr(now, name) for name in ("day", "day_of_year", "day_of_week", "hour", "minute", "second")},
        "year": now.year,
        "month": now.month - 1,
        "millisecond": now.time_of_day % 1000,
        "week": calendar.week_of_year(now),
        "week_of_month": calendar.week_of_month(now),
        "last_day": days_in_month(now.year, now.month),
        "first_weekday": calendar.first_weekday,
    }


def _matches(text: str, whole: bool, pattern: str, flags: str) -> list[list[str | None]]:
    """The groups of each match, from 0."""
    compiled = compile_java(pattern, flags)
    compiled.check_groups()
    found = filter(None, [compiled.fullmatch(text)]) if whole else compiled.find_all(text)
    return [[match.group(), *match.groups()] for match in found]


def _url_decode(text: str, encoding: str) -> str:
    if re.search("%(?![0-9a-fA-F]{2})", text):
        raise RowError(f"{text!r} holds a % that starts no escape")
    return unquote_plus(text, codec_for(encoding))
