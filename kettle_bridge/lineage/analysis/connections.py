"""Names a database and its tables the same way, however each file spells them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.variables import names_in


@dataclass(frozen=True)
class _Product:
    scheme: str  # as OpenLineage names it
    dialect: str | None = None  # as sqlglot does
    port: str = ""
    schema: str = ""  # the one that a bare table name is in
    has_schemas: bool = True


_MYSQL = _Product("mysql", "mysql", "3306", has_schemas=False)
_SQL_SERVER = _Product("mssql", "tsql", "1433", "dbo")
_HIVE = _Product("hive", "hive", "10000", has_schemas=False)
_PRODUCTS = {
    "POSTGRESQL": _Product("postgres", "postgres", "5432", "public"),
    "GREENPLUM": _Product("postgres", "postgres", "5432", "public"),
    "REDSHIFT": _Product("redshift", "redshift", "5439", "public"),
    "ORACLE": _Product("oracle", "oracle", "1521"),
    "SQLITE": _Product("sqlite", "sqlite"),
    "TERADATA": _Product("teradata", "teradata", "1025", has_schemas=False),
    "SNOWFLAKEHV": _Product("snowflake", "snowflake", schema="public"),
    "H2": _Product("h2", schema="public"),
    **dict.fromkeys(("MYSQL", "MARIADB", "INFOBRIGHT", "INFINIDB"), _MYSQL),
    **dict.fromkeys(("MSSQL", "MSSQLNATIVE", "AZURESQLDB"), _SQL_SERVER),
    **dict.fromkeys(("HIVE", "HIVE2", "IMPALA"), _HIVE),
}
_VARIABLE = re.compile(r"(\$\{[^}]*\}|%%.*?%%)")
_NAME_PART = re.compile(r"""(?:\$\{[^}]*\}|"[^"]*"|`[^`]*`|\[[^\]]*\]|[^.])+""")


@dataclass(frozen=True)
class Database:
    connection: str
    server: str
    name: str = ""
    schema: str = ""
    dialect: str | None = None
    has_schemas: bool = True

    @property
    def address(self) -> str:
        return f"{self.server}/{self.name}".rstrip("/")

    def table_properties(self, *names: str | None) -> dict[str, str]:
        """From a table's name, after those of its database and schema if given, what definitions can use."""
        parts = [part.strip('"`[] ') for name in names for part in _NAME_PART.findall(name or "")] or [""]
        defaults = [self.name, self.schema] if self.has_schemas else [self.name]
        full = [*defaults[: max(0, len(defaults) + 1 - len(parts))], *parts]
        return {
            "connection": self.connection,
            "server": self.server,
            "qualified_table": _lower(".".join(filter(None, full))),
            "table": ".".join(parts),
        }


def connection_named(root: Element, name: str) -> Element | None:
    return next((each for each in root.all("connection") if (each.text("name") or "").lower() == name.lower()), None)


def database_of(root: Element, name: str, resolve: Callable[[str | None], str]) -> Database:
    element = connection_named(root, name)
    if element is None:  # it is in shared.xml or a repository, where the name is unique
        return Database(name, f"connection://{name or '${connection}'}")
    kind = (element.text("type") or "database").upper()
    product = _PRODUCTS.get(kind) or _Product(re.sub(r"\W", "", kind.lower()))
    attributes = {each.text("code"): resolve(each.text("attribute")) for each in element.all("attributes/attribute")}
    database = resolve(element.text("database"))
    if element.text("access") == "JNDI":
        server, database = f"jndi://{database}", ""
    elif kind == "GENERIC" and attributes.get("CUSTOM_URL"):
        server, database = _without_login(attributes["CUSTOM_URL"]), ""
    else:
        port = resolve(element.text("port"))
        port = product.port if port in ("", "-1") else port
        server = f"{product.scheme}://{_lower(resolve(element.text('server')))}{':' if port else ''}{port}"
        if instance := next((value for code, value in attributes.items() if str(code).endswith(".instance")), ""):
            server += f";{_lower(instance)}"
    own_schema = resolve(element.text("username")) if kind == "ORACLE" else product.schema
    schema = attributes.get("PREFERRED_SCHEMA_NAME") or own_schema
    return Database(name, server, re.split("[?;]", database)[0], schema, product.dialect, product.has_schemas)


def _without_login(url: str) -> str:
    url = re.sub(r"(?i)[?;&](user(name)?|uid|password|pwd)=[^;&]*", "", url)
    return re.sub(r"(?<=://)[^/]*@", "", url)


def _lower(text: str) -> str:
    """Letter case matters only in the names of variables."""
    return "".join(part if names_in(part) else part.lower() for part in _VARIABLE.split(text))
