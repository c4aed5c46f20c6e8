"""Java's SimpleDateFormat: writes and reads dates by a mask."""

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.calendar import Moment
from kettle_bridge.jdk.date_mask import DateMask, Part
from kettle_bridge.jdk.date_parsing import parse_date


class DateFormat(DateMask):
    def format(self, instant: int) -> str:
        moment = self.calendar.moment(instant)
        return "".join([self._written(part, moment, instant) if part.width else part.text for part in self.parts])

    def parse(self, text: str) -> tuple[int | None, int]:
        """The instant that the text begins with, and where it ends; or None, and where it went wrong."""
        return parse_date(self, text)

    def _written(self, part: Part, moment: Moment, instant: int) -> str:
        letter, width = part
        if part.is_number:
            number = self.number_for(letter, moment)
            digits = abs(number) % 100 if letter in "yY" and width == 2 else abs(number)
            return f"{'-' if number < 0 else ''}{digits:0{width}}"
        if letter == "z":
            return self._zone_name(instant, width)
        if letter in "ZX":
            minutes = abs(moment.offset) // 60_000
            sign = "-" if moment.offset <= -60_000 else "+"
            if letter == "X" and not moment.offset:
                return "Z"
            rest = "" if part == ("X", 1) else f"{':' if part == ('X', 3) else ''}{minutes % 60:02}"
            return f"{sign}{minutes // 60:02}{rest}"
        index = {"G": moment.year > 0, "a": moment.hour > 11, "E": moment.day_of_week - 1}.get(letter, moment.month - 1)
        return self.names_for(part)[index]

    def _zone_name(self, instant: int, width: int) -> str:
        zone = self.calendar.zone
        name = zone.names[2 * bool(zone.daylight_offset(instant)) + (width < 4)]
        if not self.rules.english_zone_names and name != "UTC" and not name.startswith("GMT"):
            raise UnsupportedError(f"names of time zones in the locale {self.locale} are not supported", "zone name")
        return name
