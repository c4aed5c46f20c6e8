from kettle_bridge.jobs.common.files import make_folder, named_by
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type("CREATE_FOLDER", "Create a Folder", resources=named_by(Access.WRITE, "folder", "foldername"))
def create_folder(entry: Entry) -> None:
    folder = entry.location(entry.text("foldername"))
    entry.result.success = True
    if not folder.exists():
        make_folder(folder)
    elif entry.options.flag("fail_of_folder_exists"):
        entry.fail(f"'{folder}' exists already.", errors=0)
