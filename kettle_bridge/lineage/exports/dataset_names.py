"""The namespace and name of a datasource by OpenLineage's naming conventions, as Spark and Airflow give them."""

import re

from kettle_bridge.lineage.graph import FILE, TABLE, Node
from kettle_bridge.lineage.identities import unscoped

_ADDRESS = re.compile(r"([\w+.:-]+)://([^/]*)(.*)", re.DOTALL)
# In these, a name is a key or a topic, with no slash before it.
_KEYED = ("s3", "gs", "wasb", "wasbs", "kafka")
# These keep a name that is not quoted in capitals.
_UPPER_CASE = ("oracle://", "snowflake://")
_REDSHIFT = re.compile(r"\w+://([^.]+)\.[^.]+\.([^.]+)\.redshift(?:-serverless)?\.amazonaws\.com(?:\.cn)?(:\d+)")
_SNOWFLAKE = re.compile(r"snowflake://([\w.-]+?)(?:\.privatelink)?(?:\.snowflakecomputing\.(?:com|cn))?(?::\d+)?")


def dataset_name(datasource: Node) -> tuple[str, str]:
    identity = unscoped(datasource.properties["identity"])
    namespace, name = _name(datasource, identity)
    # One whose name is unknown must not join another that is spelt alike.
    return namespace, name + datasource.properties["identity"].removeprefix(identity)


def _name(datasource: Node, identity: str) -> tuple[str, str]:
    if datasource.type == TABLE and "/" in identity:
        server, _, table = identity.rpartition("/")
        is_upper = server.startswith(_UPPER_CASE) and "unresolved" not in datasource.properties
        return _database_namespace(server), table.upper() if is_upper else table
    if address := _ADDRESS.fullmatch(identity):
        scheme, host, path = address.groups()
        if scheme == "kafka":
            host = host.partition(",")[0].strip()
        return f"{scheme}://{host}", (path.removeprefix("/") if scheme in _KEYED else path) or "/"
    return "file" if datasource.type == FILE else datasource.properties["datasourceType"], identity


def _database_namespace(server: str) -> str:
    if cluster := _REDSHIFT.fullmatch(server):
        return f"redshift://{cluster[1]}.{cluster[2]}{cluster[3]}"
    if account := _SNOWFLAKE.fullmatch(server):
        parts = account[1].split(".")
        # `organization-account` stands alone. An account locator always has its region and cloud.
        is_locator = len(parts) > 1 or not re.search("[-_]", parts[0])
        return "snowflake://" + ".".join(parts + ["us-west-1", "aws"][len(parts) - 1 :] if is_locator else parts)
    return server.replace(";", "/")  # an instance of SQL Server
