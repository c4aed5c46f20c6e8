from kettle_bridge.jobs.common import files
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type("DELETE_FILE", "Delete File", resources=files.named_by(Access.WRITE, "file", "filename"))
def delete_file(entry: Entry) -> None:
    file = entry.location(entry.text("filename"))
    facts = file.facts()
    if facts.is_file:
        files.delete_file(file)
    elif facts.is_folder and file.children():
        entry.fail(f"'{file}' is a folder that is not empty. Use Delete Folders.")
    elif facts.is_folder:
        files.delete_folder(file)
    elif entry.options.flag("fail_if_file_not_exists"):
        entry.fail(str(file.missing()), errors=0)
        return
    # Even with an error, Kitchen follows the success hop.
    entry.result.success = True
