"""What the database entries share."""

from collections.abc import Iterator
from contextlib import contextmanager

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.documents.connections import find_connection
from kettle_bridge.documents.database import Connection
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.session import Session


def connection_of(entry: Entry, name: str | None = None) -> Connection:
    """It opens nothing, and raises for a connection that only PDI can use."""
    connection = find_connection(entry.job.document, entry.settings, name or entry.options.text("connection"))
    if connection.protocol == "spark":
        raise entry.unsupported(f"connection '{connection.name}' is a Spark catalog, which only steps can use")
    return connection


@contextmanager
def connected(entry: Entry, name: str | None = None) -> Iterator[Database]:
    """What the block changes is committed at its end, unless it raises."""
    with Session() as session:
        database = Database(session, connection_of(entry, name))
        database.connect()
        yield database


def table_resource(entry: Entry, access: Access, schema: str | None, table: str | None) -> Resource:
    name = ".".join(filter(None, (entry.resolve(schema), entry.resolve(table))))
    return Resource(access, "table", name, entry.options.text("connection"))
