from kettle_bridge.jobs.common.files import Tally, check_wildcards, delete_file, files_in, listed, named_by
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access


@entry_type(
    "DELETE_FILES",
    "Delete Files",
    resources=named_by(Access.WRITE, "file", "fields/field/name"),
    check=check_wildcards,
)
def delete_files(entry: Entry) -> None:
    tally = Tally(entry)
    for name, wildcard in listed(entry, "name", "filemask"):
        with tally.attempt():
            if name and name.strip() and (place := entry.location(name)).exists():
                is_deep = entry.options.flag("include_subfolders")
                for file in files_in(place, wildcard, is_deep) if place.facts().is_folder else [place]:
                    delete_file(file)
    tally.conclude()
