from collections.abc import Iterator

from kettle_bridge.documents.element import to_int
from kettle_bridge.jobs.common.databases import connected, connection_of
from kettle_bridge.jobs.common.files import Tally
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.jobs.state import Waiting
from kettle_bridge.plan.resources import Access, Resource

_SECONDS = {"second": 1, "minute": 60, "hour": 3600}


def _resources(entry: Entry) -> Iterator[Resource]:
    return (Resource(Access.READ, "sql", "", each.text("name")) for each in entry.options.all("connections/connection"))


def _check(entry: Entry) -> None:
    for each in entry.options.all("connections/connection"):
        connection_of(entry, each.text("name"))


@entry_type("CHECK_DB_CONNECTIONS", "Check DB Connections", resources=_resources, check=_check)
def check_connections(entry: Entry) -> Waiting[None]:
    tally = Tally(entry)
    for each in entry.options.all("connections/connection"):
        with tally.attempt(), connected(entry, each.text("name")):
            unit = _SECONDS.get((each.text("waittime") or "").lower(), 0.001)
            yield from entry.wait(unit * to_int(entry.resolve(each.text("waitfor")), 0))
    tally.conclude()
