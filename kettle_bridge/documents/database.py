"""A database connection with its variables replaced, and how PDI spells names on it."""

import json
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec

from kettle_bridge.jdk.environment import Environment

_NEEDS_QUOTES = frozenset(" ./-+,*(){}[]%@?")
_PROTOCOLS = {"postgresql": "postgresql", "mysql": "mysql", "mariadb": "mysql", "sqlite": "sqlite"}
_PACKAGES = {"postgresql": ("psycopg",), "mysql": ("pymysql",), "jdbc": ("jpype",)}


@dataclass(frozen=True)
class Dialect:
    """What PDI knows about one of its database types. `database_types.json` was recorded from PDI 9.4."""

    id: str
    family: str  # POSTGRESQL, MYSQL or ORACLE for their variants too
    url: str
    driver: str
    option_marks: str  # before a URL's first option, and between options; empty if URLs have none
    quotes: tuple[str, str]
    reserved: frozenset[str] = field(repr=False)
    upper_case: bool
    qualified: str
    truncate: str
    next_value: str  # empty if PDI knows no sequences there
    auto_increment: bool
    unknown_keys: tuple[int, int]  # the key of a dimension's unknown row, without and with auto-increment
    rounds_numbers: bool
    dates_have_time: bool
    binds_integers: bool
    backslash_escapes: bool


@cache
def dialects() -> dict[str, Dialect]:
    """By PDI's id, in upper case."""
    recorded = json.loads(pkgutil.get_data(__name__, "database_types.json") or b"")
    for facts in recorded.values():
        facts.update({name: tuple(facts[name]) for name in ("quotes", "unknown_keys")})
        facts["reserved"] = frozenset(facts["reserved"].upper().split())
    return {id.upper(): Dialect(id.upper(), **facts) for id, facts in recorded.items()}


@dataclass(frozen=True, eq=False)
class Connection:
    """It can be pickled, and opens nothing."""

    name: str
    dialect: Dialect = field(repr=False)
    url: str = field(default="", repr=False)  # a JDBC URL
    user: str = ""
    password: str = field(default="", repr=False)
    driver: str = ""  # the JDBC driver's class
    options: Mapping[str, str] = field(default_factory=dict, repr=False)  # for the driver, besides those in the URL
    attributes: Mapping[str, str] = field(default_factory=dict, repr=False)
    environment: Environment = field(default=Environment(), repr=False)
    in_catalog: bool = False  # the user put a Spark session's catalog in its place

    @property
    def protocol(self) -> str:
        """Which client reaches it: postgresql, mysql, sqlite, jdbc, or spark for a catalog."""
        if self.in_catalog:
            return "spark"
        by_jar = self.name.lower() in (self.environment.get("KETTLE_BRIDGE_USE_JDBC") or "").lower().split(",")
        scheme, _, address = self.url.removeprefix("jdbc:").partition(":")
        is_plain = scheme == "sqlite" or (address.startswith("//") and "," not in address.split("/")[2])
        return _PROTOCOLS.get(scheme, "jdbc") if is_plain and not by_jar else "jdbc"

    @property
    def needs(self) -> tuple[str, ...]:
        """The packages that its client imports."""
        helpers = ("psycopg_binary", "typing_extensions") if self.protocol == "postgresql" else ()
        return (*_PACKAGES.get(self.protocol, ()), *filter(find_spec, helpers))

    @property
    def connect_sql(self) -> str:
        return self.attributes.get("SQL_CONNECT", "")

    @property
    def has_booleans(self) -> bool:
        return self.flag("SUPPORTS_BOOLEAN_DATA_TYPE")

    @property
    def has_timestamps(self) -> bool:
        return self.flag("SUPPORTS_TIMESTAMP_DATA_TYPE")

    def flag(self, attribute: str, default: str = "N") -> bool:
        return self.attributes.get(attribute, default).upper() == "Y"

    def quote(self, name: str | None) -> str:
        """PDI's `quoteField`. A name that holds a quote is taken as SQL already."""
        name, (start, end) = name or "", self.dialect.quotes
        if self.flag("FORCE_IDENTIFIERS_TO_LOWERCASE"):
            name = name.lower()
        elif self.flag("FORCE_IDENTIFIERS_TO_UPPERCASE"):
            name = name.upper()
        if not name or start in name or end in name:
            return name
        if name.upper() in self.dialect.reserved:
            if not self.flag("PRESERVE_RESERVED_WORD_CASE", "Y"):
                name = name.upper() if self.dialect.upper_case else name.lower()
        elif not self.flag("QUOTE_ALL_FIELDS") and _NEEDS_QUOTES.isdisjoint(name):
            return name
        return start + name + end

    def table(self, schema: str | None, table: str | None) -> str:
        """PDI's `getQuotedSchemaTableCombination`, for names whose variables are replaced."""
        schema = schema or self.attributes.get("PREFERRED_SCHEMA_NAME")
        if not schema:
            return self.quote(table)
        start, end = self.dialect.quotes
        pattern, parts = self.dialect.qualified, {"schema": self.quote(schema), "table": self.quote(table)}
        if self.flag("MSSQL_DOUBLE_DECIMAL_SEPARATOR") and self.dialect.id.startswith("MSSQL"):
            pattern = "{schema}..{table}"
        for key, part in parts.items():
            if start in part or end in part:
                pattern = pattern.replace(f"{start}{{{key}}}{end}", f"{{{key}}}")
        return pattern.format(**parts)
