"""What a running script may ask of Python: Java's formats and patterns, variables, the log and the clock."""

import json
import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

import quickjs

from kettle_bridge.errors import RowError, UnsupportedError
from kettle_bridge.errors.masking import masking_logger
from kettle_bridge.jdk import numbers, strings
from kettle_bridge.jdk.calendar import calendar_of
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.locales import default_masks, locale_named
from kettle_bridge.jdk.number_format import GENERAL_MASK, NumberFormat
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.powers import exact_power
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.languages.javascript import dates
from kettle_bridge.languages.javascript.context import Surroundings
from kettle_bridge.languages.javascript.java_classes import IMPURE_SERVICES, java_services
from kettle_bridge.languages.javascript.patterns import translate_pattern
from kettle_bridge.plan.functions import java, markup
from kettle_bridge.plan.session import Session
from kettle_bridge.values.parsing import shown

SECONDS_PER_ROW = 10
MEMORY_BYTES = 512 * 2**20

log = masking_logger("kettle_bridge.script")

_LOG_LEVELS = {"e": logging.ERROR, "m": logging.INFO, "b": logging.INFO, **dict.fromkeys("dlr", logging.DEBUG)}
_IMPURE = (*IMPURE_SERVICES, "check_time", "log", "try_pattern", "query")
_LONGEST_REMEMBERED = 200


class Host:
    def __init__(self, surroundings: Surroundings, session: Session | None = None) -> None:
        self.surroundings, self.session = surroundings, session
        self.environment = surroundings.environment
        self.calendar = calendar_of(self.environment)
        # An exception cannot pass through the JavaScript engine, so it waits here.
        self.raised: BaseException | None = None
        self.calls = 0
        self.row_started = 0.0
        self.trial: Any = None
        self.services = self._services()
        self.remembered = lru_cache(maxsize=8192)(self._answer)

    def __call__(self, service: str, arguments: str) -> str:
        """The answer as JSON: `[value]`, or `["fail", why]` where PDI fails too, or `["refuse", why]`."""
        self.calls += 1
        try:
            if service in _IMPURE or len(arguments) > _LONGEST_REMEMBERED:
                return self._answer(service, arguments)
            return self.remembered(service, arguments)
        except BaseException as error:
            self.raised = error
            return '["refuse", "this"]'

    def _answer(self, service: str, arguments: str) -> str:
        try:
            return json.dumps([self.services[service](*json.loads(arguments))])
        except RowError as error:
            if getattr(error, "fatal", False):  # no script may catch a lost connection
                raise
            return json.dumps(["fail", str(error)])
        except MalformedMaskError as error:
            return json.dumps(["fail", f"the mask {shown(str(error))} is malformed"])

    def _services(self) -> dict[str, Callable[..., Any]]:
        calendar, locale = self.calendar, self.environment.locale
        old_rhino = self.environment.has_old_rhino
        in_twin_year = partial(dates.in_twin_year, old_rhino=old_rhino)
        own = (self.check_time, self.try_pattern, self.log, self.format_date, self.parse_date, self.format_number)
        return {
            **{service.__name__: service for service in (*own, self.parse_number, self.fiscal_date)},
            **java_services(self.environment),
            "translate_pattern": partial(translate_pattern, old_rhino=old_rhino),
            "decimal_separator": lambda: locale_named(locale).decimal,
            "long_mask": lambda kind: getattr(default_masks(locale), kind)[1],
            "variable": self.surroundings.variable,
            "query": self.query,
            "upper": lambda text: strings.upper(text, locale),
            "lower": lambda text: strings.lower(text, locale),
            "lower_anywhere": strings.lower,
            "power": lambda base, exponent: json.dumps(exact_power(float(base), float(exponent))),
            "init_cap": lambda text: strings.init_cap(text, locale),
            "digits_only": lambda text: strings.digits_only(text) if text else None,
            "remove_digits": lambda text: strings.without_digits(text) if text else None,
            "equals_ignore_case": strings.equals_ignore_case,
            "compare": strings.compare,
            "escape": lambda language, text: markup.escape.exact(text, language=language),
            "unescape": lambda language, text: markup.unescape.exact(text, language=language),
            "match_groups": lambda text, pattern: (found := compile_java(pattern).fullmatch(text)) and found.groups(),
            "count_matches": lambda text, pattern: sum(1 for _ in compile_java(pattern).find_all(text)),
            "replace_all": lambda text, pattern, fresh: compile_java(pattern).replace_all(text, fresh),
            "replace_first": lambda text, pattern, fresh: compile_java(pattern).replace_first(text, fresh),
            "split": lambda text, pattern, limit: compile_java(pattern).split(text, limit),
            "format_long": lambda number, mask: _number_format(mask, locale).format(int(number)),
            "double_text": lambda number: numbers.double_to_string(float(number)),
            "double_to_long": lambda number: str(numbers.to_long(float(number))),
            "double_to_decimal": lambda number: str(numbers.big_from_double(float(number))),
            "decimal_to_long": lambda number: str(numbers.big_to_long(Decimal(number))),
            "parse_long": lambda text: str(numbers.parse_long(text)),
            "parse_double": _parse_double,
            "parse_decimal": _parse_decimal,
            "long_or_zero": lambda text: _or_zero(lambda: str(numbers.parse_long(strings.trim(text, "left")))),
            "double_or_zero": lambda text: _or_zero(lambda: _parse_double(text)),
            "calendar_fields": self.calendar_fields,
            "week": lambda instant: calendar.week_of_year(calendar.moment(instant)),
            "day_of_year": lambda instant: calendar.moment(instant).day_of_year,
            "add_to_date": calendar.add,
            "add_working_days": partial(dates.add_working_days, calendar),
            "truncate_date": partial(dates.truncate_date, calendar),
            "end_of_month": partial(dates.end_of_month, calendar),
            "date_difference": partial(
                dates.date_difference,
                calendar,
                by_wall_clock=(self.environment.get("KETTLE_DATEDIFF_DST_AWARE") or "N") == "N",
            ),
            "in_summer_time": lambda instant: calendar.zone.daylight_offset(in_twin_year(int(instant))) != 0,
            "in_twin_year": in_twin_year,
            "parse_script_date": partial(dates.parse_script_date, old_rhino=old_rhino),
        }

    def check_time(self, is_new_row: bool) -> None:
        now = time.thread_time()
        if is_new_row:
            self.row_started = now
        elif now - self.row_started > SECONDS_PER_ROW:
            raise _too_slow()

    def query(self, connection: str, sql: str) -> list[list[Any]]:
        from kettle_bridge.languages.javascript.queries import fire_to_db

        if self.session is None:
            raise RowError("fireToDB is not defined")
        started = time.thread_time()
        rows = fire_to_db(self.session, self.surroundings.connections, connection, sql)
        self.row_started += time.thread_time() - started  # the database's time is not the script's
        return rows

    def try_pattern(self, pattern: str, flags: str, text: str, position: int) -> None:
        """QuickJS can only interrupt code that never calls Python, so the match is tried in a context of its own."""
        if self.trial is None:
            context = quickjs.Context()
            context.set_time_limit(SECONDS_PER_ROW)
            context.set_memory_limit(MEMORY_BYTES)
            self.trial = context.eval("""
                (made => given => {
                    const [pattern, flags, text, lastIndex] = JSON.parse(given);
                    Object.assign(made[flags + "/" + pattern] ??= new RegExp(pattern, flags), { lastIndex }).test(text);
                })({})
            """)
        try:
            self.trial(json.dumps([pattern, flags, text, position]))
        except quickjs.JSException:
            raise _too_slow() from None

    def log(self, level: str, message: str) -> None:
        if level.lower() in _LOG_LEVELS:
            log.log(_LOG_LEVELS[level.lower()], "%s: %s", self.surroundings.step, self.surroundings.redact(message))

    def calendar_fields(self, instant: int) -> list[int]:
        now = self.calendar.moment(instant)
        return [now.year_of_era, now.month - 1, now.day, now.day_of_week - 1, now.hour, now.minute, now.second]

    def date_format(self, mask: str | None, language: str | None, zone: str | None) -> DateFormat:
        locale, timezone = self.environment.locale, self.environment.timezone
        mask = locale_named(locale).short_date_mask if mask is None else mask
        return _date_format(mask, language or locale, timezone if zone is None else zone, True, timezone)

    def format_date(self, instant: int, mask: str | None, language: str | None = None, zone: str | None = None) -> str:
        return self.date_format(mask, language, zone).format(instant)

    def parse_date(self, text: str, mask: str | None, language: str | None = None, zone: str | None = None) -> int:
        instant = java.read_date.exact(text, format=self.date_format(mask, language, zone))
        if abs(instant) >= 2**53:
            raise UnsupportedError(f"the date {shown(text)} is too far away for a script", "JavaScript: date")
        return instant

    def fiscal_date(self, instant: int, day_and_month: str) -> int:
        year = self.calendar.moment(instant).year_of_era
        days = numbers.divide_longs(instant - self.parse_date(f"{day_and_month}{year}", "dd.MM.yyyy"), dates.DAY)
        return self.calendar.add(self.calendar.instant(year + 1, 1, 1), "day", days)

    def format_number(self, number: str, mask: str | None, language: str | None = None) -> str:
        return _number_format(mask, language or self.environment.locale).format(float(number))

    def parse_number(self, text: str, mask: str | None, language: str | None = None) -> str:
        format = _number_format(mask, language or self.environment.locale)
        number, _ = format.parse(strings.trim(text, "left") if mask is None else text)
        if number is None:
            raise RowError(f"{shown(text)} is not a number of the form {format.mask}")
        return json.dumps(float(number))


_date_format = lru_cache(maxsize=256)(DateFormat)


@lru_cache(maxsize=256)
def _number_format(mask: str | None, locale: str) -> NumberFormat:
    return NumberFormat(GENERAL_MASK if mask is None else mask, locale)


def _too_slow() -> UnsupportedError:
    return UnsupportedError(
        f"the script ran for more than {SECONDS_PER_ROW} seconds on one row, which is the time limit. "
        "Look for an endless loop, or run it on PDI.",
        "JavaScript: time limit",
    )


def _parse_double(text: str) -> str:
    return json.dumps(numbers.parse_double(text))


def _parse_decimal(text: str) -> str:
    if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,4})?", text):
        raise UnsupportedError(f"a BigNumber made from {shown(text)} is not supported", "JavaScript: BigNumber")
    return str(Decimal(text))


def _or_zero(parse: Callable[[], str]) -> str:
    with suppress(RowError):
        return parse()
    return "0"
