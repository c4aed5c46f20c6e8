"""Calculations on dates. A field of another type is converted to a Date first."""

from functools import partial

from kettle_bridge.jdk.calendar import calendar_of
from kettle_bridge.plan.conversion import as_date, as_integer, as_string
from kettle_bridge.plan.expressions import Expression, Function, when
from kettle_bridge.plan.functions import dates
from kettle_bridge.plan.functions.conversion import empty_to_null, is_empty
from kettle_bridge.plan.functions.logic import coalesce
from kettle_bridge.steps.common.text_fields import constant, required
from kettle_bridge.steps.transform.calculations.operands import (
    Calculation,
    Operands,
    null_if_any_is,
    on_operands,
    operand,
    type_of_a,
)
from kettle_bridge.values.types import DATE, INTEGER

_SECOND, _MINUTE, _HOUR, _DAY = 1000, 60_000, 3_600_000, 86_400_000


def _zone(given: Operands) -> str:
    return given.step.environment.timezone


def _of_a(function: Function, **options: object) -> Calculation:
    return Calculation(lambda x: function(operand(x.a, DATE), timezone=_zone(x), **options), INTEGER)


def _hour(given: Operands) -> Expression:
    """Alone among the parts, it is in the field's own time zone."""
    is_old = given.step.environment.get("KETTLE_COMPATIBILITY_CALCULATION_TIMEZONE_DECOMPOSITION") or ""
    own_zone = None if is_old.lower() == "true" else given.a.holder.date_timezone
    return dates.date_part(operand(given.a, DATE), part="hour", timezone=own_zone or _zone(given))


def _local_week(given: Operands) -> Expression:
    calendar = calendar_of(given.step.environment)
    rules = {"first_weekday": calendar.first_weekday, "days_in_first_week": calendar.days_in_first_week}
    return dates.week_of_year(operand(given.a, DATE), timezone=_zone(given), **rules)


def _date_and_amount(given: Operands) -> tuple[Expression, Expression]:
    return required(as_date(given.a), given.a.name), required(as_integer(given.b), given.b.name)


def _adding(milliseconds: int) -> Calculation:
    return Calculation(lambda x: dates.add_time(*_date_and_amount(x), milliseconds=milliseconds), DATE)


def _between(function: Function, **options: object) -> Calculation:
    def make(given: Operands) -> Expression:
        return on_operands(partial(function, timezone=_zone(given), **options), [given.a, given.b], [DATE, DATE])

    return Calculation(make, INTEGER)


def _with_time_added(given: Operands) -> Expression:
    date, time = as_date(given.a), as_string(given.b)
    mask = coalesce(empty_to_null(as_string(given.c)), constant("HH:mm:ss"))
    later = dates.add_time(date, dates.parse_time(time, mask, locale=given.step.environment.locale), milliseconds=1)
    return null_if_any_is([given.a], when(is_empty(time), date, later))


CALCULATIONS = {
    "YEAR_OF_DATE": _of_a(dates.date_part, part="year"),
    "QUARTER_OF_DATE": _of_a(dates.date_part, part="quarter"),
    "MONTH_OF_DATE": _of_a(dates.date_part, part="month"),
    "DAY_OF_YEAR": _of_a(dates.date_part, part="day_of_year"),
    "DAY_OF_MONTH": _of_a(dates.date_part, part="day"),
    "DAY_OF_WEEK": _of_a(dates.date_part, part="day_of_week"),
    "HOUR_OF_DAY": Calculation(_hour, INTEGER),
    "MINUTE_OF_HOUR": _of_a(dates.date_part, part="minute"),
    "SECOND_OF_MINUTE": _of_a(dates.date_part, part="second"),
    "WEEK_OF_YEAR": Calculation(_local_week, INTEGER),
    "WEEK_OF_YEAR_ISO8601": _of_a(dates.week_of_year, first_weekday=dates.MONDAY, days_in_first_week=4),
    "YEAR_OF_DATE_ISO8601": _of_a(dates.iso_year),
    "ADD_MONTHS": Calculation(lambda x: dates.add_months(*_date_and_amount(x), timezone=_zone(x)), DATE),
    "ADD_DAYS": Calculation(lambda x: dates.add_days(*_date_and_amount(x), timezone=_zone(x)), DATE),
    "ADD_HOURS": _adding(_HOUR),
    "ADD_MINUTES": _adding(_MINUTE),
    "ADD_SECONDS": _adding(_SECOND),
    "ADD_TIME_TO_DATE": Calculation(_with_time_added, DATE),
    "REMOVE_TIME_FROM_DATE": Calculation(
        lambda x: dates.start_of_day(as_date(x.a), timezone=_zone(x)), DATE, type_of_a
    ),
    "DATE_DIFF": _between(dates.clock_difference, milliseconds=_DAY),
    "DATE_DIFF_HR": _between(dates.clock_difference, milliseconds=_HOUR),
    "DATE_DIFF_MN": _between(dates.clock_difference, milliseconds=_MINUTE),
    "DATE_DIFF_SEC": _between(dates.clock_difference, milliseconds=_SECOND),
    "DATE_DIFF_MSEC": _between(dates.clock_difference, milliseconds=1),
    "DATE_WORKING_DIFF": _between(dates.working_days),
}
