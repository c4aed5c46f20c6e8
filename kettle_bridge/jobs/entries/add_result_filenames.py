from kettle_bridge.jobs.common.files import Tally, check_wildcards, files_in, listed, named_by
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type(
    "ADD_RESULT_FILENAMES",
    "Add Filenames to Result",
    resources=named_by(Access.READ, "file", "fields/field/name"),
    check=check_wildcards,
)
def add_result_filenames(entry: Entry) -> None:
    tally, is_deep = Tally(entry), entry.options.flag("include_subfolders")
    if entry.options.flag("delete_all_before"):
        entry.result.files.clear()
    for name, wildcard in listed(entry, "name", "filemask"):
        with tally.attempt():
            place = entry.location(name).existing()
            for file in files_in(place, wildcard, is_deep) if place.facts().is_folder else [place]:
                entry.add_file(file)
    tally.conclude()
