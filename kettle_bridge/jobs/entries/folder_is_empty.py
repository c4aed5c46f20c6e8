from kettle_bridge.errors import RowError
from kettle_bridge.jobs.common.files import check_wildcards, files_in, named_by
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type(
    "FOLDER_IS_EMPTY",
    "Check if a Folder is Empty",
    resources=named_by(Access.READ, "folder", "foldername"),
    check=check_wildcards,
)
def folder_is_empty(entry: Entry) -> None:
    options, folder = entry.options, entry.location(entry.text("foldername"))
    if not folder.facts().is_folder:
        raise RowError(f"'{folder}' is not a folder.") if folder.exists() else folder.missing("folder")
    wildcard = entry.text("wildcard") if options.flag("specify_wildcard") else None
    is_empty = not files_in(folder, wildcard, options.flag("include_subfolders"))
    entry.result.success, entry.result.errors = is_empty, int(entry.counts_false_as_error)
    if is_empty:
        entry.result.lines["input"] = sum(is_folder for _, is_folder in folder.walk())
