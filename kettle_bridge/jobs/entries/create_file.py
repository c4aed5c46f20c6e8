from kettle_bridge.jobs.common.files import make_folder, named_by, written
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type("CREATE_FILE", "Create File", resources=named_by(Access.WRITE, "file", "filename"))
def create_file(entry: Entry) -> None:
    file = entry.location(entry.text("filename"))
    entry.result.success = True
    if not file.exists():
        make_folder(file.parent)
        with written(entry, file):
            pass
    elif entry.options.flag("fail_if_file_exists"):
        entry.fail(f"file '{file}' exists already.", errors=0)
    if entry.options.flag("add_filename_result"):
        entry.add_file(file, comment="")
