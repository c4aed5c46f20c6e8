"""Which mask, symbols, locale and time zone a field's values are written and read with."""

from contextlib import suppress
from functools import lru_cache

from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.locales import java_locale_tag, locale_named
from kettle_bridge.jdk.number_format import GENERAL_MASK, NumberFormat
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.values.fields import FieldHolder, default_mask
from kettle_bridge.values.types import BIGNUMBER, DATE, INTEGER, NUMBER, TIMESTAMP

_UNROUNDED_PLACES = 50


def mask_of(holder: FieldHolder) -> str | None:
    """The field's own mask, else the one that its type and length imply."""
    if holder.mask or holder.type not in (INTEGER, NUMBER, BIGNUMBER, DATE, TIMESTAMP):
        return holder.mask or None
    if holder.length < 1 or holder.type in (DATE, TIMESTAMP):
        return default_mask(holder.type, holder.environment)
    places = "0" * min(holder.length, 10_000)
    if holder.type is not INTEGER:
        point = holder.length - holder.precision
        if holder.precision < 0:
            places += ".00"
        elif point == -1:
            return f".{places}0;-{places}0"
        else:
            places = f"{places[:point]}.{places[point:]}" if point >= 0 else places + "0"
    return f" {places};-{places}"


def number_format_of(holder: FieldHolder) -> NumberFormat:
    locale = holder.environment.locale
    decimal, grouping = ((symbol or "")[:1] or None for symbol in (holder.decimal_symbol, holder.grouping_symbol))
    symbols = decimal, grouping, holder.currency_symbol or None
    is_unrounded = holder.type is NUMBER and holder.mask and holder.stored_mask not in (None, holder.mask)
    places = _UNROUNDED_PLACES if is_unrounded else None
    return _number_format(mask_of(holder) or GENERAL_MASK, locale, symbols, places)


def date_format_of(holder: FieldHolder) -> DateFormat:
    environment = holder.environment
    return _date_format(
        holder.mask or default_mask(TIMESTAMP if holder.type is TIMESTAMP else DATE, environment),
        java_locale_tag(holder.date_locale or environment.locale),
        holder.date_timezone or environment.timezone,
        holder.date_lenient,
        environment.timezone,
    )


# Formats are shared, so that each mask is read once. What is not supported is refused here, before any value.
@lru_cache(maxsize=1024)
def _number_format(mask: str, locale: str, symbols: tuple[str | None, ...], places: int | None) -> NumberFormat:
    decimal, grouping, currency = symbols
    format = NumberFormat(mask, locale_named(locale).tag, decimal, grouping, currency, places)
    with suppress(MalformedMaskError):
        format.format(0)
    return format


@lru_cache(maxsize=1024)
def _date_format(mask: str, locale: str, timezone: str, lenient: bool, default_timezone: str) -> DateFormat:
    format = DateFormat(mask, locale, timezone, lenient, default_timezone)
    with suppress(MalformedMaskError):
        format.check_supported()
    return format
