"""Names a database and its tables the same way, however each file spells them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from kettle_bridge.documents.element import Element
from kettle_bridge.documents.variables import names_in
from kettle_bridge.lineage.analysis.jdbc_urls import JdbcAddress, parse_jdbc_url, parse_oracle_target


@dataclass(frozen=True)
class _Product:
    scheme: str  # as OpenLineage names it
    dialect: str | None = None  # as sqlglot does
    port: str = ""
    schema: str = ""  # the one that a bare table name is in
    has_schemas: bool = True
    schema_is_user: bool = False


_MYSQL = _Product("mysql", "mysql", "3306", has_schemas=False)
_SQL_SERVER = _Product("mssql", "tsql", "1433", "dbo")
_HIVE = _Product("hive", "hive", "10000", has_schemas=False)
# By Kettle's type of connection, or by the word after `jdbc:`.
_PRODUCTS = {
    **dict.fromkeys(("POSTGRESQL", "POSTGRES", "GREENPLUM"), _Product("postgres", "postgres", "5432", "public")),
    "REDSHIFT": _Product("redshift", "redshift", "5439", "public"),
    "ORACLE": _Product("oracle", "oracle", "1521", schema_is_user=True),
    "SQLITE": _Product("sqlite", "sqlite"),
    "TERADATA": _Product("teradata", "teradata", "1025", has_schemas=False),
    **dict.fromkeys(("SNOWFLAKEHV", "SNOWFLAKE"), _Product("snowflake", "snowflake", "443", "public")),
    "H2": _Product("h2", schema="public"),
    "DB2": _Product("db2", port="50000", schema_is_user=True),
    "TRINO": _Product("trino", "trino", "443"),
    "CASSANDRA": _Product("cassandra", port="9042", has_schemas=False),
    **dict.fromkeys(("MYSQL", "MARIADB", "INFOBRIGHT", "INFINIDB"), _MYSQL),
    **dict.fromkeys(("MSSQL", "MSSQLNATIVE", "AZURESQLDB", "SQLSERVER"), _SQL_SERVER),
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


def database_of(root: Element, name: str, resolve: Callable[[str | None], str], replacement: object = None) -> Database:
    """A `replacement` is what a run's `connections=` has for that name: a URL or a Spark session."""
    element = connection_named(root, name) if replacement is None else _generic_connection(replacement)
    if element is None:  # it is in shared.xml or a repository, where the name is unique
        return Database(name, f"connection://{name or '${connection}'}")
    kind, database = (element.text("type") or "database").upper(), resolve(element.text("database"))
    attributes = {
        str(each.text("code")): resolve(each.text("attribute")) for each in element.all("attributes/attribute")
    }

    def extra(option: str) -> str:
        return attributes.get(f"EXTRA_OPTION_{kind}.{option}", "")

    url = attributes.get("CUSTOM_URL", "") if kind == "GENERIC" else ""
    port = attributes.get("PORT_NUMBER") or resolve(element.text("port"))
    address = parse_jdbc_url(url) or JdbcAddress(
        kind, resolve(element.text("server")), port, re.split("[?;]", database)[0], extra("schema"), extra("instance")
    )
    if kind == "ORACLE":
        is_descriptor = database.lstrip().startswith("(")
        address = parse_oracle_target(database) if is_descriptor else replace(address, database=database.lstrip("/:"))
    product = _PRODUCTS.get(address.product.upper()) or _Product(re.sub(r"\W", "", address.product.lower()))
    if element.text("access") == "JNDI":
        server, database = f"jndi://{database}", ""
    elif url and not parse_jdbc_url(url):
        server, database = _without_login(url), ""
    elif product.scheme == "sqlite" or (product.scheme == "h2" and not address.host):
        server, database = f"{product.scheme}://{address.database}".replace("\\", "/"), ""
    else:
        server, database = _server(product, address), address.database
    user = address.user or resolve(element.text("username"))
    schema = (
        attributes.get("PREFERRED_SCHEMA_NAME")
        or address.schema
        or (user if product.schema_is_user else product.schema)
    )
    return Database(name, server, database, schema, product.dialect, product.has_schemas)


def _generic_connection(url: object) -> Element | None:
    if not isinstance(url, str):
        return None
    url = "jdbc:" + re.sub(
        r"^(\w+)\+\w+:", r"\1:", url.removeprefix("jdbc:").replace("sqlite:///", "sqlite:", not url.startswith("jdbc:"))
    )
    attribute = Element("attribute", None, (Element("code", "CUSTOM_URL"), Element("attribute", url)))
    return Element("connection", None, (Element("type", "GENERIC"), Element("attributes", None, (attribute,))))


def _server(product: _Product, address: JdbcAddress) -> str:
    port = product.port if address.port in ("", "-1") else address.port
    instance = f";{address.instance}" if address.instance else ""
    return _lower(f"{product.scheme}://{address.host}{':' if port else ''}{port}{instance}")


def _without_login(url: str) -> str:
    url = re.sub(r"(?i)[?;&](user(name)?|uid|password|pwd)=[^;&]*", "", url)
    return re.sub(r"(?<=://)[^/]*@", "", url)


def _lower(text: str) -> str:
    """Letter case matters only in the names of variables."""
    return "".join(part if names_in(part) else part.lower() for part in _VARIABLE.split(text))
