from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common.files import Tally, delete_folder, listed, named_by
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type("DELETE_FOLDERS", "Delete Folders", resources=named_by(Access.WRITE, "folder", "fields/field/name"))
def delete_folders(entry: Entry) -> None:
    tally = Tally(entry, "limit_folders")
    for (name,) in listed(entry, "name"):
        if tally.is_broken:
            tally.conclude("deleted", gave_up=True)
            return
        if not name:
            continue
        with tally.attempt():
            folder = entry.location(name)
            if folder.facts().is_file:
                raise RowError(f"'{folder}' is not a folder. Use Delete File.")
            if folder.exists():
                delete_folder(folder)
            tally.successes += 1
    tally.conclude("deleted")
