from kettle_bridge.jobs.common.files import Tally, listed, named_by
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type("FILES_EXIST", "Checks if Files Exist", resources=named_by(Access.READ, "file", "fields/field/name"))
def files_exist(entry: Entry) -> None:
    tally, missing = Tally(entry), 0
    for (name,) in listed(entry, "name"):
        with tally.attempt():
            location = entry.location(name)
            facts = location.facts()
            if not (facts.exists and facts.readable):
                missing += 1
                entry.log(f"{location} is missing or cannot be read")
    entry.result.success = not (missing or tally.errors)
    entry.result.errors = tally.errors + missing * entry.counts_false_as_error
