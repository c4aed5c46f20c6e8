from kettle_bridge.documents.element import to_int
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.jobs.state import Waiting


@entry_type("DELAY", "Wait For", resets_errors=False)
def delay(entry: Entry) -> Waiting[None]:
    unit = {0: 1, 1: 60}.get(entry.options.integer("scaletime", 0), 3600)
    yield from entry.wait(unit * to_int(entry.text("maximumTimeout").strip(), 0))
    entry.result.success = not entry.job.stopped
