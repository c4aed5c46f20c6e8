import math
import time

from kettle_bridge.documents.element import to_int
from kettle_bridge.jobs.common.files import named_by
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.jobs.state import Waiting
from kettle_bridge.plan.resources import Access


@entry_type("WAIT_FOR_FILE", "Wait for File", resources=named_by(Access.READ, "file", "filename"))
def wait_for_file(entry: Entry) -> Waiting[None]:
    options, file = entry.options, entry.location(entry.text("filename"))
    timeout, cycle = to_int(entry.text("maximum_timeout"), 0), to_int(entry.text("check_cycle_time"), 60)
    cycle, deadline = cycle if cycle > 0 else 60, time.monotonic() + timeout if timeout > 0 else math.inf
    while not file.exists() and not entry.job.stopped and time.monotonic() < deadline:
        yield from entry.wait(min(cycle, deadline - time.monotonic()))
    facts = file.facts()
    if facts.is_file and options.flag("add_filename_result"):
        entry.add_file(file, comment="File found")
    size = None
    while facts.is_file and options.flag("file_size_check") and size != facts.size and not entry.job.stopped:
        yield from entry.wait(cycle)
        size, facts = facts.size, file.facts()
    entry.result.success = (facts.exists or options.flag("success_on_timeout")) and not entry.job.stopped
    if not entry.result.success:
        entry.complain(f"file '{file}' did not come in time.")
