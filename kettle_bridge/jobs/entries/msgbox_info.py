from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type


@entry_type("MSGBOX_INFO", "Message Box", resets_errors=False, limits="The message goes to the log; nothing waits.")
def message_box(entry: Entry) -> None:
    entry.log(entry.text("bodymessage"), subject=entry.text("titremessage"))
    entry.result.success = True
