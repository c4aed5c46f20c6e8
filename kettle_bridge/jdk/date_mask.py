"""The mask of Java's SimpleDateFormat, with the locale and calendar that it is read by."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.calendar import Calendar, Moment, calendar_for
from kettle_bridge.jdk.locales import Locale, locale_named
from kettle_bridge.jdk.number_mask import MalformedMaskError
from kettle_bridge.jdk.zones import zone_named

_LETTERS = "GyMdkHmsSEDFwWahKzZYuXL"
_TOKENS = re.compile(r"(?P<quoted>''|'(?:[^']|'')*')|(?P<letter>[A-Za-z])(?P=letter)*|.", re.DOTALL)
_PLAIN_FIELDS = {"d": "day", "H": "hour", "m": "minute", "s": "second", "S": "millisecond", "D": "day_of_year"}


class Part(NamedTuple):
    """A run of one pattern letter or, if `width` is 0, literal text."""

    text: str
    width: int

    @property
    def is_number(self) -> bool:
        return bool(self.width) and (self.width < 3 if self.text in "ML" else self.text not in "GEazZX")


@dataclass(frozen=True)
class DateMask:
    """Using a malformed mask raises `MalformedMaskError`."""

    mask: str
    locale: str = "en_US"
    timezone: str = "UTC"
    lenient: bool = False
    default_timezone: str | None = None  # the JVM's, whose names are tried early; None if it is `timezone`

    def __repr__(self) -> str:
        return repr(self.mask)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        parts = []
        for token in _TOKENS.finditer(self.mask):
            text, letter = token[0], token["letter"]
            if text == "'" or (letter and letter not in _LETTERS) or text.startswith("XXXX"):
                raise MalformedMaskError(self.mask)
            if token["quoted"]:
                text = "'" if text == "''" else text[1:-1].replace("''", "'")
            parts.append(Part(letter, len(text)) if letter else Part(text, 0))
        return tuple(parts)

    @cached_property
    def rules(self) -> Locale:
        """A mask of plain numbers reads alike in all locales that have Western digits and years."""
        is_plain = all(not part.width or (part.is_number and part.text not in "YwWF") for part in self.parts)
        return locale_named(
            "en_US" if is_plain and not self.locale.startswith(("ar", "hi", "th", "ja_JP_")) else self.locale
        )

    @cached_property
    def has_one_field(self) -> bool:
        """A month alone has another grammatical case in some languages."""
        return sum(bool(part.width) for part in self.parts) == 1

    @cached_property
    def calendar(self) -> Calendar:
        return calendar_for(self.rules.tag, self.timezone)

    def check_supported(self) -> None:
        """Raise `UnsupportedError` now rather than at the first value."""
        zone_named(self.timezone)
        has_long_zone = any(part.text == "z" and part.width > 3 for part in self.parts)
        has_era = any(part.text == "G" and part.width for part in self.parts)
        if (not self.rules.english_zone_names and has_long_zone) or (has_era and not self.locale.startswith("en")):
            raise UnsupportedError(f"the mask '{self.mask}' is not supported in the locale {self.locale}", "mask")

    def names_for(self, part: Part) -> tuple[str, ...]:
        """What is written for each month, weekday, half of the day or era."""
        if part.text in "aG":
            return self.rules.names["halves" if part.text == "a" else "eras"]
        kind = ("short_" if part.width < 4 else "") + ("days" if part.text == "E" else "months")
        is_alone = part.text == "L" or (part.text == "M" and self.has_one_field)
        return self.rules.names[f"lone_{kind}" if is_alone else kind]

    def number_for(self, letter: str, moment: Moment) -> int:
        if letter in _PLAIN_FIELDS:
            return getattr(moment, _PLAIN_FIELDS[letter])
        match letter:
            case "y":
                return moment.year_of_era
            case "M" | "L":
                return moment.month
            case "k":
                return moment.hour or 24
            case "K":
                return moment.hour % 12
            case "h":
                return moment.hour % 12 or 12
            case "u":
                return moment.day_of_week - 1 or 7
            case "F":
                return (moment.day_number - moment.month_start) // 7 + 1
            case "W":
                return self.calendar.week_of_month(moment)
        return self.calendar.week_date(moment)[letter == "w"]
