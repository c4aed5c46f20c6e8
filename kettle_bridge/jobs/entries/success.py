from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type


@entry_type("SUCCESS", "Success")
def success(entry: Entry) -> None:
    entry.succeed()
