from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type


@entry_type("ABORT", "Abort Job", resets_errors=False)
def abort(entry: Entry) -> None:
    entry.fail(entry.text("message") or "aborting the job")
    entry.job.aborted = True
