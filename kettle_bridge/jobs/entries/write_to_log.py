from kettle_bridge.jobs.common.log_files import log_level
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type


@entry_type("WRITE_TO_LOG", "Write to Log", resets_errors=False)
def write_to_log(entry: Entry) -> None:
    level, message = log_level(entry.options.text("loglevel")), entry.text("logmessage")
    if message and level != log_level("Nothing"):
        entry.log(message, level, entry.text("logsubject"))
    entry.result.success = True
