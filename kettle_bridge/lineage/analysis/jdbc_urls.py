"""Finds the product, server, database and schema in a JDBC URL."""

import re
from dataclasses import dataclass

from kettle_bridge.documents.variables import names_in

_VARIABLE = r"\$\{[^}]*\}"
_HOST = rf"(?P<host>\[[^\]]*\]|(?:{_VARIABLE}|[^:/;,?\\])*)(?:\\(?P<instance>\w+))?"
_PORT = r"(?::(?P<port>\d+|\$\{[^}]*\}(?=[:/;,?\\]|$)))?"
# Of several hosts, the first stands for all.
_ADDRESS = re.compile(rf"{_HOST}{_PORT}(?:,[^/;?]*)?(?:[/:](?P<database>[^;?]*))?")


@dataclass(frozen=True)
class JdbcAddress:
    product: str  # the word after `jdbc:`
    host: str = ""
    port: str = ""
    database: str = ""  # with no host, the path of a file
    schema: str = ""
    instance: str = ""
    user: str = ""


def parse_jdbc_url(url: str) -> JdbcAddress | None:
    """None if it is no JDBC URL, as when it is one variable."""
    start = re.match(r"(?is)\s*jdbc:(?:jtds:)?([\w-]+):(.*)", url)
    if start is None:
        return None
    product, rest = start[1].lower(), start[2].strip()
    if product == "oracle":
        login, _, target = rest.rpartition("@")
        return parse_oracle_target(target, re.split("[:/]", f"{login}:")[1])
    options = {name.lower(): value for name, value in re.findall(r"[;?&,/:]\s*(\w+)=([^;&,]*)", rest)}

    def option(*names: str) -> str:
        return next((options[name] for name in names if options.get(name)), "")

    _, slashes, location = re.split("[;?]", rest)[0].partition("//")
    address = _ADDRESS.match(location.rpartition("@")[2])
    if not slashes or address is None or product == "sqlite":
        return JdbcAddress(product, database=re.sub(r"^file:", "", re.split("[;?]", rest)[0]))
    database, schema = re.sub(r"(?s):?\w+=.*", "", address["database"] or ""), ""
    if product in ("trino", "presto"):
        database, _, schema = database.partition("/")
    return JdbcAddress(
        product,
        address["host"] or option("servername"),
        address["port"] or option("port", "portnumber", "dbs_port"),
        option("databasename", "database", "db") or database,
        option("currentschema", "schema") or schema,
        address["instance"] or option("instancename", "instance"),
    )


def parse_oracle_target(target: str, user: str = "") -> JdbcAddress:
    """What follows the `@`: `host:port:sid`, `//host:port/service`, a TNS descriptor or an alias."""
    if target.lstrip().startswith("("):

        def value(*keys: str) -> str:
            found = (re.search(rf"(?i)\(\s*{key}\s*=\s*([^()\s]+)", target) for key in keys)
            return next((match[1] for match in found if match), "")

        return JdbcAddress(
            "oracle", value("HOST"), value("PORT"), value("SERVICE_NAME", "SID", "INSTANCE_NAME"), user=user
        )
    address = _ADDRESS.match(re.sub(r"^(\w+:)?//", "", target.strip()))
    assert address
    host, port, service = address["host"], address["port"] or "", re.split("[:/,]", address["database"] or "")[0]
    if names_in(port) and not service:  # in `host:${X}`, that is the SID
        port, service = "", port
    return JdbcAddress("oracle", host, port, service, user=user)
