from kettle_bridge.jobs.common.files import named_by
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type("FILE_EXISTS", "File Exists", resources=named_by(Access.READ, "file", "filename"))
def file_exists(entry: Entry) -> None:
    facts = entry.location(entry.text("filename")).facts()
    entry.succeed(facts.exists and facts.readable)
