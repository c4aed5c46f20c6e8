"""Parts of a date, and adding time to it."""

from functools import cached_property

from kettle_bridge.engines.spark.sql import Sql
from kettle_bridge.engines.spark.translations.arithmetic import wrapping
from kettle_bridge.engines.spark.translations.registry import Scope, require, translation
from kettle_bridge.engines.spark.translations.zones import offset_at
from kettle_bridge.jdk.calendar import FIRST_GREGORIAN_DAY, count_days
from kettle_bridge.jdk.zones import DAY
from kettle_bridge.plan.functions import dates

_CLOCK = {"hour": (3_600_000, 24), "minute": (60_000, 60), "second": (1000, 60), "millisecond": (1, 1000)}
_OF_DATE = {"quarter": "quarter", "month": "month", "day": "dayofmonth"}
_GREGORIAN_2000, _JULIAN_2000 = (count_days(2000, 1, 1, gregorian) for gregorian in (True, False))


class Moment:
    """What Java's calendar shows at an instant. Spark's is never Julian, and its dates span fewer years."""

    def __init__(self, scope: Scope, instant: object, timezone: str) -> None:
        self.scope, self.instant = scope, instant
        self.time = scope.bind(f"{instant} % {DAY}L + {offset_at(scope, instant, timezone)}")

    @cached_property
    def day_number(self) -> str:
        return self.scope.bind(f"{self.instant} DIV {DAY}L + floor({self.time} / {DAY}D)")

    @cached_property
    def _is_julian(self) -> str:
        return f"{self.day_number} < {FIRST_GREGORIAN_DAY}"

    @cached_property
    def _twin(self) -> str:
        """A date from 2000 on with the same month and day: the calendars repeat after 4 and 400 years."""
        julian, gregorian = (
            f"pmod({self.day_number} - {_JULIAN_2000}, 1461)",
            f"pmod({self.day_number} - {_GREGORIAN_2000}, 146097)",
        )
        return self.scope.bind(
            f"date_from_unix_date(CAST(IF({self._is_julian}, {julian}, {gregorian}) AS INT) + {_GREGORIAN_2000})"
        )

    def part(self, name: str) -> str:
        if name in _CLOCK:
            unit, count = _CLOCK[name]
            return f"pmod({self.time}, {DAY}L) DIV {unit} % {count}"
        if name == "day_of_week":
            return f"pmod({self.day_number} + 4, 7) + 1"
        if name in _OF_DATE:
            return f"CAST({_OF_DATE[name]}({self._twin}) AS BIGINT)"
        require(name == "year", f"the {name} of a date")
        julian = f"floor(({self.day_number} - {_JULIAN_2000}) / 1461D) * 4"
        gregorian = f"floor(({self.day_number} - {_GREGORIAN_2000}) / 146097D) * 400"
        year = self.scope.bind(f"year({self._twin}) + IF({self._is_julian}, {julian}, {gregorian})")
        return f"IF({year} > 0, {year}, 1 - {year})"


@translation(dates.date_part)
def _date_part(scope: Scope, instant: Sql, *, part: str, timezone: str) -> str:
    return Moment(scope, instant, timezone).part(part)


@translation(dates.add_time)
def _add_time(scope: Scope, instant: Sql, amount: Sql, *, milliseconds: int) -> str:
    require(abs(milliseconds) < 2**31, "so long a unit of time")
    return wrapping("+", instant, scope.bind(f"shiftright(shiftleft({amount}, 32), 32) * ({milliseconds}L)"))
