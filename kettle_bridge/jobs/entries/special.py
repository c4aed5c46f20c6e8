"""Start, with its schedule, and Dummy."""

import time

from kettle_bridge.jdk.calendar import calendar_of, date_of, days_in_month, weekday_of
from kettle_bridge.jdk.zones import DAY
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.jobs.state import Waiting

_INTERVAL, _DAILY, _WEEKLY, _MONTHLY = range(1, 5)


@entry_type("SPECIAL", "Start, Dummy", evaluates=False)
def special(entry: Entry) -> Waiting[None]:
    if entry.options.flag("start"):
        if seconds := seconds_to_wait(entry, time.time_ns() // 10**6):
            entry.log(f"waiting {seconds:.0f} seconds, as scheduled")
            yield from entry.wait(seconds)
        entry.result.success = True


def seconds_to_wait(entry: Entry, now: int) -> float:
    options, calendar = entry.options, calendar_of(entry.job.run.settings.environment)
    schedule = options.integer("schedulerType", 0)
    if schedule == _INTERVAL:
        return options.integer("intervalSeconds", 0) + 60 * options.integer("intervalMinutes", 0)
    if schedule not in (_DAILY, _WEEKLY, _MONTHLY):
        return 0

    def is_due(day: int) -> bool:
        year, month, day_of_month = date_of(day)
        if schedule == _MONTHLY:
            return day_of_month == max(1, min(options.integer("dayOfMonth", 0), days_in_month(year, month)))
        return schedule == _DAILY or weekday_of(day) == options.integer("weekDay", 0) % 7 + 1

    today, time_of_day = (
        calendar.moment(now).day_number,
        60 * options.integer("hour", 0) + options.integer("minutes", 0),
    )
    starts = (calendar.instant_at(day * DAY + time_of_day * 60_000) for day in range(today, today + 63) if is_due(day))
    return (next(start for start in starts if start > now) - now) / 1000
