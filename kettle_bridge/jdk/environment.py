"""The locale, time zone and system properties that a JVM would have."""

from dataclasses import dataclass, field

RHINO_VERSIONS = ("1.7R3", "1.7.13")


@dataclass(frozen=True)
class Environment:
    """What a JVM would take from its surroundings: the locale, the time zone and the `KETTLE_*` properties."""

    locale: str = "en_US"
    timezone: str = "UTC"
    properties: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    rhino: str = RHINO_VERSIONS[0]  # the JavaScript engine on the class path

    def get(self, name: str) -> str | None:
        return dict(self.properties).get(name)

    def flag(self, name: str) -> bool:
        return (self.get(name) or "").upper() in ("Y", "YES", "TRUE", "1")

    @property
    def is_utf8(self) -> bool:
        """Whether Java's default encoding is UTF-8."""
        return (self.get("file.encoding") or "UTF-8").upper() in ("UTF-8", "UTF8")

    @property
    def has_old_rhino(self) -> bool:
        return self.rhino == RHINO_VERSIONS[0]

    @property
    def empty_is_null(self) -> bool:
        return not self.flag("KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL")
