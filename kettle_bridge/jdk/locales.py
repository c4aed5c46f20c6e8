"""Java's locales: number symbols, names and week rules, as Java 17 has them under `java.locale.providers=COMPAT`."""

import json
import pkgutil
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from kettle_bridge.errors import KettleBridgeError, UnsupportedError, quoted
from kettle_bridge.jdk.environment import Environment
from kettle_bridge.jdk.zones import portable_zone_id, zone_ids

# Java has these too, but with other digits, calendars or ways to write a number.
LEFT_OUT = re.compile(r"ar(_[A-Z]{2})?|hi_IN|th_TH(_TH)?|ja_JP_JP|mk_MK")


@dataclass(frozen=True)
class Locale:
    tag: str
    names: Mapping[str, tuple[str, ...]] = field(compare=False, repr=False)  # of months, days, halves and eras
    decimal: str
    grouping: str
    not_a_number: str
    currency: str
    currency_code: str
    first_weekday: int  # 1 is Sunday
    days_in_first_week: int
    english_zone_names: bool
    short_date_mask: str


@cache
def locale_named(tag: str) -> Locale:
    table = _table()
    if tag not in table["locales"]:
        raise UnsupportedError(f"the locale '{tag}' is not supported", "locale")
    language, *facts = table["locales"][tag]
    names = {kind: tuple(joined.split("|")) for kind, joined in table["names"][language].items()}
    names["eras"] = ("BC", "AD")  # right only in English
    for kind in ("months", "short_months"):
        names.setdefault(f"lone_{kind}", names[kind])
    return Locale(tag, names, *facts)


class DefaultMasks(NamedTuple):
    """What Java's `getDateInstance` and its kin use. The lists hold the styles full, long, medium and short."""

    dates: list[str]
    times: list[str]
    date_times: list[str]
    number: str
    currency: str
    percent: str


def default_masks(tag: str) -> DefaultMasks:
    dates, times, date_times, *numbers = _table()["masks"][locale_named(tag).tag]
    return DefaultMasks(dates.split("|"), times.split("|"), date_times.split("|"), *numbers)


def java_locale_tag(code: str) -> str:
    """The letter case that Java gives a locale's parts."""
    parts = code.split("_")
    return "_".join([parts[0].lower(), *(part.upper() for part in parts[1:2]), *parts[2:]])


def checked_environment(environment: Environment) -> Environment:
    """The same settings in Java's spelling. Java itself would silently take a misspelt one for English or GMT."""
    tag = java_locale_tag(environment.locale.replace("-", "_"))
    known = _table()["locales"]
    if tag not in known and not LEFT_OUT.fullmatch(tag):
        raise KettleBridgeError(f"there is no locale '{environment.locale}'. {_hint(tag, known, 'en_US')}")
    zone = portable_zone_id(environment.timezone)
    if zone is None:
        hint = _hint(environment.timezone, zone_ids(), "Europe/Lisbon")
        raise KettleBridgeError(f"there is no time zone '{environment.timezone}'. {hint}")
    return replace(environment, locale=tag, timezone=zone)


def _hint(name: str, known: Iterable[str], example: str) -> str:
    from difflib import get_close_matches

    spellings = {other.lower(): other for other in known}
    close = get_close_matches(name.lower(), spellings, n=3)
    return f"Did you mean {quoted(spellings[each] for each in close)}?" if close else f"Use one such as '{example}'."


@cache
def _table() -> dict[str, Any]:
    """Each of its `locales` has its key in `names`, then the fields of `Locale` from `decimal` on."""
    return json.loads(pkgutil.get_data(__name__, "locales.json") or b"")
