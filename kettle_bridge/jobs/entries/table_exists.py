from collections.abc import Iterator

from kettle_bridge.jobs.common.databases import connected, connection_of, table_resource
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource


def _resources(entry: Entry) -> Iterator[Resource]:
    yield table_resource(entry, Access.READ, entry.options.text("schemaname"), entry.options.text("tablename"))


@entry_type("TABLE_EXISTS", "Table Exists", resources=_resources, check=connection_of)
def table_exists(entry: Entry) -> None:
    with connected(entry) as database:
        entry.succeed(database.exists(database.connection.table(entry.text("schemaname"), entry.text("tablename"))))
