"""Finds a database connection by its name: in `connections=`, `shared.xml`, the file itself, and JNDI."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from kettle_bridge.documents.database import Connection, Dialect, dialects
from kettle_bridge.documents.element import Element
from kettle_bridge.documents.job import JobDocument
from kettle_bridge.documents.secrets import decrypted
from kettle_bridge.documents.settings import Settings
from kettle_bridge.documents.transformation import TransformationDocument
from kettle_bridge.documents.variables import local_path, read_properties, substitute
from kettle_bridge.documents.xml import parse, read_source
from kettle_bridge.errors import KettleBridgeError, UnsupportedError, quoted

Document = TransformationDocument | JobDocument

_JNDI_KEYS = ("url", "user", "password", "driver")
_TYPES_OF_SCHEMES = {
    **dict.fromkeys(("postgresql", "postgres"), "POSTGRESQL"),
    **{scheme: scheme.upper() for scheme in ("mysql", "mariadb", "sqlite", "h2", "oracle", "db2", "derby")},
    "sqlserver": "MSSQLNATIVE",
}
# What a Generic connection takes from the dialect that it names.
_BORROWED = ("quotes", "reserved", "upper_case", "qualified", "truncate", "option_marks", "rounds_numbers")
_PLAIN_ATTRIBUTES = {"SUPPORTS_BOOLEAN_DATA_TYPE": "Y", "SUPPORTS_TIMESTAMP_DATA_TYPE": "Y"}  # as Spoon sets them


class UndefinedConnectionError(KettleBridgeError):
    """This machine lacks the `shared.xml` or `jdbc.properties` that defines it. Analysis can go on with `stand_in`."""

    def __init__(self, message: str, stand_in: Connection | None = None) -> None:
        super().__init__(message)
        self.stand_in = stand_in


def find_connection(document: Document, settings: Settings, name: str | None) -> Connection:
    """The connection that a step or job entry names. It reads no more than `shared.xml` and `jdbc.properties`."""
    if not name:
        raise KettleBridgeError("no database connection is chosen. Choose one in Spoon.")
    element, given = connection_element(document, settings, name), replacement_for(settings.connections, name)
    generic = Connection(name, dialects()["GENERIC"], attributes=_PLAIN_ATTRIBUTES, environment=settings.environment)
    if element is None and given is None:
        known = [each.text("name") for each in document.root.all("connection")]
        raise UndefinedConnectionError(
            f"there is no connection '{name}' in the file (it has {quoted(known)}) or in shared.xml. "
            f"Pass it with connections= or --connection {name}=URL.",
            generic,
        )

    def resolve(text: str | None) -> str:
        return substitute(text or "", settings.variables)

    own = generic if element is None else _declared(element, resolve, settings)
    if given is not None:
        return _at_url(own, resolve(given)) if isinstance(given, str) else _in_catalog(own, given)
    assert element is not None
    _check_reachable(element, own)
    return _from_jndi(own, resolve(element.text("database")), settings) if _access(element) == "JNDI" else own


def connection_element(document: Document, settings: Settings, name: str) -> Element | None:
    """As in PDI, a shared connection wins over the file's own copy of it."""
    own = reversed(document.root.all("connection"))
    found = (each for each in (*_shared_connections(document, settings), *own))
    return next((each for each in found if (each.text("name") or "").lower() == name.lower()), None)


def replacement_for(replacements: Mapping[str, Any], name: str) -> Any:
    """What `connections=` or `tables=` has for a name, in any letter case; else None."""
    return next((given for key, given in replacements.items() if key.lower() == name.lower()), None)


def _kettle_homes(settings: Settings) -> list[Path]:
    return [Path(home) for home in (settings.kettle_home, os.environ.get("KETTLE_HOME"), Path.home()) if home]


def _shared_connections(document: Document, settings: Settings) -> list[Element]:
    named = document.root.text("info/shared_objects_file") or document.root.text("shared_objects_file")
    if named := named or settings.variables.get("KETTLE_SHARED_OBJECTS"):
        files = [local_path(substitute(named, settings.variables), Path.cwd() / "shared.xml")]
    else:
        files = [home / ".kettle" / "shared.xml" for home in _kettle_homes(settings)]
    file = next(filter(Path.is_file, files), None)
    return parse(read_source(file), str(file), "sharedobjects").all("connection") if file else []


def _access(element: Element) -> str:
    return (element.text("access") or "Native").upper()


def _declared(element: Element, resolve: Callable[[str | None], str], settings: Settings) -> Connection:
    written = {each.text("code") or "": each.text("attribute") for each in element.all("attributes/attribute")}
    attributes = {code: resolve(text) for code, text in written.items() if text}
    dialect = dialects().get((element.text("type") or "").upper(), dialects()["GENERIC"])
    if dialect.id == "GENERIC" and (named := dialects().get(attributes.get("DATABASE_DIALECT_ID", "").upper())):
        borrowed: dict[str, Any] = {fact: getattr(named, fact) for fact in (*_BORROWED, "dates_have_time")}
        dialect = replace(dialect, family="MYSQL" if named.family == "MYSQL" else "GENERIC", **borrowed)
    options = {}
    for code, value in attributes.items():
        owner, _, option = code.removeprefix("EXTRA_OPTION_").partition(".")
        if code.startswith("EXTRA_OPTION_") and owner in (dialect.id, dialect.family) and value != "><EMPTY><":
            options[resolve(option)] = value
    if dialect.id == "MSSQLNATIVE" and (instance := attributes.get("EXTRA_OPTION_MSSQL.instance")):
        options["instanceName"] = instance
    if "instance" in options and dialect.id == "MSSQLNATIVE":
        options["instanceName"] = options.pop("instance")
    parts = {part: resolve(element.text(tag)) for part, tag in (("host", "server"), ("database", "database"))}
    parts |= {"port": attributes.get("PORT_NUMBER") or resolve(element.text("port"))}
    return Connection(
        element.text("name") or "",
        dialect,
        _jdbc_url(dialect, attributes, servername=resolve(element.text("servername")), **parts),
        resolve(element.text("username")),
        decrypted(resolve(decrypted(element.text("password") or "", settings.variables)), settings.variables),
        attributes.get("CUSTOM_DRIVER_CLASS", "") if dialect.id == "GENERIC" else dialect.driver,
        options,
        attributes,
        settings.environment,
    )


def _jdbc_url(dialect: Dialect, attributes: Mapping[str, str], **parts: str) -> str:
    url, database, has_port = dialect.url, parts["database"], parts["port"] not in ("", "-1")
    if dialect.id == "GENERIC":
        return attributes.get("CUSTOM_URL", "")
    if dialect.family == "ORACLE" and database.startswith(("/", ":")):
        url = url.replace(":{database}", "{database}")
    elif (not parts["host"] and not has_port) or (dialect.id == "H2" and database.startswith("mem:")):
        embedded = {"H2": "h2:", "HYPERSONIC": "hsqldb:", "DERBY": "derby:", "ORACLE": "oracle:thin:@"}
        url = f"jdbc:{embedded[dialect.id]}{{database}}" if dialect.id in embedded else url
    elif dialect.id == "SNOWFLAKEHV" and "." in parts["host"]:
        url = url.replace(".snowflakecomputing.com", "").replace("={host}", "=" + parts["host"].split(".")[0])
    if attributes.get("MSSQLUseIntegratedSecurity") == "true":
        url = url.replace("integratedSecurity=false", "integratedSecurity=true")
    return (url if has_port else url.replace(":{port}", "")).format(**parts)


def _check_reachable(element: Element, connection: Connection) -> None:
    kind, access = (element.text("type") or "").upper(), _access(element)
    if kind not in dialects():
        feature = f"the database type {kind}"
    elif access not in ("NATIVE", "JNDI") or connection.url.startswith("jdbc:odbc:"):
        feature = f"{'ODBC' if access == 'NATIVE' else access} access"
    elif connection.flag("IS_CLUSTERED"):
        feature = "a clustered connection"
    else:
        return
    advice = f"give its URL with connections= or --connection {connection.name}=URL"
    raise UnsupportedError(f"connection '{connection.name}': {feature} is not supported; {advice}", feature)


def _from_jndi(own: Connection, name: str, settings: Settings) -> Connection:
    named = settings.variables.get("KETTLE_JNDI_ROOT") or os.environ.get("KETTLE_JNDI_ROOT")
    roots = [Path(named)] if named else [home / "simple-jndi" for home in (Path.cwd(), *_kettle_homes(settings))]
    source = name.removeprefix("java:").removeprefix("comp/env/").removeprefix("jdbc/")
    for file in filter(Path.is_file, (root / "jdbc.properties" for root in roots)):
        entries = read_properties(file)
        url, user, password, driver = (entries.get(f"{source}/{key}", "") for key in _JNDI_KEYS)
        if url:
            password = decrypted(password, settings.variables)
            return replace(own, url=url.strip(), user=user, password=password, driver=driver.strip(), options={})
    raise UndefinedConnectionError(
        f"connection '{own.name}': no jdbc.properties in {quoted(roots)} defines the JNDI name '{name}'. "
        f"Set KETTLE_JNDI_ROOT to its folder, or pass --connection {own.name}=URL.",
        own,
    )


def _in_catalog(own: Connection, given: Any) -> Connection:
    if not hasattr(given, "catalog") and not hasattr(given, "query"):
        kind = type(given).__name__
        raise KettleBridgeError(f"connections= has a {kind} for '{own.name}'. Give a URL or a SparkSession.")
    return replace(own, url="", password="", in_catalog=True)


def _at_url(own: Connection, url: str) -> Connection:
    """The file's switches stay. Its driver options and connect SQL stay if the kind of database does."""
    is_jdbc = url.startswith("jdbc:")
    scheme = url.removeprefix("jdbc:").partition(":")[0].partition("+")[0].lower()
    dialect = dialects()[_TYPES_OF_SCHEMES.get(scheme, "GENERIC")]
    if own.dialect.family == dialect.family or (is_jdbc and f"jdbc:{scheme}:" in own.url):
        moved = replace(own, user="", password="")
    else:
        dropped = ("SQL_CONNECT", "PREFERRED_SCHEMA_NAME")
        attributes = {code: value for code, value in own.attributes.items() if code not in dropped}
        moved = Connection(own.name, dialect, attributes=attributes, environment=own.environment)
    if is_jdbc:
        return replace(moved, url=url, driver="")
    wrong = KettleBridgeError(
        f"connection '{own.name}': its URL must look like postgresql://user:password@host:5432/database, mysql://..., "
        "sqlite:///file or jdbc:..., with special characters in the password written as %40 and the like."
    )
    if dialect.family not in ("POSTGRESQL", "MYSQL", "SQLITE") or "://" not in url:
        raise wrong
    if dialect.id == "SQLITE":
        return replace(moved, url="jdbc:sqlite:" + unquote(url.partition("://")[2].removeprefix("/")))
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018  (checks that it is a number)
    except ValueError:
        raise wrong from None
    if "@" in parts.path + parts.fragment or (parts.username is None and "@" in parts.query.partition("=")[0]):
        raise wrong
    return replace(
        moved,
        url=f"jdbc:{dialect.id.lower()}://{parts.netloc.rpartition('@')[2]}{parts.path or '/'}",
        user=unquote(parts.username or ""),
        password=unquote(parts.password or ""),
        options={**moved.options, **dict(parse_qsl(parts.query))},
    )
