from collections.abc import Iterator

from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common.databases import connected, connection_of, table_resource
from kettle_bridge.jobs.common.files import Tally, listed
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource


def _resources(entry: Entry) -> Iterator[Resource]:
    if entry.options.flag("arg_from_previous"):
        yield Resource(Access.WRITE, "table", "the previous result rows", entry.options.text("connection"), True)
    else:
        yield from (
            table_resource(entry, Access.WRITE, schema, name) for name, schema in listed(entry, "name", "schemaname")
        )


@entry_type("TRUNCATE_TABLES", "Truncate Tables", resources=_resources, check=connection_of)
def truncate_tables(entry: Entry) -> None:
    tally = Tally(entry)
    with connected(entry) as database:
        connection = database.connection
        for name, schema in listed(entry, "name", "schemaname"):
            if not name or tally.errors:
                continue
            table = connection.table(schema, name)
            # Kitchen deletes the rows of a MySQL table that is named with its schema, which keeps its counter.
            statement = (
                "DELETE FROM {table}" if schema and connection.protocol == "mysql" else connection.dialect.truncate
            )
            with tally.attempt(), database.savepoint():
                if not database.exists(table):
                    raise RowError(f"there is no table {table} on connection '{connection.name}'.")
                database.execute(statement.format(table=table))
                tally.successes += 1
    tally.conclude("deleted")
